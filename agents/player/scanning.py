"""Keeps the index in step with the music folder."""

import asyncio
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from stat import S_ISREG

from sqlalchemy import Connection, Table, bindparam, delete, select
from sqlalchemy.dialects.sqlite import insert

from agents.player import m3u
from agents.player.agent import agent, indexing, music_folder, playlist_files, tracks
from agents.player.matching import key_of
from dispatcher.sdk import Context, Problem, counted, one_line

BATCH = 500
RESCAN_SECONDS = 15 * 60
LONGEST_TAG = 300


@dataclass
class Survey:
    """What is in the folder, and how that differs from the index."""

    folder: Path
    stamps: dict[str, str] = field(default_factory=dict)
    playlists: set[str] = field(default_factory=set)
    unread: list[str] = field(default_factory=list)
    """The songs that are new or changed."""

    @property
    def summary(self) -> str:
        playlists = f" and {counted(len(self.playlists), 'playlist')}" if self.playlists else ""
        return f"{counted(len(self.stamps), 'song')}{playlists} in {self.folder}"


async def survey(ctx: Context, folder: Path) -> Survey:
    found = await asyncio.to_thread(_look, folder)
    query = select(tracks.c.path, tracks.c.stamp)
    indexed = await ctx.store.read(lambda db: {row.path: row.stamp for row in db.execute(query)})
    found.unread = [path for path, stamp in found.stamps.items() if indexed.get(path) != stamp]
    return found


async def update(ctx: Context, found: Survey) -> bool:
    """Bring the index up to date, a batch at a time. False if another folder was chosen meanwhile."""

    def keep(rows: Sequence[dict[str, object]], db: Connection) -> bool:
        if music_folder.get(db) != str(found.folder):
            return False
        upsert = insert(tracks)
        db.execute(
            upsert.on_conflict_do_update(["path"], set_={c: upsert.excluded[c] for c in rows[0]}), rows
        )
        return True

    await _sync_paths(ctx, found)
    total = len(found.unread)
    try:
        for start in range(0, total, BATCH):
            ctx.progress("Indexing music", start, total)
            rows = await asyncio.to_thread(_read_batch, found, found.unread[start : start + BATCH])
            if not await ctx.store.write(partial(keep, rows)):
                return False
    finally:
        if total:
            ctx.progress("Indexing music", total, total)
    return True


@agent.service
async def keep_indexed(ctx: Context) -> None:
    while True:
        await _rescan(ctx)
        due = time.monotonic() + RESCAN_SECONDS
        while not await ctx.store.read(indexing.get) and (left := due - time.monotonic()) > 0:
            await ctx.store.changed(left)


async def _rescan(ctx: Context) -> None:
    folder, awaited = await ctx.store.read(lambda db: (music_folder.get(db), indexing.get(db)))
    if not folder:
        return
    try:
        found = await survey(ctx, Path(folder))
        if not await update(ctx, found):
            return
        news = f"Indexed {found.summary}."
    except Problem as problem:  # An unplugged drive keeps its index.
        news = problem.text
    if awaited:
        await ctx.store.write(
            lambda db: indexing.set(db, indexing.get(db) and music_folder.get(db) != folder)
        )
        await ctx.announce(news)


async def _sync_paths(ctx: Context, found: Survey) -> None:
    """Forget what has gone and note new playlists. With nothing to change, nothing is written."""

    def paths(table: Table, db: Connection) -> set[str]:
        return set(db.scalars(select(table.c.path)))

    songs = await ctx.store.read(partial(paths, tracks))
    playlists = await ctx.store.read(partial(paths, playlist_files))
    changes = [
        (delete(tracks).where(tracks.c.path == bindparam("path")), songs - found.stamps.keys()),
        (
            delete(playlist_files).where(playlist_files.c.path == bindparam("path")),
            playlists - found.playlists,
        ),
        (insert(playlist_files).on_conflict_do_nothing(), found.playlists - playlists),
    ]

    def write(db: Connection) -> None:
        for statement, changed in changes:
            if changed and music_folder.get(db) == str(found.folder):
                db.execute(statement, [{"path": path} for path in changed])

    if any(changed for _, changed in changes):
        await ctx.store.write(write)


def _look(folder: Path) -> Survey:
    folder = Path(os.path.normpath(folder))
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise Problem(f"I can't open the folder {folder}: {error.strerror}.") from error
    found = Survey(folder)
    for path in _files(folder):
        if path.suffix.lower() in m3u.SUFFIXES:
            found.playlists.add(str(path))
        elif path.suffix.lower() in m3u.AUDIO_SUFFIXES:
            with suppress(OSError):
                if S_ISREG((status := path.stat()).st_mode):
                    found.stamps[str(path)] = f"{status.st_mtime_ns} {status.st_size}"
    return found


def _files(folder: Path) -> Iterator[Path]:
    """Follows links, but enters no folder twice."""
    seen: set[Path] = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(_usable, folders))
        yield from (Path(parent, name) for name in sorted(filter(_usable, names)))


def _usable(name: str) -> bool:
    """Not hidden, and fit for the database and for a line of a playlist."""
    return not re.search(r"^\.|[\r\n\ud800-\udfff]", name)


def _read_batch(found: Survey, paths: Sequence[str]) -> list[dict[str, object]]:
    return [_read(Path(path), found.folder) | {"path": path, "stamp": found.stamps[path]} for path in paths]


def _read(path: Path, folder: Path) -> dict[str, object]:
    """A file's row. Where tags are missing or broken, Artist/Album/Title is read from its path."""
    from tinytag import TinyTag, TinyTagException

    try:
        tag = TinyTag.get(path, duration=False)
    except (TinyTagException, OSError):
        tag = TinyTag()
    folders = [*path.relative_to(folder).parts[-3:-1], "", ""]
    title = _tidy(tag.title) or re.sub(r"^\d{1,3}[\s._-]+(?=\w)", "", path.stem)
    artist = _tidy(tag.artist) or _tidy(tag.albumartist) or folders[0]
    album = _tidy(tag.album) or folders[1]
    year = re.match(r"\d{4}", tag.year or "")
    names = {"title": title, "artist": artist, "album": album}
    more = {"album_artist": tag.albumartist, "composer": tag.composer, "genre": tag.genre}
    return {
        **names,
        **{f"{name}_key": key_of(_tidy(text)) for name, text in (names | more).items()},
        "position": (tag.disc or 1) % 1000 * 1000 + (tag.track or 0) % 1000,
        "year": int(year[0]) if year else None,
    }


def _tidy(tag: str | None) -> str:
    return one_line((tag or "")[:LONGEST_TAG])
