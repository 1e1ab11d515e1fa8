"""Timers, alarms and reminders in words and rows."""

from collections.abc import Sequence
from datetime import datetime

from agents.clock.store import Entry
from dispatcher.sdk import (
    Result,
    Row,
    Thing,
    counted,
    describe_day,
    describe_duration,
    describe_moment,
    describe_rrule,
    describe_time,
)


def seconds_left(timer: Entry, now: datetime) -> float:
    return timer.left or 0 if timer.due is None else max(0, timer.due - now.timestamp())


def title(entry: Entry) -> str:
    """Such as "the pasta timer". It holds no countdown, so it can go on a card."""
    if entry.kind == "reminder":
        return f"the reminder “{entry.label}”"
    if entry.label:
        return f"the {entry.label} {entry.kind}"
    return f"the timer for {describe_duration(entry.length)}" if entry.kind == "timer" else "the alarm"


def schedule(entry: Entry, now: datetime) -> str:
    ring = entry.next_ring(now.tzinfo)
    moment = describe_moment(ring, now) if ring else "no time"
    return f"{moment}, then {describe_rrule(entry.rrule)}" if entry.rrule else moment


def described(entry: Entry, now: datetime) -> str:
    return title(entry) if entry.kind == "timer" else f"{title(entry)} for {schedule(entry, now)}"


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def thing(entry: Entry, now: datetime) -> Thing:
    return Thing(
        kind=entry.kind, key=str(entry.id), label=sentence(described(entry, now).removeprefix("the "))
    )


def about(text: str, shown: Sequence[Entry], now: datetime) -> Result:
    """A result whose entries a later request can call "it". Timers come with their countdowns."""
    timers = [_timer_row(entry, now) for entry in shown if entry.kind == "timer"]
    things = [thing(entry, now) for entry in shown]
    return Result(text=text, view="timers" if timers else "rows", rows=timers, things=things)


def agenda(found: Sequence[tuple[Entry, datetime]], now: datetime) -> Result:
    rows = [
        Row(
            title=entry.label or "Alarm",
            lead=describe_time(ring),
            group=sentence(describe_day(ring, now)),
            detail=describe_rrule(entry.rrule) if entry.rrule else "",
        )
        for entry, ring in found
    ]
    count = counted(len(found), found[0][0].kind)
    things = [thing(entry, now) for entry, _ in found]
    brief = f"{count}, the first {describe_moment(found[0][1], now)}"
    return Result(text=f"You have {count}.", view="agenda", rows=rows, things=things, brief=brief)


def _timer_row(timer: Entry, now: datetime) -> Row:
    left = f"{describe_duration(seconds_left(timer, now))} left"
    return Row(
        title=timer.label or describe_duration(timer.length),
        detail=f"paused, {left}" if timer.due is None else left,
        ends_at=timer.next_ring(now.tzinfo),
    )
