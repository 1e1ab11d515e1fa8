"""Rings what is due, and snoozes it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from sqlalchemy import Connection, delete, insert, select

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


@dataclass(frozen=True)
class Ring:
    entry: Entry
    due: datetime
    """The latest of its times that has come."""
    times: int
    key: int


@agent.service
async def ring_when_due(ctx: Context) -> None:
    while True:
        due = await ctx.store.read(lambda db: _soonest(db, ctx.now))
        if await _wait_until(due, ctx):
            # Recorded before it sounds, so that neither a crash nor a second process can ring it again.
            await _tell(await ctx.store.write(lambda db: _take_due(db, ctx.now)), ctx)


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


def _take_due(db: Connection, now: datetime) -> list[Ring]:
    present, taken = now.timestamp(), []
    db.execute(delete(rung).where(rung.c.at < present - SNOOZABLE_FOR))
    for entry in load(db, now):
        first = entry.next_ring(now.tzinfo)
        if first is None or first.timestamp() > present:
            break
        series = (in_zone(local, now.tzinfo) for local in entry.local_times())
        passed = list(takewhile(lambda ring: ring.timestamp() <= present, series)) or [first]
        if rest := advanced(entry, now):
            save(db, rest)
        else:
            remove(db, entry)
        record = insert(rung).values(kind=entry.kind, label=entry.label, at=present).returning(rung.c.id)
        taken.append(Ring(entry, passed[-1], len(passed), db.execute(record).scalar_one()))
    return taken


async def _tell(rings: Sequence[Ring], ctx: Context) -> None:
    for ring in rings:
        heading, text = _wording(ring, ctx.now)
        handle = Thing(kind="ring", key=str(ring.key), label="").handle
        buttons = [Button(label="Snooze", call=agent.call(Snooze, chosen=handle))]
        await ctx.announce(Result(text=f"{heading}: {text}", buttons=buttons))
        with suppress(Problem):  # With no notifications to be had, the transcript has it.
            await ctx.host.notify(heading, text, sound=ring is rings[-1], buttons=buttons)


def _wording(ring: Ring, now: datetime) -> tuple[str, str]:
    entry, moment = ring.entry, describe_moment(ring.due, now)
    name = entry.label or (describe_duration(entry.length) if entry.kind == "timer" else "")
    earlier = f" (and {ring.times - 1:,} before that)" if ring.times > 1 else ""
    if now.timestamp() - ring.due.timestamp() > MISSED_AFTER:
        return f"Missed {entry.kind}", ", ".join(filter(None, (name, f"due {moment}{earlier}")))
    heading = "Time is up" if entry.kind == "timer" else entry.kind.capitalize()
    return heading, (name or moment) + (f" ({ring.times - 1:,} missed earlier)" if earlier else "")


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
