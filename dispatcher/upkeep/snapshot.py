"""A copy of a profile's database, to open and look into while the original stays as it is."""

import asyncio
import os
import sqlite3
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from dispatcher import request_log
from dispatcher.models.service import Models
from dispatcher.profile import Profile
from dispatcher.roster import Roster
from dispatcher.sdk import Problem, SignIn
from dispatcher.sdk.accounts import SignInSource
from dispatcher.secrets import Keyring
from dispatcher.storage.database import LOCK_SECONDS, Database


class Damaged(Problem):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is damaged.")


def copy_database(source: Path, target: Path) -> None:
    """As it stands at one moment, whoever is writing to it, and checked page by page. Blocking."""
    if source.with_name(f"{source.name}-wal").exists():
        mode = "mode=ro"  # Or closing would fold the log into the file.
    else:  # Only a writer clears away the log that opening makes.
        mode = "mode=rw" if os.access(source.parent, os.W_OK) else "immutable=1"
    address = f"{source.absolute().as_uri()}?{mode}"
    target.touch(0o600)
    try:
        with (
            closing(sqlite3.connect(address, LOCK_SECONDS, uri=True)) as original,
            closing(sqlite3.connect(target)) as copy,
        ):
            # Take the read lock here, which gives up in time. backup() would wait for it without end.
            original.execute("BEGIN")
            original.execute("SELECT count(*) FROM sqlite_master").fetchall()
            original.backup(copy)
            sound = copy.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
    except sqlite3.Error as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise Problem(f"I can't copy the database {source}: {error}.") from error
        sound = False
    if not sound:
        raise Damaged(f"The database {source}")


@dataclass(frozen=True)
class Snapshot:
    database: Database
    agents: Roster
    models: Models
    secrets: Keyring

    async def sign_ins(self) -> list[SignIn]:
        """An agent that fails to list its own is added to the roster's errors."""
        found: list[SignIn] = []
        for name, agent in self.agents.loaded.items():
            try:
                for source in agent.sign_in_sources:
                    found += await self.database.read(partial(_listed, source))
            except Exception as error:
                self.agents.report(name, error)
        return found

    async def secrets_in_use(self) -> list[str]:
        """Each with the command that asks for it."""
        lines = [f"{each.what}: {each.command}" for each in await self.sign_ins()]
        lines += [
            f"the key of {chosen.label}, if it has one: @config model key {name}".strip()
            for name, chosen in ({"": self.models.default} | self.models.servers).items()
            if chosen.url
        ]
        if await self.database.read(request_log.ADDRESS.get):
            lines.append("the password of the log database, if it has one: @config log db on")
        return lines


def _listed(source: SignInSource, db: Connection) -> list[SignIn]:
    return list(source(db))


@asynccontextmanager
async def opened(profile: Profile, file: Path | None) -> AsyncIterator[Snapshot]:
    """A throwaway copy of the database `file`, brought up to date. With None, an empty one."""
    async with AsyncExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rote-")), "rote.db")
        if file:
            await asyncio.to_thread(copy_database, file, copy)
        try:
            database = await Database.open(copy)
        except Problem as problem:  # The user knows nothing of the copy.
            raise Problem(problem.text.replace(str(copy), str(file or copy))) from problem
        stack.push_async_callback(database.close)
        agents = Roster(database, on_change=lambda: None, sync=lambda: asyncio.sleep(0))
        await agents.load()
        secrets = Keyring(profile)
        models = Models(database, secrets, lambda label, done, total: None)
        stack.push_async_callback(models.close)
        await models.start()
        yield Snapshot(database, agents, models, secrets)
