"""Rote's own player, which the window supplies."""

from functools import partial

from agents.player import library
from agents.player.outputs.output import Output
from dispatcher.sdk import AudioOrder, Context


async def change(ctx: Context, order: AudioOrder) -> Output:
    now = await ctx.host.audio(order)
    songs = await ctx.store.read(partial(library.at_paths, paths=[now.path])) if now.path else []
    return Output(
        key="rote",
        name="",
        change=partial(change, ctx),
        song=next(iter(songs), None),
        **now.model_dump(include={"state", "volume", "muted", "shuffle", "repeat"}),
    )
