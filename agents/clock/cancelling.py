"""Cancels timers, alarms and reminders, or single occurrences of those that repeat."""

from datetime import datetime

from sqlalchemy import Connection, delete

from agents.clock.finding import Search, rings
from agents.clock.showing import described, sentence, title
from agents.clock.store import Entry, remove, rung, save
from dispatcher.sdk import Card, Context, Effect, Outcome, When, counted, describe_moment

_STILL_RINGING = 120
"""For this many seconds after it rings, a bare "stop the alarm" means that one and not tomorrow's."""


def single_occurrences(entry: Entry, when: When | None, now: datetime) -> list[datetime]:
    """Naming a day, as in "tomorrow's alarm", means that day's part of a series. Otherwise empty."""
    return rings(entry, when, now) if entry.rrule and when and when.has_date and not when.rrule else []


def cancel(search: Search, every: bool, ctx: Context, db: Connection) -> Outcome:
    if search == Search(search.kind) and not every:
        ringing = (rung.c.kind == search.kind) & (rung.c.at > ctx.now.timestamp() - _STILL_RINGING)
        if db.execute(delete(rung).where(ringing)).rowcount:
            card = Card(text=f"Dismiss the {search.kind} that just rang", effect=Effect.PASSING)
            return Outcome(card, "Dismissed.")
    found = search.pick(ctx, db, every)
    lines = [_cancel_one(entry, search.when, ctx.now, db) for entry in found]
    target = str([entry.id for entry in found])
    if len(lines) == 1:
        return Outcome(Card(text=f"Cancel {lines[0]}", target=target), f"Cancelled {lines[0]}.")
    count, details = counted(len(found), search.kind), [sentence(line) for line in lines]
    card = Card(text=f"Cancel {count}", details=details, target=target, effect=Effect.DELETES)
    return Outcome(card, f"Cancelled {count}.")


def _cancel_one(entry: Entry, when: When | None, now: datetime, db: Connection) -> str:
    if not (times := single_occurrences(entry, when, now)):
        remove(db, entry)
        return described(entry, now)
    save(db, entry.skipping(times))
    first, last = describe_moment(times[0], now), describe_moment(times[-1], now)
    return f"{title(entry)} {f'for {first}' if len(times) == 1 else f'from {first} to {last}'} only"
