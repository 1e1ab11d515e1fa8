"""What a card says beyond the change itself: clashes, and who else will hear of it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice

from sqlalchemy import Connection

from agents.calendar import search, store, wording
from agents.calendar.choosing import Target
from agents.calendar.ical import reading
from dispatcher.sdk import Card, Effect, listed

MAX_CLASHES = 5
_CHECKED_AHEAD = timedelta(weeks=4)


def card(
    db: Connection,
    text: str,
    targets: Sequence[Target],
    details: Sequence[str],
    warnings: Sequence[str] = (),
    *,
    new: bool = False,
) -> Card:
    """Call it while the entries exist: after adding to them, and before removing them."""
    sources = store.all_sources(db)
    synced = {
        target.event.entry: sources[target.event.source]
        for target in targets
        if target.event.source in sources
    }
    # Servers don't say reliably whether they send invitations, so any that could is taken to.
    notified = {
        address: None
        for entry, source in synced.items()
        for address in reading.addresses(store.load(db, entry))
        if address.casefold() != source.organizer.casefold()
    }
    notice = f"The server may notify {wording.line(listed(list(notified)), 2000)}. That can't be undone."
    return Card(
        text=text,
        details=[*details, *dict.fromkeys(f"Calendar: {source.name}" for source in synced.values())],
        warnings=[*warnings, notice] if notified else warnings,
        effect=Effect.FINAL if notified else None,
        target="" if new else " ".join(target.event.key for target in targets),
    )


def cautions(db: Connection, now: datetime, target: Target) -> list[str]:
    """Warnings about the time that an event has been given."""
    event, warnings = target.event, []
    if not target.series and event.end <= now:
        warnings.append("That time has passed.")
    if event.busy:
        around = search.between(db, event.start, event.start + _CHECKED_AHEAD if target.series else event.end)
        busy = [other for other in islice(around, 2000) if other.busy]
        own = [other for other in busy if other.entry == event.entry] if target.series else [event]
        clashes = [
            other
            for other in busy
            if other not in own and any(other.start < mine.end and mine.start < other.end for mine in own)
        ]
        warnings += [f"Clashes with {wording.label(other, now)}." for other in clashes[:MAX_CLASHES]]
        if len(clashes) > MAX_CLASHES:
            warnings.append(f"And with {len(clashes) - MAX_CLASHES} more.")
    return warnings + wording.old_data(db, now)
