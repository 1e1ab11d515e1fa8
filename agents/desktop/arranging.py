"""Listing, closing, focusing, sizing and tiling windows."""

import asyncio
import sys

from agents.desktop import programs
from agents.desktop.actions import (
    CloseWindow,
    FocusWindow,
    ListWindows,
    MaximizeWindow,
    MinimizeWindow,
    RestoreWindow,
    TileWindows,
)
from agents.desktop.agent import agent
from agents.desktop.naming import MOST_CHOICES, named
from agents.desktop.windows import Verb, Window, manager
from dispatcher.sdk import Card, Context, Effect, Plan, Problem, Question, Result, Row, Thing, counted, fold

_WORDING: dict[Verb, tuple[str, str]] = {
    "close": ("Close {}", "Closed {}."),
    "focus": ("Switch to {}", "Switched to {}."),
    "maximize": ("Maximise {}", "Maximised {}."),
    "minimize": ("Minimise {}", "Minimised {}."),
    "restore": ("Restore {}", "Restored {}."),
    "left": ("Put {} on the left", "Put {} on the left."),
    "right": ("Put {} on the right", "Put {} on the right."),
}
_IN_FRONT = {"this window", "the window", "the current window", "the active window", "current", "active"}


@agent.outside(Effect.READS)
async def list_windows(action: ListWindows, ctx: Context) -> Plan:
    async def run() -> Result:
        found = await _windows()
        rows = [
            Row(
                lead=str(number),
                title=window.label,
                detail="minimised" if window.minimized else "",
                call=agent.call(FocusWindow, window=_thing(window).handle),
            )
            for number, window in enumerate(found, 1)
        ]
        text = f"{counted(len(found), 'window')} open."
        return Result(text=text, rows=rows, things=list(map(_thing, found)), brief=text)

    return Plan("Show the open windows", run)


@agent.outside(Effect.FINAL)
async def close(action: CloseWindow, ctx: Context) -> Plan:
    return _plan({"close": await _choose(ctx, action.window)})


@agent.outside(Effect.PASSING)
async def focus(action: FocusWindow, ctx: Context) -> Plan:
    return _plan({"focus": await _choose(ctx, action.window)})


@agent.outside(Effect.PASSING)
async def maximize(action: MaximizeWindow, ctx: Context) -> Plan:
    return _plan({"maximize": await _choose(ctx, action.window)})


@agent.outside(Effect.PASSING)
async def minimize(action: MinimizeWindow, ctx: Context) -> Plan:
    return _plan({"minimize": await _choose(ctx, action.window)})


@agent.outside(Effect.PASSING)
async def restore(action: RestoreWindow, ctx: Context) -> Plan:
    return _plan({"restore": await _choose(ctx, action.window)})


@agent.outside(Effect.PASSING)
async def tile(action: TileWindows, ctx: Context) -> Plan:
    sides: dict[Verb, str | None] = {"left": action.left, "right": action.right}
    if not any(sides.values()):
        showing = [window for window in await _windows() if not window.minimized]
        if len(showing) < 2:
            raise Problem("There are not two windows to put side by side.")
        # The front one goes last, to keep the focus.
        return _plan({"right": showing[1], "left": showing[0]})
    chosen: dict[Verb, Window] = {}
    for side, words in sides.items():
        if words:
            chosen[side] = await _choose(ctx, words, side, taken=chosen.get("left"))
    return _plan(chosen)


def _plan(moves: dict[Verb, Window]) -> Plan:
    def said(verb: Verb, tense: int) -> str:
        return _WORDING[verb][tense].format(f"“{moves[verb].label}”")

    async def run() -> Result:
        for verb, window in moves.items():
            if not await asyncio.to_thread(manager().act, window.key, verb):
                why = "is still open. It may have a question for you" if verb == "close" else "would not move"
                raise Problem(f"“{window.label}” {why}.")
        things = [_thing(window) for verb, window in moves.items() if verb != "close"]
        return Result(text=" ".join(said(verb, 1) for verb in sorted(moves)), things=things, brief="Done.")

    text = ". ".join(said(verb, 0) for verb in sorted(moves))
    return Plan(Card(text=text, target=" ".join(window.key for window in moves.values())), run)


async def _windows() -> list[Window]:
    return await asyncio.to_thread(lambda: manager().windows())


async def _choose(
    ctx: Context, words: str | None, parameter: str = "window", taken: Window | None = None
) -> Window:
    found = [window for window in await _windows() if taken is None or window.key != taken.key]
    if not found:
        raise Problem("No other window is open.")
    if not words or fold(words) in _IN_FRONT:
        showing = [window for window in found if not window.minimized]
        if showing and sys.platform != "darwin":  # macOS does not tell their order.
            return showing[0]
    elif key := ctx.refer("window", parameter, words):
        if not (found := [window for window in found if window.key == key]):
            raise Problem("That window has closed.")
    elif not (found := await asyncio.to_thread(_matching, words, found)):
        raise Problem(f"No open window is called “{words}”.")
    if len(found) > 1:
        raise Question.among(parameter, "Which window?", list(map(_thing, found[:MOST_CHOICES])))
    return found[0]


def _matching(words: str, found: list[Window]) -> list[Window]:
    """By program before title, since any page can put "terminal" in a browser's title."""

    def own_names(window: Window) -> list[str]:
        return [fold(name.reveal()) for name in window.programs]

    installed = programs.installed()
    running = [p for p in installed if any(_is_of(p, own_names(window)) for window in found)]
    for slips in (False, True):
        meant = programs.find(words, running, slips=slips)
        if matches := (
            [window for window in found if any(_is_of(program, own_names(window)) for program in meant)]
            or named(words, found, own_names, lambda window: [window.title.reveal()], slips=slips)
        ):
            return matches
    return []


def _is_of(program: programs.Program, names: list[str]) -> bool:
    return any(fold(name) in names for name in (program.name, *program.aliases))


def _thing(window: Window) -> Thing:
    return Thing(kind="window", key=window.key, label=window.label)
