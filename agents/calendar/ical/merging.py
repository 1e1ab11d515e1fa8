"""Combines two sets of changes to one entry, when they touch different things."""

from collections.abc import Hashable
from datetime import datetime

from agents.calendar.ical import reading
from agents.calendar.ical.syntax import Component

_BOOKKEEPING = ("DTSTAMP", "LAST-MODIFIED", "SEQUENCE")
_TIME = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE")


class Conflict(Exception):
    """Both sides changed the same thing, each in its own way."""


def merge(base: Component, mine: Component, theirs: Component) -> Component:
    """Their version with my changes in it. Raises `Conflict`."""
    if reading.addresses(theirs) and not reading.addresses(mine):
        # Sending my change would now notify people, and its card didn't say so.
        raise Conflict
    before, ours, merged = _by_slot(base), _by_slot(mine), _by_slot(theirs)
    # An exception is tied to the times of its pattern, so it can't be carried over to other times.
    for retimed, other in ((ours, merged), (merged, ours)):
        moved = _meaning(retimed.get(None), _TIME) != _meaning(before.get(None), _TIME)
        if moved and other.keys() not in (before.keys(), retimed.keys()):
            raise Conflict
    for slot in before.keys() | ours.keys():
        old, new, their = before.get(slot), ours.get(slot), merged.get(slot)
        if old and new and their:
            _merge_event(old, new, their)
        elif _meaning(new) not in (_meaning(old), _meaning(their)):
            if _meaning(their) != _meaning(old):
                raise Conflict
            if new:
                merged[slot] = new
            else:
                del merged[slot]
    return Component("VCALENDAR", children=[*theirs.of_kind("VTIMEZONE"), *merged.values()])


def _by_slot(calendar: Component) -> dict[datetime | None, Component]:
    return {reading.slot_of(calendar, event): event for event in calendar.of_kind("VEVENT")}


def _meaning(event: Component | None, names: tuple[str, ...] | None = None) -> frozenset[Hashable]:
    """What properties say, however a server has ordered or quoted them."""
    if event is None:
        return frozenset()
    return frozenset(
        (
            name,
            frozenset(found.parameters.items()),
            frozenset(found.value.split(";")) if name == "RRULE" else found.value,
        )
        for name in names or event.lines.keys() - _BOOKKEEPING
        for found in event.all(name)
    )


def _merge_event(old: Component, new: Component, their: Component) -> None:
    others = (old.lines.keys() | new.lines.keys()) - {*_TIME, *_BOOKKEEPING}
    for names in (_TIME, *((name,) for name in sorted(others))):
        if _meaning(new, names) in (_meaning(old, names), _meaning(their, names)):
            continue
        if _meaning(their, names) != _meaning(old, names):
            raise Conflict
        their.drop(*names)
        their.lines |= {name: new.lines[name] for name in names if name in new.lines}
        their.set(f"SEQUENCE:{max(reading.sequence(their) + 1, reading.sequence(new))}")
