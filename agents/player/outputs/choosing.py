"""Decides which player a request is about."""

import asyncio
import importlib
import sys
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from agents.player.outputs import own
from agents.player.outputs.output import Output
from dispatcher.sdk import AudioOrder, Context, Problem, write_file


class Notes(BaseModel):
    """What players can't tell us. In a file, since a write to the database reloads every song's name."""

    paused_last: str = ""
    muted_from: dict[str, int] = {}
    """By player: the volume to go back to. MPRIS has no mute."""

    @classmethod
    async def load(cls, ctx: Context) -> "Notes":
        try:
            return cls.model_validate_json(await asyncio.to_thread((ctx.folder / "notes.json").read_bytes))
        except (OSError, ValidationError):
            return cls()

    async def save(self, ctx: Context) -> None:
        await asyncio.to_thread(ctx.folder.mkdir, 0o700, parents=True, exist_ok=True)
        await asyncio.to_thread(write_file, ctx.folder / "notes.json", self.model_dump_json().encode())


async def other_players() -> list[Output]:
    if sys.platform != "linux":
        return []
    mpris = await asyncio.to_thread(importlib.import_module, "agents.player.outputs.mpris")
    found: list[Output] = await mpris.players()
    return found


async def players(ctx: Context) -> list[Output]:
    """Those with something loaded: the playing first, then the one that was paused last."""
    found = await other_players()
    if await ctx.host.window_running():
        with suppress(Problem):  # A window with no audio output can still drive other players.
            found.insert(0, await own.change(ctx, AudioOrder()))
    last = (await Notes.load(ctx)).paused_last
    loaded = (player for player in found if player.state != "stopped" or player.song)
    return sorted(loaded, key=lambda p: (p.state != "playing", p.state != "paused", p.key != last))


async def current(ctx: Context) -> Output:
    if not (found := await players(ctx)):
        raise Problem("Nothing is playing.")
    return found[0]
