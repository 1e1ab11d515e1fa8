"""Adds, moves, renames and removes events."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

from sqlalchemy import Connection

from agents.calendar import cards, choosing, search, store, wording
from agents.calendar.actions import AddEvent, AddParticipants, MoveEvent, RemoveEvent, RenameEvent
from agents.calendar.agent import LOCAL, agent, destination
from agents.calendar.choosing import Target
from agents.calendar.events import Event
from agents.calendar.ical import editing
from agents.calendar.ical.reading import Stamp
from agents.calendar.ical.zones import UTC_ZONE
from dispatcher.sdk import (
    Context,
    Effect,
    Outcome,
    Problem,
    Question,
    Result,
    When,
    counted,
    describe_day,
    listed,
    shift_of,
)

DEFAULT_LENGTH = timedelta(hours=1)
_DAY = timedelta(days=1)
_EARLY_OR_LATE = range(7, 12)
"""Hours that people meet at both before and after noon."""

agent.follow_up(
    wording.KIND,
    "(?:move|reschedule|change|push|make) (?P<title>{it}) (?:back |up |forward )?(?P<to>.+?)",
    MoveEvent,
)
agent.follow_up(wording.KIND, "(?:cancel|delete|remove) (?P<title>{it})", RemoveEvent)
agent.follow_up(wording.KIND, "rename (?P<title>{it}) (?:to|as) (?P<name>(?!.* and ).+?)", RenameEvent)


@agent.local(Effect.UNDOABLE)
def add_event(action: AddEvent, ctx: Context, db: Connection) -> Outcome:
    now, when = ctx.now, action.when
    title = wording.line(action.title or "", limit=1000) or _default_title(action, ctx.request)
    all_day = not isinstance(when.start, datetime)
    start = editing.local_stamp(_wall(when), now, all_day)
    length = _length(when, now) or (_DAY if all_day else DEFAULT_LENGTH)
    start, rule = _series(when) or (start, when.rrule)
    calendar = editing.create(title, start, length, rule, action.location)
    source = store.all_sources(db).get(destination.get(db))
    editing.invite(calendar, None, action.participants, source.organizer if source else "")
    entry = store.add(db, source.id if source else LOCAL, calendar, now)
    store.remember_title(db, entry, title)
    added = Target(_current(db, now, str(entry)), whole=True)
    details = [f"With {listed(action.participants)}"] if action.participants else []
    details += [f"At {action.location}"] if action.location else []
    label = wording.label(added.event, now) if not when.rrule else _from(added.event, now)
    card = cards.card(db, f"Add {label}", [added], details, cards.cautions(db, now, added), new=True)
    return Outcome(card, wording.agenda("Added to your calendar.", [added.event], now))


@agent.local(Effect.UNDOABLE)
def move_event(action: MoveEvent, ctx: Context, db: Connection) -> Outcome:
    now, to = ctx.now, action.to
    target = _changeable(
        db, choosing.one(action.model_copy(update={"all": True}) if to.rrule else action, ctx, db)
    )
    old = search.regular(db, target.event) if target.series else target.event
    wall, length, all_day = _destination(old, to, shift_of(to, ctx.request), now)
    start = editing.local_stamp(wall, now, all_day)
    with store.edit(db, old.entry, now) as calendar:
        if to.rrule:
            start, rule = _series(to) or (start, to.rrule)
            editing.repeat_anew(calendar, start, length, rule)
        elif target.series and old.slot:
            editing.move_series(calendar, old.slot, start, length)
        else:
            editing.move_one(calendar, target.slot, start, length)
    if target.whole:
        begins = wall.replace(tzinfo=now.tzinfo)
        there = (
            e for e in search.between(db, begins, begins + _DAY) if e.entry == old.entry and e.start >= begins
        )
        new = next(there, None) or _current(db, now, str(old.entry))
    else:
        new = _current(db, now, old.key)
    moved = Target(new, target.whole)
    was = wording.label(old, now, series=target.series)
    details = [f"Was: {was}", f"Becomes: {_from(new, now) if moved.series else wording.label(new, now)}"]
    warnings = cards.cautions(db, now, moved)
    if to.rrule and target.series:
        warnings.append("Past occurrences, and changes to single ones, go with the old pattern.")
    card = cards.card(db, f"Move {_subject(target)} to {wording.when(new, now)}", [target], details, warnings)
    return Outcome(card, wording.agenda("Moved.", [new], now))


@agent.local(Effect.UNDOABLE)
def rename_event(action: RenameEvent, ctx: Context, db: Connection) -> Outcome:
    target, name = _changeable(db, choosing.one(action, ctx, db)), wording.line(action.name, limit=1000)
    with store.edit(db, target.event.entry, ctx.now) as calendar:
        editing.rename(calendar, target.slot, name)
    store.remember_title(db, target.event.entry, name)
    card = cards.card(db, f"Rename {_subject(target)} to “{name}”", [target], _labels([target], ctx.now))
    return Outcome(card, wording.agenda("Renamed.", [_current(db, ctx.now, target.event.key)], ctx.now))


@agent.local(Effect.UNDOABLE)
def add_participants(action: AddParticipants, ctx: Context, db: Connection) -> Outcome:
    target, people = _changeable(db, choosing.one(action, ctx, db)), listed(action.participants)
    source = store.all_sources(db).get(target.event.source)
    with store.edit(db, target.event.entry, ctx.now) as calendar:
        editing.invite(calendar, target.slot, action.participants, source.organizer if source else "")
    event = _current(db, ctx.now, target.event.key)
    if event.people == target.event.people and not target.series:
        raise Problem(f"“{wording.title(event)}” already includes {people}.")
    card = cards.card(db, f"Add {people} to {_subject(target)}", [target], _labels([target], ctx.now))
    return Outcome(card, wording.agenda(f"Added {people}.", [event], ctx.now))


@agent.local(Effect.DELETES)
def remove_event(action: RemoveEvent, ctx: Context, db: Connection) -> Outcome:
    chosen = choosing.choose(action, ctx, db, several=True, people=action.participants, which=action.which)
    read_only = {source.id for source in store.all_sources(db).values() if not source.writable}
    targets = [target for target in chosen if target.event.source not in read_only] or [
        _changeable(db, chosen[0])
    ]
    left = len(chosen) - len(targets)
    warnings = [f"{counted(left, 'event')} in read-only calendars will stay."] if left else []
    subject = _subject(targets[0]) if len(targets) == 1 else counted(len(targets), "event")
    card = cards.card(db, f"Remove {subject}", targets, _labels(targets, ctx.now), warnings)
    slots: dict[int, list[datetime]] = {}
    for target in targets:
        if target.slot:
            slots.setdefault(target.event.entry, []).append(target.slot)
        else:
            store.remove(db, target.event.entry)
    for entry, of_entry in slots.items():
        with store.edit(db, entry, ctx.now) as calendar:
            for slot in of_entry:
                editing.remove_occurrence(calendar, slot)
    return Outcome(
        card, Result(text=f"Removed {subject}.", brief=f"Removed {counted(len(targets), 'event')}.")
    )


def _default_title(action: AddEvent, request: str) -> str:
    kind = re.search(r"\b(meeting|appointment)\b", request, re.IGNORECASE)
    return kind[1].capitalize() if kind else "Meeting" if action.participants else "Event"


def _wall(when: When) -> datetime:
    start = when.usual or when.start
    return start if isinstance(start, datetime) else datetime.combine(start, time())


def _length(when: When, now: datetime) -> timedelta | None:
    """How long the words say it lasts. "In the evening" says when, and not for how long."""
    if when.end is None or when.vague:
        return None
    start, end = when.span(now.tzinfo)
    return end.astimezone(UTC) - start.astimezone(UTC) if isinstance(when.start, datetime) else end - start


def _destination(
    event: Event, to: When, shift: timedelta | None, now: datetime
) -> tuple[datetime, timedelta, bool]:
    """The new start and length, and whether it is all day. What the words leave out stays as it was."""
    wall, length = _wall(to), _length(to, now)
    lasts = (
        event.end - event.start if event.all_day else event.end.astimezone(UTC) - event.start.astimezone(UTC)
    )
    if shift is not None:
        if event.all_day and shift % _DAY:
            raise Question("to", "That event takes the whole day. To when should I move it?")
        return event.start.replace(tzinfo=None) + shift, lasts, event.all_day
    if not isinstance(to.start, datetime):
        if length and length > 7 * _DAY and not event.all_day:
            raise Question("to", "To which day?")
        if length == 7 * _DAY and lasts < length:
            # "Next week" is the same weekday of it.
            wall, length = wall + (event.start.weekday() - wall.weekday()) % 7 * _DAY, None
        length = length if length and event.all_day else lasts
        return datetime.combine(wall, event.start.time()), length, event.all_day
    if not to.has_date and not to.rrule:
        wall = datetime.combine(event.start, wall.time())
    if to.either_half and not to.end and wall.hour % 12 in _EARLY_OR_LATE:
        # Dinner moved "to 8" stays in the evening, and breakfast in the morning.
        wall = wall.replace(hour=wall.hour % 12 + (12 if event.start.hour >= 17 else 0))
    return wall, length or (DEFAULT_LENGTH if event.all_day else lasts), False


def _series(when: When) -> tuple[Stamp, str] | None:
    """The start and rule of a series that follows another zone's daylight saving."""
    if not when.abroad or not isinstance(when.start, datetime):
        return None
    zone, wall, rule = when.abroad
    return Stamp(wall, zone, tzid="" if zone == UTC_ZONE else zone), rule


def _changeable(db: Connection, target: Target) -> Target:
    source = store.all_sources(db).get(target.event.source)
    if source and not source.writable:
        raise Problem(
            f"“{wording.title(target.event)}” is in {source.name}, which is read-only here. "
            "Change it in that calendar's own app."
        )
    return target


def _current(db: Connection, now: datetime, key: str) -> Event:
    if event := search.by_key(db, key, now.tzinfo or UTC):
        return event
    raise Problem("That would leave the event with no date.")


def _subject(target: Target) -> str:
    scope = "every occurrence of " if target.series else "one occurrence of " if target.slot else ""
    return f"{scope}“{wording.title(target.event)}”"


def _labels(targets: Sequence[Target], now: datetime) -> list[str]:
    return [wording.label(target.event, now, series=target.series) for target in targets]


def _from(event: Event, now: datetime) -> str:
    return f"{wording.label(event, now, series=True)}, starting {describe_day(event.start, now)}"
