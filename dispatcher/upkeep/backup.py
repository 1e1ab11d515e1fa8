"""Moves a profile: into one file, and back out of it. Nothing that exists is ever overwritten."""

import asyncio
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from dispatcher.profile import Profile
from dispatcher.sdk import Problem
from dispatcher.upkeep import archive
from dispatcher.upkeep.snapshot import Damaged, copy_database, opened

_SQLITE = b"SQLite format 3\0"


@dataclass(frozen=True)
class Moved:
    place: Path | None
    """The backup that was made, or where the profile that a restore replaced now is."""
    secrets: list[str]
    faults: list[str]


async def back_up(profile: Profile, where: Path) -> Moved:
    """`where` is the file to make, or a folder to make it in."""
    with _explained(f"I can't back up to {where}"):
        target = _new_file(profile, where)
        with tempfile.TemporaryDirectory(prefix=".rote-", dir=target.parent) as folder:
            copy, draft = Path(folder, archive.DATABASE), Path(folder, "draft")
            await asyncio.to_thread(copy_database, profile.database, copy)
            moved = await _describe(profile, copy, target)
            files = {archive.DATABASE: copy} | archive.own_files(profile.folder)
            await asyncio.to_thread(archive.pack, files, draft)
            await asyncio.to_thread(draft.rename, target)
    return moved


async def restore(profile: Profile, file: Path) -> Moved:
    """The profile is touched only once the backup has been unpacked beside it, and has opened."""
    with _explained(f"I can't restore {file}"):
        home = profile.folder.resolve()
        home.parent.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".rote-", dir=home.parent) as folder:
            fresh = Path(folder, "profile")
            await asyncio.to_thread(_unpack, file, fresh, home)
            former = _free_name(home) if home.exists() else None
            try:
                _require_rotes(fresh / archive.DATABASE, file)
                moved = await _describe(profile, fresh / archive.DATABASE, former)
            except Damaged:
                raise Damaged(f"The database in {file.name}") from None
            _swap(fresh, home, former)
    return moved


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        ours = ".rote-" in str(error.filename) or not error.filename or str(error.filename) in failure
        raise Problem(f"{failure}: {error.strerror}{'' if ours else f' ({error.filename})'}.") from error


def _new_file(profile: Profile, where: Path) -> Path:
    if not profile.database.exists():
        raise Problem(f"The profile “{profile.name}” has nothing in it yet.")
    target = where / f"rote-{profile.name}-{datetime.now():%Y-%m-%d-%H%M%S}.zip" if where.is_dir() else where
    if target.exists():
        raise Problem(f"{target} already exists. Give another name.")
    if target.resolve().is_relative_to(profile.folder.resolve()):
        raise Problem("Keep the backup outside the profile's own folder.")
    return target.absolute()


async def _describe(profile: Profile, database: Path, place: Path | None) -> Moved:
    async with opened(profile, database) as snapshot:
        return Moved(place, await snapshot.secrets_in_use(), list(snapshot.agents.errors.values()))


def _unpack(file: Path, fresh: Path, home: Path) -> None:
    fresh.mkdir(0o700)
    with file.open("rb") as stream:
        if stream.read(len(_SQLITE)) != _SQLITE:
            return archive.unpack(file, fresh)
    # A database alone, such as the copy made before an upgrade, joins the files that the profile has.
    copy_database(file, fresh / archive.DATABASE)
    for name, path in archive.own_files(home).items():
        with path.open("rb") as stream:
            archive.write_privately(stream, fresh / name)
    return None


def _require_rotes(database: Path, file: Path) -> None:
    """Opening would turn any other database, or an empty file, into an empty profile."""
    try:
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("SELECT 1 FROM alembic_version, sessions")
    except sqlite3.OperationalError:
        raise Problem(f"{file.name} is not a backup of Rote's.") from None
    except sqlite3.DatabaseError:
        raise Damaged(file.name) from None


def _free_name(home: Path) -> Path:
    """One that is a profile's name too, so `--profile` opens it."""
    names = (home.with_name(f"{home.name[:40]}.before-restore-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def _swap(fresh: Path, home: Path, former: Path | None) -> None:
    if _is_open(home / archive.DATABASE):
        raise Problem("Another program has the profile open, perhaps `rote ask`. Close it first.")
    if former:
        home.rename(former)
    try:
        fresh.rename(home)
    except BaseException:
        if former:
            former.rename(home)
        raise


def _is_open(database: Path) -> bool:
    if not (database.exists() and database.with_name(f"{database.name}-shm").exists()):
        return False
    try:
        with closing(sqlite3.connect(database, timeout=1)) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
    return False
