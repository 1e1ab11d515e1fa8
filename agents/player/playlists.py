"""Playlists are .m3u files in the music folder, where other players find them too."""

import asyncio
import re
from pathlib import Path

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.sqlite import insert

from agents.player import m3u
from agents.player.actions import AddToPlaylist, CreatePlaylist, DeletePlaylist, GetPlaylists
from agents.player.agent import agent, music_folder, playlist_files
from agents.player.controls import answer
from agents.player.library import Found
from agents.player.matching import same
from agents.player.outputs.choosing import players
from agents.player.selection import (
    Playlist,
    all_playlists,
    find_playlist,
    no_folder,
    require_songs,
    songs_of,
    wanted,
)
from agents.player.views import SHOWN, describe, song_list
from dispatcher.sdk import Card, Context, Effect, Plan, Problem, Question, Result, Row, counted

LONGEST_NAME = 60

agent.follow_up("playlist", "delete (?P<playlist>it|that)", DeletePlaylist)


@agent.outside(Effect.UNDOABLE)
async def create_playlist(action: CreatePlaylist, ctx: Context) -> Plan:
    path = await _new_path(ctx, action.playlist)
    unindexed = await asyncio.to_thread(path.exists)
    if unindexed or await find_playlist(ctx, action.playlist, same):
        raise Problem(f"You already have a playlist called {action.playlist}.")
    return _adding(ctx, path, await require_songs(action, ctx) if wanted(action) else Found(), new=True)


@agent.outside(Effect.UNDOABLE)
async def add_to_playlist(action: AddToPlaylist, ctx: Context) -> Plan:
    playlist = await find_playlist(ctx, action.playlist)
    path = playlist.path if playlist else await _new_path(ctx, action.playlist)
    found = await require_songs(action, ctx) if wanted(action) else await _current_song(ctx)
    return _adding(ctx, path, found, new=playlist is None)


@agent.outside(Effect.READS)
async def get_playlists(action: GetPlaylists, ctx: Context) -> Plan:
    if action.playlist:
        playlist = await _existing(ctx, action.playlist)
        found, note = await songs_of(ctx, playlist, SHOWN)
        text = f"{playlist.name.reveal()} has {counted(found.total, 'song')}.{note}"
        shown = song_list(text, found.songs, found.total)
        shown = shown.model_copy(update={"things": [*shown.things, playlist.thing]})
        return answer(f"Show the playlist {playlist.name.reveal()}", shown)
    await _folder(ctx)
    things = [playlist.thing for playlist in await ctx.store.read(all_playlists)]
    rows = [Row(title=thing.label, call=agent.call(GetPlaylists, playlist=thing.handle)) for thing in things]
    text = f"You have {counted(len(things), 'playlist') if things else 'no playlists'}."
    return answer("Show your playlists", Result(text=text, rows=rows, things=things, brief=text))


@agent.outside(Effect.FINAL)
async def delete_playlist(action: DeletePlaylist, ctx: Context) -> Plan:
    playlist = await _existing(ctx, action.playlist)

    async def run() -> str:
        try:
            await asyncio.to_thread(playlist.path.unlink, missing_ok=True)
        except OSError as error:
            raise Problem(f"I can't delete {playlist.path}: {error.strerror}.") from error
        await ctx.store.write(lambda db: db.execute(delete(playlist_files).filter_by(id=playlist.id)))
        return f"Deleted the playlist {playlist.name.reveal()}. Its songs are still in your music."

    return Plan(Card(text=f"Delete the playlist {playlist.name.reveal()}", details=[str(playlist.path)]), run)


def _adding(ctx: Context, path: Path, found: Found, new: bool) -> Plan:
    def write() -> None:
        try:
            path.parent.mkdir(exist_ok=True)
        except OSError as error:
            raise Problem(f"I can't make {path.parent}: {error.strerror}.") from error
        m3u.append(path, [song.path for song in found.songs if song.path])

    def index(db: Connection) -> Playlist:
        db.execute(insert(playlist_files).values(path=str(path)).on_conflict_do_nothing())
        return Playlist(db.execute(select(playlist_files.c.id).filter_by(path=str(path))).scalar_one(), path)

    if new:
        verb, done = "Create", "Created"
        what = f"the playlist {path.stem}" + (f" with {describe(found)}" if found.songs else "")
    else:
        verb, done, what = "Add", "Added", f"{describe(found)} to {path.stem}"

    async def run() -> Result:
        await asyncio.to_thread(write)
        return Result(text=f"{done} {what}.", things=[(await ctx.store.write(index)).thing])

    songs = [song.label for song in found.songs] if len(found.songs) > 1 else []
    return Plan(Card(text=f"{verb} {what}", details=[str(path), *songs]), run)


async def _current_song(ctx: Context) -> Found:
    song = next((player.song for player in await players(ctx)), None)
    if song is None:
        raise Question("track", "Which song?")
    if song.path is None or re.search(r"[\r\n]", song.path):
        raise Problem(f"{song.label} is not a file that a playlist can hold.")
    return Found([song], 1)


async def _existing(ctx: Context, words: str) -> Playlist:
    await _folder(ctx)
    if not (playlist := await find_playlist(ctx, words)):
        raise Problem(f"You have no playlist called {words}.")
    return playlist


async def _folder(ctx: Context) -> Path:
    if not (folder := await ctx.store.read(music_folder.get)):
        raise no_folder()
    return Path(folder)


async def _new_path(ctx: Context, name: str) -> Path:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or re.search(r'^\.|[/\\:*?"<>|\x00-\x1f]', name):
        raise Question(
            "playlist",
            f"A playlist's name is a file's name: up to {LONGEST_NAME} characters, with no dot first and "
            'none of / \\ : * ? " < > |. What should it be called?',
        )
    return await _folder(ctx) / "Playlists" / f"{name}.m3u"
