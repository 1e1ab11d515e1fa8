"""Turns a When into the time at which an alarm or reminder rings."""

import re
from collections import deque
from dataclasses import replace
from datetime import datetime, time, timedelta

from dateutil.rrule import rrulestr

from agents.clock.store import Entry
from dispatcher.sdk import Leaning, Problem, Question, When, describe_moment, in_zone, parse_when

MORNING = time(9)
"""When a reminder that was given only a day rings."""
MAX_COUNT = 10_000

_ABROAD = "That zone changes its clocks on other days than yours. When should it ring, in your own time?"
_COUNT = re.compile(r"COUNT=(\d+)")
_PREPOSITION = re.compile(r"^\s*(?:at|for)\s+", re.IGNORECASE)


def scheduled(entry: Entry, when: When, hour: When | None, now: datetime) -> Entry:
    """A new entry, set for `when`. Asks for the `hour` if it cannot do without."""
    if hour:
        when = hour if hour.has_date else _with_hour(when, hour, entry, now)
    if when.abroad:
        raise Question("when", _ABROAD)
    if when.shift is not None and when.shift < timedelta():
        raise Question("time", "Before what time?")
    if isinstance(when.start, datetime) and not when.vague:
        return _set(entry, when.start, when.rrule, now)
    usual = when.usual or datetime.combine(when.start, MORNING)
    gone = in_zone(usual, now.tzinfo) <= now
    if entry.kind == "reminder" and (not gone or when.rrule):
        return _set(entry, usual, when.rrule, now)
    if when.span(now.tzinfo)[1] <= now and not when.rrule:
        raise Problem(f"That has passed: {when.describe(now)}.")
    raise Question("time", "At what time?")


def _with_hour(when: When, hour: When, entry: Entry, now: datetime) -> When:
    leaning = Leaning.FUTURE if entry.kind == "alarm" else Leaning.DAYTIME
    try:
        return parse_when(f"{when.text} at {_PREPOSITION.sub('', hour.text)}", now, leaning)
    except ValueError as error:
        raise Question("when", f"{error} When should it ring?") from error


def rescheduled(entry: Entry, old: datetime, to: When, shift: timedelta | None, now: datetime) -> Entry:
    """Moved from the local time `old`. What `to` leaves out stays: the day, the hour, the repetition."""
    if to.abroad:
        raise Question("to", _ABROAD)
    new = to.usual or to.start
    if shift is not None:
        new = old + shift
    elif not isinstance(new, datetime):
        new = datetime.combine(new, old.time())
    else:
        day = new if to.has_date else old
        halves = (0, 12) if to.either_half else (0,)
        hours = [new.time().replace(hour=(new.hour + half) % 24) for half in halves]
        new = datetime.combine(day, min(hours, key=lambda hour: abs(datetime.combine(old, hour) - old)))
    keeps_day = not to.has_date or shift is not None
    rrule = to.rrule or entry.rrule
    if entry.rrule and not to.rrule and "BY" in entry.rrule and new.date() != old.date():
        raise Question("to", "It repeats on set days. Which days should it ring on, and when?")
    if keeps_day and not rrule and shift is None and in_zone(new, now.tzinfo) <= now:
        new += timedelta(days=1)
    return _set(entry, new, rrule, now)


def _set(entry: Entry, local: datetime, rrule: str | None, now: datetime) -> Entry:
    if rrule is None:
        ring = in_zone(local, now.tzinfo)
        if ring.timestamp() <= now.timestamp():
            raise Problem(f"That has passed: {describe_moment(ring, now)}.")
        return replace(entry, due=ring.timestamp(), start=None, rrule=None, skipped=())
    skipped = [
        datetime.combine(datetime.fromisoformat(day), local.time()).isoformat() for day in entry.skipped
    ]
    series = replace(entry, due=None, start=local, rrule=_without_count(rrule, local), skipped=skipped)
    if not (upcoming := advanced(series, now)):
        raise Problem("Every one of those times has passed.")
    return replace(upcoming, first=upcoming.start, rang=None)


def _without_count(rrule: str, start: datetime) -> str:
    """An end date stays true when the series' start moves on; a count would not."""
    if not (count := _COUNT.search(rrule)):
        return rrule
    if int(count[1]) > MAX_COUNT:
        raise Problem(f"I can count at most {MAX_COUNT:,} repeats. Give an end date instead.")
    last = deque(rrulestr(rrule, dtstart=start), maxlen=1)[0]
    return _COUNT.sub(f"UNTIL={last:%Y%m%dT%H%M%S}", rrule)


def advanced(entry: Entry, now: datetime) -> Entry | None:
    """The series from its first occurrence after now. None if there is none, or it is no series."""
    present = now.timestamp()
    start = next((t for t in entry.local_times() if in_zone(t, now.tzinfo).timestamp() > present), None)
    if start is None:
        return None
    return replace(entry, start=start, skipped=[t for t in entry.skipped if t > start.isoformat()])
