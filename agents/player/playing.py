"""Playing, queueing and searching the user's own music."""

import asyncio
import random
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from agents.player import library
from agents.player.actions import GetQueue, Play, Queue, Search
from agents.player.agent import agent
from agents.player.controls import answer, transport
from agents.player.library import Found, Song
from agents.player.matching import same
from agents.player.outputs import choosing, own
from agents.player.selection import find_playlist, find_songs, no_match, require_songs, songs_of, wanted
from agents.player.views import SHOWN, describe, now_playing, song_list
from dispatcher.sdk import AudioOrder, Context, Effect, Plan, Problem, Question, Result, counted, fold


@agent.outside(Effect.PASSING)
async def play(action: Play, ctx: Context) -> Plan:
    words = wanted(action)
    if not words and not action.playlist:
        players = await choosing.players(ctx)
        if players and players[0].state == "paused":
            return transport(players[0], "resume")
    found, note = await _choose(action, ctx)

    async def run() -> Result:
        paths = await _playable(found.songs)
        if "shuffle" in fold(ctx.request).split():
            random.shuffle(paths)
        player = await own.change(ctx, AudioOrder(play=paths))
        if player.state != "playing":
            raise Problem("That music could not be played.")
        for other in await choosing.other_players():
            if other.state == "playing":
                with suppress(Problem):
                    await other.change(AudioOrder(transport="pause"))
        queued = f" {counted(len(paths) - 1, 'more song')} queued." if len(paths) > 1 else ""
        return now_playing(player, queued + note)

    return Plan(f"Play {describe(found)}", run)


@agent.outside(Effect.PASSING)
async def queue(action: Queue, ctx: Context) -> Plan:
    if not wanted(action):
        raise Question("track", "What should I queue?")
    found = await require_songs(action, ctx)

    async def run() -> Result:
        await ctx.host.audio(AudioOrder(enqueue=await _playable(found.songs)))
        return song_list(f"Queued {describe(found)}.", found.songs, len(found.songs))

    return Plan(f"Queue {describe(found)}", run)


@agent.outside(Effect.READS)
async def get_queue(action: GetQueue, ctx: Context) -> Plan:
    upcoming = (await ctx.host.audio(AudioOrder())).upcoming
    songs = await ctx.store.read(partial(library.at_paths, paths=upcoming))
    return answer(
        "Show the queue", song_list("Up next:" if songs else "Nothing is queued in Rote.", songs, 0)
    )


@agent.outside(Effect.READS)
async def search(action: Search, ctx: Context) -> Plan:
    found = await require_songs(action, ctx, SHOWN)
    return answer(
        "Search your music", song_list(f"Found {counted(found.total, 'song')}.", found.songs, found.total)
    )


async def _choose(action: Play, ctx: Context) -> tuple[Found, str]:
    """The songs to play, and a note on those left out."""
    words = wanted(action)
    playlist = await find_playlist(ctx, action.playlist) if action.playlist else None
    if playlist is None:
        if action.playlist and not words:  # "A jazz playlist" needs no playlist of that name.
            action = Play(genre=action.playlist)
            words = wanted(action)
        # "Play the second one" can follow a list of playlists.
        if action.track and ctx.recent and ctx.recent[0][0].kind == "playlist":
            playlist = await find_playlist(ctx, action.track, same)
    if playlist is None:
        found = await find_songs(action, ctx, mixed=words.keys() <= {"genre"})
        if found.songs:
            return found, ""
        playlist = await find_playlist(ctx, " ".join(words.values()), same) if words else None
    if playlist is None:
        raise await no_match(ctx, list(words.values()))
    found, note = await songs_of(ctx, playlist)
    if not found.songs:
        raise Problem(f"The playlist {playlist.name.reveal()} has nothing to play.{note}")
    return found, note


async def _playable(songs: Sequence[Song]) -> list[str]:
    paths = await asyncio.to_thread(
        lambda: [song.path for song in songs if song.path and Path(song.path).exists()]
    )
    if not paths:
        raise Problem(
            "Those files are no longer there. Is the drive connected? @player rescan updates the index."
        )
    return paths
