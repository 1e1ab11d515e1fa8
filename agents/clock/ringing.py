"""Rings what is due, and snoozes it."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import takewhile
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from agents.clock.actions import Snooze
from agents.clock.scheduling import advanced
from agents.clock.showing import about, title
from agents.clock.store import Entry, agent, load, remove, rung, save, unheard
from agents.clock.timers import ending
from dispatcher.sdk import (
    Button,
    Card,
    Context,
    Effect,
    Outcome,
    Problem,
    Result,
    Thing,
    describe_duration,
    describe_moment,
    in_zone,
)

SNOOZE_SECONDS = 600
MISSED_AFTER = 120
SNOOZABLE_FOR = 86400
RINGS_AGAIN_AFTER = 600
"""A clock that is corrected by less than this does not repeat a ring."""
LONGEST_WAIT = 5.0
"""The event loop's timers stand still while the machine sleeps, so the wall clock is checked this often."""


@agent.service
async def ring_when_due(ctx: Context) -> None:
    """A ring is recorded, sounded, and then marked as told, so that a crash at any point loses none."""
    while True:
        await _tell(ctx)
        pending = await ctx.store.read(lambda db: [e for e in load(db, ctx.now) if e.left is None])
        if work := await _wait_until(pending, ctx):
            await ctx.store.write(work)


async def _wait_until(pending: Sequence[Entry], ctx: Context) -> Callable[[Connection], None] | None:
    """What to write once one is due or the clock is put back. None if entries or zone change first."""
    before = ctx.now
    while True:
        now = ctx.now
        back = before.timestamp() - now.timestamp()
        if back > 1 or any(_rang_ahead(entry, now) for entry in pending):
            return partial(_follow_clock_back, max(back, 0), now)
        if now.utcoffset() != before.utcoffset():
            return None
        ring = pending[0].next_ring(now.tzinfo) if pending else None
        left = ring.timestamp() - now.timestamp() if ring else None
        if left is not None and left <= 0:
            return partial(_record_due, now)
        before = now
        if await ctx.store.changed(left and min(left, LONGEST_WAIT)):
            return None


def _rang_ahead(entry: Entry, now: datetime) -> bool:
    return entry.rang is not None and entry.rang > now.timestamp() + RINGS_AGAIN_AFTER


def _follow_clock_back(seconds: float, now: datetime, db: Connection) -> None:
    """A timer keeps its length. A series that a clock running ahead has used up gets its times back."""
    for entry in load(db, now):
        if entry.kind == "timer" and entry.due is not None:
            save(db, replace(entry, due=entry.due - seconds))
        elif _rang_ahead(entry, now):
            whole = replace(entry, start=entry.first or entry.start, rang=None)
            save(db, advanced(whole, now) or whole)


def _record_due(now: datetime, db: Connection) -> None:
    present = now.timestamp()
    db.execute(delete(rung).where(rung.c.at < present - SNOOZABLE_FOR))
    for entry in load(db, now):
        first = entry.next_ring(now.tzinfo)
        if first is None or first.timestamp() > present:
            break
        series = (in_zone(local, now.tzinfo).timestamp() for local in entry.local_times())
        passed = list(takewhile(lambda ring: ring <= present, series)) or [first.timestamp()]
        if rest := advanced(entry, now):
            save(db, replace(rest, rang=passed[-1]))
        else:
            remove(db, entry)
        what = {"kind": entry.kind, "label": entry.label, "length": entry.length}
        db.execute(insert(rung).values(**what, at=present, due=passed[-1], untold=len(passed)))


async def _tell(ctx: Context) -> None:
    untold = select(rung).where(rung.c.untold > 0).order_by(rung.c.id)
    rings = await ctx.store.read(lambda db: db.execute(untold).all())
    for ring in rings:
        heading, text = _wording(ring, ctx.now)
        handle = Thing(kind="ring", key=str(ring.id), label="").handle
        buttons = [Button(label="Snooze", call=agent.call(Snooze, chosen=handle))]
        await ctx.announce(Result(text=f"{heading}: {text}", buttons=buttons))
        with suppress(Problem):  # With no notifications to be had, the transcript has it.
            await ctx.host.notify(heading, text, sound=ring is rings[-1], buttons=buttons)
        # Shielded, or quitting at the sound would have it ring again at the next start.
        await asyncio.shield(ctx.store.write(partial(_mark_told, ring.id, ctx.now)))


def _mark_told(key: int, now: datetime, db: Connection) -> None:
    db.execute(update(rung).where(rung.c.id == key).values(untold=0, at=now.timestamp()))


def _wording(ring: Row[Any], now: datetime) -> tuple[str, str]:
    moment, earlier = describe_moment(datetime.fromtimestamp(ring.due, now.tzinfo), now), ring.untold - 1
    name = ring.label or (describe_duration(ring.length) if ring.kind == "timer" else "")
    if now.timestamp() - ring.due > MISSED_AFTER:
        due = f"due {moment}" + (f" (and {earlier:,} before that)" if earlier else "")
        return f"Missed {ring.kind}", ", ".join(filter(None, (name, due)))
    heading = "Time is up" if ring.kind == "timer" else ring.kind.capitalize()
    return heading, (name or moment) + (f" ({earlier:,} missed earlier)" if earlier else "")


@agent.local(Effect.PASSING)
def snooze(action: Snooze, ctx: Context, db: Connection) -> Outcome:
    query = select(rung).where(rung.c.at >= ctx.now.timestamp() - SNOOZABLE_FOR).order_by(rung.c.id.desc())
    key = ctx.refer("ring", "chosen", action.chosen)
    last = next((row for row in db.execute(query).all() if key in (None, str(row.id))), None)
    if last is None:
        raise Problem("That is already snoozed or dismissed." if key else "Nothing has rung to snooze.")
    db.execute(delete(rung).where(rung.c.id == last.id))
    seconds = action.duration.seconds if action.duration else SNOOZE_SECONDS
    length = seconds if last.kind == "timer" else 0
    again = save(db, Entry(last.kind, last.label, ending(seconds, ctx.now), length))
    what = f"{title(again) if again.label else f'the {again.kind}'} for {describe_duration(seconds)}"
    card = Card(text=f"Snooze {what}", target=str(last.id))
    return Outcome(card, about(f"Snoozed {what}.{unheard(ctx)}", [again], ctx.now))
