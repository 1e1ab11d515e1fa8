"""Transactions on worker threads, so that no database work is done on the event loop."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from dispatcher.sdk import Problem
from dispatcher.storage import migrate

T = TypeVar("T")

LOCK_SECONDS = 20.0

# The environment's faults, which the user can mend. Any other database error is a bug.
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_READONLY: "it is read-only",
    sqlite3.SQLITE_BUSY: "another program has it locked",
    sqlite3.SQLITE_CORRUPT: "it is damaged",
    sqlite3.SQLITE_NOTADB: "it is damaged, or is not a database",
    sqlite3.SQLITE_CANTOPEN: "it can't be opened",
    sqlite3.SQLITE_IOERR: "the disk reported an error",
}


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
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
            await asyncio.to_thread(database._prepare)
            revision = await database.read(migrate.stored_revision)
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
            with self._explained(), self._engine.connect() as db:
                if backup:
                    copy = self.path.with_name(f"{self.path.stem}-before-{backup}.db")
                    copy.touch(0o600)
                    with (
                        closing(sqlite3.connect(self.path)) as source,
                        closing(sqlite3.connect(copy)) as target,
                    ):
                        source.backup(target)
                # Rebuilding a table drops it, which must not cascade to its children.
                db.detach()
                db.exec_driver_sql("PRAGMA foreign_keys = OFF")
                db.exec_driver_sql("BEGIN IMMEDIATE")
                work(db)
                db.commit()

        await asyncio.get_running_loop().run_in_executor(self._writer, run)

    async def close(self) -> None:
        def finish() -> None:
            self._writer.shutdown()
            self._readers.shutdown()
            self._engine.dispose()

        await asyncio.to_thread(finish)

    def _prepare(self) -> None:
        with self._explained():
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)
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

    async def _run(
        self, pool: ThreadPoolExecutor, work: Callable[[Connection], T], begin: str, keep: bool
    ) -> T:
        def transact() -> T:
            with self._explained(), self._engine.connect() as db:
                db.exec_driver_sql(begin)
                result = work(db)
                if keep:
                    db.commit()
                return result

        return await asyncio.get_running_loop().run_in_executor(pool, transact)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            code = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF
            if code not in _CAUSES:
                raise
            raise Problem(f"I can't use the database {self.path}: {_CAUSES[code]}.") from error
        except OSError as error:
            raise Problem(f"I can't use {error.filename or self.path}: {error.strerror}.") from error
