"""How events read on cards and in the agenda. All of it is for the user's eyes, and none for a model's."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from agents.calendar import store
from agents.calendar.events import Event
from dispatcher.sdk import (
    Button,
    Result,
    Row,
    Thing,
    When,
    counted,
    describe_day,
    describe_moment,
    describe_rrule,
    describe_time,
    listed,
    one_line,
)

KIND = "event"
SYNC = Button(label="Sync now", input="@calendar sync")
_STALE_AFTER = timedelta(hours=1)
_DAY = timedelta(days=1)


def line(text: str, limit: int = 200) -> str:
    text = one_line(text)
    return text if len(text) <= limit else f"{text[:limit]}…"


def title(event: Event) -> str:
    return line(event.title.reveal()) or "(no title)"


def when(event: Event, now: datetime) -> str:
    start, end = event.start.replace(tzinfo=None), event.end.replace(tzinfo=None)
    if event.all_day:
        return When(text="", start=start.date(), end=(end - _DAY).date()).describe(now) + ", all day"
    return When(text="", start=start, end=end if end != start else None).describe(now)


def label(event: Event, now: datetime, *, series: bool = False) -> str:
    if not series or not event.slot:
        return f"“{title(event)}”, {when(event, now)}"
    hour = "" if event.all_day else f" at {describe_time(event.start)}"
    return f"“{title(event)}”, {describe_rrule(event.rule) + hour if event.rule else 'every occurrence'}"


def thing(event: Event, now: datetime) -> Thing:
    return Thing(kind=KIND, key=event.key, label=label(event, now))


def heading(day: datetime, now: datetime) -> str:
    words = describe_day(day, now)
    return words[0].upper() + words[1:]


def hours(start: datetime, end: datetime) -> str:
    instant = end.timestamp() == start.timestamp()  # Equal by the clock, an autumn hour is not.
    return describe_time(start) if instant else f"{describe_time(start)} – {describe_time(end)}"


def row(event: Event, now: datetime, since: datetime | None = None) -> Row:
    """An event that began before `since` is listed under that day."""
    details = [line(event.location.reveal())]
    if event.people:
        details.append(line(f"with {listed([person.reveal() for person in event.people])}"))
    if event.rule:
        details.append(describe_rrule(event.rule))
    day = max(event.start, since or event.start)
    long = event.end - event.start > _DAY if event.all_day else event.end - event.start >= _DAY
    if long or day.date() != event.start.date():
        details.insert(0, when(event, now))
    return Row(
        title=title(event),
        lead="All day" if event.all_day else hours(event.start, event.start if long else event.end),
        detail=" · ".join(filter(None, details)),
        group=heading(day, now),
        strong=not event.all_day and event.start <= now < event.end,
    )


def brief(spans: Iterable[tuple[datetime, datetime]]) -> str:
    return "; ".join(f"{start:%Y-%m-%dT%H:%M} to {end:%Y-%m-%dT%H:%M}" for start, end in spans)


def agenda(text: str, events: Sequence[Event], now: datetime, since: datetime | None = None) -> Result:
    return Result(
        text=text,
        view="agenda",
        rows=[row(event, now, since) for event in events],
        things=[thing(event, now) for event in events],
        brief=f"{counted(len(events), 'event')}. {brief((e.start, e.end) for e in events[:10])}".strip(),
    )


def old_data(db: Connection, now: datetime) -> list[str]:
    """A line for each account whose events may have changed since they were last fetched."""
    notes: dict[str, str] = {}
    for source in store.all_sources(db).values():
        if source.synced_at is None:
            notes[source.account] = f"{source.name} has not been synced yet, so events may be missing."
        elif source.error or now.timestamp() - source.synced_at > _STALE_AFTER.total_seconds():
            last = describe_moment(datetime.fromtimestamp(source.synced_at, UTC), now)
            notes.setdefault(
                source.account, f"This may be out of date: {source.account} was last synced {last}."
            )
    return list(notes.values())


def with_old_data(result: Result, db: Connection, now: datetime) -> Result:
    notes = old_data(db, now)
    return (
        result.model_copy(update={"text": "\n".join([result.text, *notes]), "buttons": [SYNC]})
        if notes
        else result
    )
