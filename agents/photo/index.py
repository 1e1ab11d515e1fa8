"""Keeps the index in step with the pictures folder, by listing only the folders that have changed."""

import asyncio
import os
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, bindparam, delete, insert, select

from agents.photo import dates
from agents.photo.agent import folders, pictures
from dispatcher.sdk import Context, Problem, fold

SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".avif")
_BATCH = 1000
_SETTLING_SECONDS = 3
"""A folder can change twice within one tick of its file system's clock."""
_UNUSABLE = re.compile(r"^\.|[\ud800-\udfff]")
"""Hidden, or not text."""
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)")


@dataclass
class _Survey:
    folders: dict[str, str] = field(default_factory=dict)
    """The stamp of each."""
    listed: dict[str, dict[str, str]] = field(default_factory=dict)
    """For the folders that have changed, the stamp of each picture."""


def words_of(name: str) -> list[str]:
    """The words of "BeachDay_02" are beach, day and 02."""
    return fold(_WORD_BREAK.sub(" ", name)).split()


async def refresh(ctx: Context, root: Path, thorough: bool = False) -> None:
    """Only a `thorough` look sees a picture that was rewritten in place. Stopping it loses no work."""
    query = select(folders.c.path, folders.c.stamp)
    known = await ctx.store.read(lambda db: {row.path: row.stamp for row in db.execute(query)})
    survey = await asyncio.to_thread(_look, root, {} if thorough else known)
    if not survey.listed and survey.folders == known:
        return
    indexed = await ctx.store.read(partial(_stamps, list(survey.listed)))
    present = {path: stamp for listing in survey.listed.values() for path, stamp in listing.items()}
    unread = [(path, stamp) for path, stamp in present.items() if indexed.get(path) != stamp]
    try:
        for start in range(0, len(unread), _BATCH):
            ctx.progress("Reading the dates of pictures", start, len(unread))
            rows = await asyncio.to_thread(_read, root, unread[start : start + _BATCH], ctx.now.tzinfo)
            await ctx.store.write(partial(_keep, rows))
    finally:
        if unread:
            ctx.progress("Reading the dates of pictures", len(unread), len(unread))
    await ctx.store.write(partial(_finish, survey, indexed.keys() - present.keys()))


def _look(root: Path, known: Mapping[str, str]) -> _Survey:
    """Follows links, but enters no folder twice."""
    try:
        os.scandir(root).close()
    except OSError as error:  # An unplugged drive keeps its index.
        text = f"I can't open the folder {root}: {error.strerror}. Choose another with: @photo folder"
        raise Problem(text) from error
    children = defaultdict(list)
    for path in sorted(known):
        children[str(Path(path).parent)].append(path)
    survey, seen, waiting = _Survey(), set(), [str(root)]
    for folder in waiting:
        survey.folders[folder] = ""  # One that can't be read now is tried again next time.
        with suppress(OSError):
            status = Path(folder).stat()
            if (identity := (status.st_dev, status.st_ino or folder)) in seen:
                continue
            seen.add(identity)
            if known.get(folder) == (stamp := str(status.st_mtime_ns)):
                waiting += children[folder]
            else:
                survey.listed[folder], inner = _list(folder)
                waiting += inner
            if abs(time.time() - status.st_mtime) > _SETTLING_SECONDS:
                survey.folders[folder] = stamp
    return survey


def _list(folder: str) -> tuple[dict[str, str], list[str]]:
    stamps, inner = {}, []
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if _UNUSABLE.search(entry.name):
                    continue
                if entry.is_dir():
                    inner.append(entry.path)
                elif entry.name.lower().endswith(SUFFIXES) and entry.is_file():
                    status = entry.stat()
                    stamps[entry.path] = f"{status.st_mtime} {status.st_size}"
    return stamps, sorted(inner)


def _stamps(changed: Sequence[str], db: Connection) -> dict[str, str]:
    query = select(pictures.c.path, pictures.c.stamp).where(pictures.c.folder == bindparam("folder"))
    return {path: stamp for folder in changed for path, stamp in db.execute(query, {"folder": folder})}


def _read(root: Path, unread: Sequence[tuple[str, str]], zone: tzinfo | None) -> list[dict[str, object]]:
    return [
        {
            "path": name,
            "folder": str((path := Path(name)).parent),
            "stamp": stamp,
            "key": f" {' '.join(words_of(name.removeprefix(str(root))))} ",
            "taken": dates.taken(path, float(stamp.split()[0]), zone),
        }
        for name, stamp in unread
    ]


def _keep(rows: Sequence[dict[str, object]], db: Connection) -> None:
    db.execute(insert(pictures).prefix_with("OR REPLACE"), rows)


def _finish(survey: _Survey, gone: set[str], db: Connection) -> None:
    db.execute(delete(folders))
    db.execute(insert(folders), [{"path": path, "stamp": stamp} for path, stamp in survey.folders.items()])
    db.execute(delete(pictures).where(pictures.c.folder.not_in(select(folders.c.path))))
    if gone:
        db.execute(delete(pictures).where(pictures.c.path == bindparam("gone")), [{"gone": p} for p in gone])
