"""Answers what is on the calendar, and when there is nothing."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, time, timedelta
from itertools import islice

from sqlalchemy import Connection

from agents.calendar import choosing, search, wording
from agents.calendar.actions import FindEvents, FindFreeTime
from agents.calendar.agent import agent
from agents.calendar.choosing import Position
from agents.calendar.events import Event
from agents.calendar.search import FAR, Query
from dispatcher.sdk import Context, Effect, Outcome, Result, Row, When, counted, describe_duration

MAX_SHOWN = 200
UPCOMING = 10
MAX_GAPS = 20
WORKING_HOURS = time(9), time(18)
_SHORTEST_GAP = timedelta(minutes=15)
_DAY = timedelta(days=1)

# Elsewhere "tomorrow for an hour" is one time. Here the hour may lie anywhere in the day.
_PERIOD = r"(?P<when>(?:on |this |next )?(?:\w+day|tomorrow|week)(?: morning| afternoon| evening)?)"
_LENGTH = r"for (?P<duration>(?:half an|an|one|two|three|four|\d+) (?:hour|minute)s?)"
agent.trigger(rf"(?:when )?am I free {_PERIOD} {_LENGTH}\??", FindFreeTime)
agent.trigger(rf"(?:when )?am I free {_LENGTH} {_PERIOD}\??", FindFreeTime)


@agent.local(Effect.READS)
def find_events(action: FindEvents, ctx: Context, db: Connection) -> Outcome:
    now, when = ctx.now, action.when
    end = choosing.end_of_period(action.title, when)
    title, which = None if end else action.title, end or action.which
    meant = choosing.referred(db, ctx, "title", title)
    query = Query.of(None if meant else title, action.participants)
    events = [meant] if meant else _found(db, now, query, when, which)

    asked = f" matching “{', '.join(filter(None, (title, *action.participants)))}”" if query.words else ""
    asked += f" {when.describe(now)}" if when else ""
    if not events:
        text = f"No events{asked}." if asked or which == "last" else "Nothing is coming up."
    elif meant:
        text = "Here it is:"
    elif len(events) > MAX_SHOWN:
        text = f"The first {MAX_SHOWN} events{asked}. Name a shorter period to see the rest."
    elif which:
        text = f"Your {which} event{asked}:"
    elif when and not when.rrule:
        text = f"{counted(len(events), 'event')}{asked}:"
    else:
        text = "Coming up:" if events[-1].end >= now else "Nothing is coming up. The last one was:"
    since = when.span(now.tzinfo)[0] if when and not meant else None
    result = wording.with_old_data(wording.agenda(text, events[:MAX_SHOWN], now, since), db, now)
    return Outcome(f"Show your {f'{which} event' if which else 'events'}{asked}", result)


def _found(db: Connection, now: datetime, query: Query, when: When | None, which: Position) -> list[Event]:
    if which:
        return choosing.at_position(db, now, query, when, which)
    if when:
        return list(islice(choosing.during(db, now, query, when), MAX_SHOWN + 1))
    coming = search.between(db, now, now + FAR, query, once=bool(query.words))
    if (events := list(islice(coming, UPCOMING))) or not query.words:
        return events
    return choosing.at_position(db, now, query, None, "last")


@agent.local(Effect.READS)
def find_free_time(action: FindFreeTime, ctx: Context, db: Connection) -> Outcome:
    now = ctx.now
    when = action.when or When(text="", start=now.date(), end=now.date() + 6 * _DAY)
    needed = timedelta(seconds=action.duration.seconds) if action.duration else _SHORTEST_GAP
    windows = list(islice(_windows(when, now, needed), 366))
    busy = search.between(db, windows[0][0], windows[-1][1]) if windows else iter(())
    gaps = (gap for gap in _gaps(windows, (e for e in busy if e.busy)) if gap[1] - gap[0] >= needed)
    found = [(a.astimezone(now.tzinfo), b.astimezone(now.tzinfo)) for a, b in islice(gaps, MAX_GAPS + 1)]
    asked = f" for {describe_duration(needed.total_seconds())}" if action.duration else ""
    asked += f" {when.describe(now)}"
    if not isinstance(when.start, datetime):
        asked += f" ({wording.hours(*(datetime.combine(now, hour) for hour in WORKING_HOURS))})"
    text = f"You are free{asked}:" if found else f"You have no free time left{asked}."
    rows = [
        Row(
            title="Free",
            lead=wording.hours(start, end),
            detail=describe_duration(end.timestamp() - start.timestamp()),
            group=wording.heading(start, now),
        )
        for start, end in found[:MAX_GAPS]
    ]
    text += f"\nThese are the first {MAX_GAPS} openings." if len(found) > MAX_GAPS else ""
    result = Result(
        text=text, view="agenda", rows=rows, brief=f"Free: {wording.brief(found[:10]) or 'never'}"
    )
    return Outcome(f"Find free time{asked}", wording.with_old_data(result, db, now))


def _windows(when: When, now: datetime, needed: timedelta) -> Iterator[tuple[datetime, datetime]]:
    """The hours to look in: those asked for, or the working hours of whole days."""
    start, end = when.span(now.tzinfo)
    soon = now.replace(second=0, microsecond=0) + timedelta(minutes=-now.minute % 5)
    if isinstance(when.start, datetime):
        windows = iter([(start, end if when.end else start + max(needed, timedelta(hours=1)))])
    else:
        days = (start + offset * _DAY for offset in range((end - start).days))
        opens, closes = WORKING_HOURS
        windows = (
            (datetime.combine(d, opens, now.tzinfo), datetime.combine(d, closes, now.tzinfo)) for d in days
        )
    return ((max(opens, soon), closes) for opens, closes in windows if closes > soon)


def _gaps(
    windows: Iterable[tuple[datetime, datetime]], busy: Iterator[Event]
) -> Iterator[tuple[datetime, datetime]]:
    """What the busy events, which come in order, leave of the windows. In UTC, where lengths are true."""
    taken = (
        (start, end) for e in busy if (start := e.start.astimezone(UTC)) != (end := e.end.astimezone(UTC))
    )
    upcoming, free_from = next(taken, None), datetime.min.replace(tzinfo=UTC)
    for opens, closes in windows:
        free_from = max(free_from, opens.astimezone(UTC))
        while upcoming and upcoming[0] < closes:
            if upcoming[0] > free_from:
                yield free_from, upcoming[0]
            free_from, upcoming = max(free_from, upcoming[1]), next(taken, None)
        if free_from < closes:
            yield free_from, closes.astimezone(UTC)
