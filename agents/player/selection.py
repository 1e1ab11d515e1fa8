"""Turns what a request names into songs or a playlist, or says why it can't."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, select

from agents.player import library, m3u
from agents.player.actions import Selection
from agents.player.agent import agent, indexing, music_folder, playlist_files
from agents.player.library import MOST_SONGS, Found
from agents.player.matching import Matcher, closest, key_of
from agents.player.services import chosen_service, search_button
from dispatcher.sdk import Button, Context, Problem, Question, Thing, Untrusted


@dataclass(frozen=True)
class Playlist:
    id: int
    path: Path

    @property
    def name(self) -> Untrusted:
        return Untrusted(self.path.stem)

    @property
    def thing(self) -> Thing:
        return Thing(kind="playlist", key=str(self.id), label=self.name.reveal())


def wanted(action: Selection) -> dict[str, str]:
    """The words that were given, by field."""
    return {field: words for field in Selection.model_fields if (words := getattr(action, field))}


async def find_songs(action: Selection, ctx: Context, limit: int = MOST_SONGS, mixed: bool = False) -> Found:
    if key := ctx.refer("song", "track", action.track, ("track",)):
        if not (songs := await ctx.store.read(partial(library.with_id, key=key))):
            raise Problem("That song is not in your music folder.")
        return Found(songs, 1)
    return await ctx.store.read(lambda db: library.find(db, wanted(action), limit, mixed))


async def require_songs(action: Selection, ctx: Context, limit: int = MOST_SONGS) -> Found:
    found = await find_songs(action, ctx, limit)
    if not found.songs:
        raise await no_match(ctx, list(wanted(action).values()))
    return found


def all_playlists(db: Connection) -> list[Playlist]:
    playlists = (Playlist(row.id, Path(row.path)) for row in db.execute(select(playlist_files)))
    return sorted(playlists, key=lambda playlist: (playlist.path.stem.casefold(), playlist.path))


@agent.names("playlist")
def _playlist_names(db: Connection) -> list[str]:
    return [playlist.path.stem for playlist in all_playlists(db)]


async def find_playlist(ctx: Context, words: str, matcher: Matcher = closest) -> Playlist | None:
    playlists = await ctx.store.read(all_playlists)
    if key := ctx.refer("playlist", "playlist", words):
        matches = [playlist for playlist in playlists if playlist.thing.key == key]
        if not matches:
            raise Problem("That playlist is no longer there.")
    else:
        names = matcher(key_of(words), [key_of(playlist.path.stem) for playlist in playlists])
        matches = [playlist for playlist in playlists if key_of(playlist.path.stem) in names]
    if len(matches) > 1:
        places = [
            p.thing.model_copy(update={"label": f"{p.path.stem} ({p.path.parent.name})"}) for p in matches
        ]
        raise Question.among("playlist", "Which playlist?", places)
    return matches[0] if matches else None


async def songs_of(ctx: Context, playlist: Playlist, limit: int = MOST_SONGS) -> tuple[Found, str]:
    """Its songs, and a note on any entries that can't be played."""
    contents = await asyncio.to_thread(m3u.read, playlist.path)
    songs = await ctx.store.read(partial(library.at_paths, paths=contents.paths[:limit]))
    note = (
        f" {contents.missing:,} of its entries can't be found on this computer." if contents.missing else ""
    )
    return Found(songs, len(contents.paths)), note


def no_folder(*offers: Button) -> Problem:
    choose = Button(label="Choose a folder", input="@player folder")
    return Problem("I don't know where your music is yet. Set it with @player folder.", [choose, *offers])


async def no_match(ctx: Context, words: Sequence[str]) -> Problem:
    """The refusal to raise, with an offer to search elsewhere."""
    folder, unfinished, service = await ctx.store.read(
        lambda db: (music_folder.get(db), indexing.get(db), chosen_service.get(db))
    )
    query = " ".join(words)
    offers = [search_button(service, query)] if query else []
    if not folder:
        return no_folder(*offers)
    text = f"Nothing in your music matches “{query}”." if query else f"I found no music in {folder}."
    return Problem(text + (" I'm still indexing the folder." if unfinished else ""), offers)
