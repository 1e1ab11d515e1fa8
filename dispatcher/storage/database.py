"""Transactions on worker threads, so that no database work is done on the event loop."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Connection, create_engine, event

from dispatcher.sdk import Problem
from dispatcher.storage import migrate
from dispatcher.storage.faults import READ_ONLY, Unusable, explained
from dispatcher.storage.presence import Presence

T = TypeVar("T")

LOCK_SECONDS = 20.0

log = logging.getLogger("rote.storage")


def leave_no_trace(db: Connection) -> None:
    """Once this transaction commits, what it deleted is also wiped from the database's files."""
    db.info["wipe"] = True


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


class Database:
    def __init__(self, path: Path) -> None:
        self.path, self.presence = path, Presence(path.parent)
        self._damage = ""
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": LOCK_SECONDS},
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)
        self._writer = ThreadPoolExecutor(1, "rote-write")
        self._readers = ThreadPoolExecutor(3, "rote-read")

    @classmethod
    async def open(cls, path: Path) -> "Database":
        database = cls(path)
        try:
            await asyncio.to_thread(database._create)
            # Before anything is written, for the file may be a newer Rote's, or not Rote's at all.
            revision = await database.read(migrate.stored_revision)
            await asyncio.to_thread(database._prepare)
            if not migrate.is_current(revision):
                await database.migrate(migrate.upgrade, backup=revision)
        except BaseException:
            await database.close()
            raise
        return database

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self._run(self._readers, work, "BEGIN", keep=False)

    async def write(self, work: Callable[[Connection], T]) -> T:
        return await self._run(self._writer, work, "BEGIN IMMEDIATE", keep=True)

    async def rehearse(self, work: Callable[[Connection], T]) -> T:
        """Write, to see what would happen, and roll back."""
        return await self._run(self._writer, work, "BEGIN IMMEDIATE", keep=False)

    async def migrate(self, work: Callable[[Connection], None], backup: str | None) -> None:
        """Change the schema in one transaction, after a copy named for `backup` if there is data to lose."""

        def run() -> None:
            draft = self.path.with_name(f"{self.path.stem}-before-now.draft")
            with self._connected(writes=True) as db:
                # Rebuilding a table drops it, which must not cascade to its children.
                db.detach()
                db.exec_driver_sql("PRAGMA foreign_keys = OFF")
                db.exec_driver_sql("BEGIN IMMEDIATE")
                changes = db.exec_driver_sql("SELECT total_changes()").scalar()
                try:
                    if backup:
                        self._copy(draft)
                    work(db)
                    # With no change, another process has migrated meanwhile, and its copy is the true one.
                    if backup and db.exec_driver_sql("SELECT total_changes()").scalar() != changes:
                        draft.replace(self.path.with_name(f"{self.path.stem}-before-{backup}.db"))
                finally:
                    draft.unlink(missing_ok=True)
                db.commit()

        await asyncio.get_running_loop().run_in_executor(self._writer, run)

    async def close(self) -> None:
        def finish() -> None:
            self._writer.shutdown()
            self._readers.shutdown()
            self._engine.dispose()
            self.presence.leave()

        await asyncio.to_thread(finish)

    def _create(self) -> None:
        with explained(self.path):
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)
            # SQLite would open it, and leave read-only side files that outlast the user's mending it.
            if not os.access(self.path, os.W_OK):
                raise Unusable(self.path, READ_ONLY)

    def _prepare(self) -> None:
        with explained(self.path):
            self.presence.enter()
            # Switching to WAL ignores the busy timeout, and two processes may meet here on a new profile.
            deadline = time.monotonic() + LOCK_SECONDS
            with closing(sqlite3.connect(self.path, timeout=LOCK_SECONDS)) as connection:
                while True:
                    try:
                        connection.execute("PRAGMA journal_mode = WAL")
                        return
                    except sqlite3.OperationalError as error:
                        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                            raise
                        time.sleep(0.02)

    def _copy(self, copy: Path) -> None:
        copy.touch(0o600)
        copy.write_bytes(b"")
        with closing(sqlite3.connect(self.path)) as source, closing(sqlite3.connect(copy)) as target:
            target.execute("PRAGMA journal_mode = OFF")
            source.backup(target)

    async def _run(
        self, pool: ThreadPoolExecutor, work: Callable[[Connection], T], begin: str, keep: bool
    ) -> T:
        def transact() -> T:
            with self._connected(writes=keep) as db:
                db.info.update(process=self.presence.name, wipe=False)
                db.exec_driver_sql(begin)
                result = work(db)
                if keep:
                    db.commit()
                    if db.info["wipe"]:
                        self._wipe(db)
                return result

        return await asyncio.get_running_loop().run_in_executor(pool, transact)

    def _wipe(self, db: Connection) -> None:
        """Deleted rows linger in the gaps of pages, in the write-ahead log, and in migrations' copies."""
        for step in ("VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
            try:
                with explained(self.path):
                    db.exec_driver_sql(step).close()
            except Unusable as problem:  # The deletion itself stands.
                log.warning("Traces of what was deleted may remain. %s", problem)
        for copy in self.path.parent.glob(f"{self.path.stem}-before-*"):
            copy.unlink(missing_ok=True)

    @contextmanager
    def _connected(self, writes: bool) -> Iterator[Connection]:
        """Writing to a file that has shown damage would spoil what can still be rescued."""
        if writes and self._damage:
            raise Problem(self._damage)
        try:
            with explained(self.path), self._engine.connect() as db:
                yield db
        except Unusable as problem:
            if problem.damaged:
                self._damage = problem.text
            raise
