"""Rings what is due, and snoozes it."""

import asyncio
from contextlib import suppress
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
LONGEST_WAIT = 5.0
"""The event loop's timers stand still while the machine sleeps, so the wall clock is checked this often."""


@agent.service
async def ring_when_due(ctx: Context) -> None:
    """A ring is recorded, sounded, and then marked as told, so that a crash at any point loses none."""
    while True:
        await _tell(ctx)
        due = await ctx.store.read(lambda db: _soonest(db, ctx.now))
        if await _wait_until(due, ctx):
            await ctx.store.write(lambda db: _record_due(db, ctx.now))


def _soonest(db: Connection, now: datetime) -> Entry | None:
    return next((entry for entry in load(db, now) if entry.next_ring(now.tzinfo)), None)


async def _wait_until(entry: Entry | None, ctx: Context) -> bool:
    """False if the entries change first."""
    while True:
        ring = entry and entry.next_ring(ctx.now.tzinfo)
        left = ring.timestamp() - ctx.now.timestamp() if ring else None
        if left is not None and left <= 0:
            return True
        if await ctx.store.changed(left and min(left, LONGEST_WAIT)):
            return False


def _record_due(db: Connection, now: datetime) -> None:
    present = now.timestamp()
    db.execute(delete(rung).where(rung.c.at < present - SNOOZABLE_FOR))
    for entry in load(db, now):
        first = entry.next_ring(now.tzinfo)
        if first is None or first.timestamp() > present:
            break
        series = (in_zone(local, now.tzinfo).timestamp() for local in entry.local_times())
        passed = list(takewhile(lambda ring: ring <= present, series)) or [first.timestamp()]
        if rest := advanced(entry, now):
            save(db, rest)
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
