"""Transport and volume, for whichever player is audible."""

import asyncio
from collections.abc import Sequence
from typing import Literal

from agents.player.actions import (
    ChangeVolume,
    Mute,
    Next,
    Pause,
    Previous,
    Repeat,
    Resume,
    SetVolume,
    Shuffle,
    Status,
    Unmute,
)
from agents.player.agent import agent
from agents.player.outputs import system
from agents.player.outputs.choosing import Notes, current, players
from agents.player.outputs.output import Output
from agents.player.views import now_playing
from dispatcher.sdk import Answer, AudioOrder, Context, Effect, Plan, Problem, Result, step_volume

DEFAULT_VOLUME = 50


def answer(card: str, result: Answer) -> Plan:
    """A plan with nothing left to do."""

    async def run() -> Answer:
        return result

    return Plan(card, run)


def transport(player: Output, move: Literal["resume", "next", "previous"]) -> Plan:
    async def run() -> Result:
        return now_playing(await player.change(AudioOrder(transport=move)))

    card = "Resume the music" if move == "resume" else f"Go to the {move} song"
    return Plan(card + player.where, run)


@agent.outside(Effect.PASSING)
async def pause(action: Pause, ctx: Context) -> Plan:
    audible = [player for player in await players(ctx) if player.state == "playing"]
    if not audible:
        return answer("Pause the music", "Nothing is playing.")

    async def run() -> Result:
        # One that refuses must not keep the others playing.
        orders = (player.change(AudioOrder(transport="pause")) for player in audible)
        outcomes = await asyncio.gather(*orders, return_exceptions=True)
        if paused := [outcome for outcome in outcomes if isinstance(outcome, Output)]:
            notes = await Notes.load(ctx)
            notes.paused_last = paused[0].key
            await notes.save(ctx)
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome
        return now_playing(paused[0])

    return Plan("Pause the music" + (audible[0].where if len(audible) == 1 else " everywhere"), run)


@agent.outside(Effect.PASSING)
async def resume(action: Resume, ctx: Context) -> Plan:
    if not (found := await players(ctx)):
        raise Problem("Nothing is paused. Tell me what to play.")
    return transport(found[0], "resume")


@agent.outside(Effect.PASSING)
async def next_song(action: Next, ctx: Context) -> Plan:
    return transport(await current(ctx), "next")


@agent.outside(Effect.PASSING)
async def previous_song(action: Previous, ctx: Context) -> Plan:
    return transport(await current(ctx), "previous")


@agent.outside(Effect.READS)
async def status(action: Status, ctx: Context) -> Plan:
    found = await players(ctx)
    return answer("Say what is playing", now_playing(found[0]) if found else "Nothing is playing.")


@agent.outside(Effect.PASSING)
async def shuffle(action: Shuffle, ctx: Context) -> Plan:
    return _switch(await current(ctx), "shuffle", AudioOrder(shuffle=action.on))


@agent.outside(Effect.PASSING)
async def repeat(action: Repeat, ctx: Context) -> Plan:
    return _switch(await current(ctx), "repeat", AudioOrder(repeat=action.on))


def _switch(player: Output, setting: Literal["shuffle", "repeat"], order: AudioOrder) -> Plan:
    on = getattr(order, setting)
    state = f"{'on' if on else 'off'}{player.where}"

    async def run() -> str:
        if getattr(player, setting) is None or getattr(await player.change(order), setting) != on:
            raise Problem(f"I can't turn {setting} {state}.")
        return f"{setting.capitalize()} is {state}."

    return Plan(f"Turn {setting} {state}", run)


@agent.outside(Effect.PASSING)
async def set_volume(action: SetVolume, ctx: Context) -> Plan:
    return _volume(await _sounding(await players(ctx)), action.level)


@agent.outside(Effect.PASSING)
async def change_volume(action: ChangeVolume, ctx: Context) -> Plan:
    output = await _sounding(await players(ctx))
    return _volume(output, step_volume(output.volume or 0, action.direction, action.amount))


def _volume(output: Output, level: int) -> Plan:
    async def run() -> str:
        after = await output.change(AudioOrder(volume=level))
        if after.volume == output.volume != level:
            raise Problem(f"I can't change the volume{output.where}.")
        return f"The volume{output.where} is {after.volume}%{', but muted' if after.muted else ''}."

    return Plan(f"Set the volume{output.where} to {level}%", run)


@agent.outside(Effect.PASSING)
async def mute(action: Mute, ctx: Context) -> Plan:
    output = await _sounding(await players(ctx))

    async def run() -> str:
        if output.muted is not None:
            await output.change(AudioOrder(muted=True))
        elif output.volume:
            notes = await Notes.load(ctx)
            notes.muted_from[output.key] = output.volume
            await notes.save(ctx)
            await _volume(output, 0).run()
        return f"Muted the sound{output.where}."

    return Plan(f"Mute the sound{output.where}", run)


@agent.outside(Effect.PASSING)
async def unmute(action: Unmute, ctx: Context) -> Plan:
    """Undoes a mute wherever it was made: what is playing may have changed since."""
    found = await players(ctx)
    try:
        found.append(await system.change(AudioOrder()))
    except Problem:
        if not found:
            raise
    silent = [output for output in found if output.muted or output.volume == 0]

    async def run() -> str:
        levels = (await Notes.load(ctx)).muted_from
        for output in silent:
            level = None if output.volume else levels.get(output.key, DEFAULT_VOLUME)
            await output.change(AudioOrder(muted=False, volume=level))
        return "The sound is back on." if silent else "Nothing is muted."

    return Plan("Turn the sound back on", run)


async def _sounding(found: Sequence[Output]) -> Output:
    """The audible player, or else the system, or failing that a paused player."""
    adjustable = [player for player in found if player.volume is not None]
    if adjustable and adjustable[0].state == "playing":
        return adjustable[0]
    try:
        return await system.change(AudioOrder())
    except Problem:
        if not adjustable:
            raise
        return adjustable[0]
