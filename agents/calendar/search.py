"""Finds occurrences, lazily and in order, so that a query costs what it shows."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import count, islice

from sqlalchemy import Connection, select

from agents.calendar.agent import entries
from agents.calendar.events import LATEST, SLACK, Event, Part, Span
from agents.calendar.store import load_parts, stems, words_of

FAR = timedelta(days=100 * 366)

_PAGE = 250
_FILLER = frozenset(
    stems(
        "a an the my our all any every of on in at for to with and from about this that these those "
        "next last upcoming scheduled calendar schedule agenda event entry entries item "
        "thing plans everything anything"
    )
)
_KINDS = frozenset(stems("meeting appointment"))


@dataclass(frozen=True)
class Query:
    words: Sequence[str] = ()
    """All of these are in an event's title, place or people."""
    kinds: Sequence[str] = ()
    """Words such as "meeting", which people say of events that are not called that."""

    @classmethod
    def of(cls, title: str | None, people: Sequence[str] = ()) -> "Query":
        words = [word for word in stems(" ".join((title or "", *people))) if word not in _FILLER]
        return cls([w for w in words if w not in _KINDS], [w for w in words if w in _KINDS])

    @property
    def strict(self) -> "Query":
        return Query([*self.words, *self.kinds])

    @property
    def needles(self) -> list[str]:
        # Some scripts put no spaces between words.
        return [f" {word} " if word.isascii() else word for word in self.words]

    def fits(self, part: Part) -> bool:
        words = f" {' '.join(words_of(part))} " if self.words else ""
        return all(needle in words for needle in self.needles)


EVERYTHING = Query()


def between(
    db: Connection, start: datetime, end: datetime, query: Query = EVERYTHING, *, once: bool = False
) -> Iterator[Event]:
    """Occurrences that touch a span, in the zone of `start`. With `once`, only the first of each series."""
    seen: set[object] = set()
    for uid, event in _in_order(db, start, end, query, once):
        # An event that was both imported and subscribed to is still one event.
        keys = {(uid, event.start, event.title), *([event.entry] if once else [])}
        if seen.isdisjoint(keys):
            seen |= keys
            yield event


def _in_order(
    db: Connection, start: datetime, end: datetime, query: Query, once: bool
) -> Iterator[tuple[str, Event]]:
    here, ties = start.tzinfo or UTC, count()
    waiting: list[tuple[float, bool, int, str, Event, Iterator[Event]]] = []

    def admit(uid: str, events: Iterator[Event]) -> None:
        if event := next(events, None):
            heapq.heappush(
                waiting, (event.start.timestamp(), not event.all_day, next(ties), uid, event, events)
            )

    def release(before: datetime) -> Iterator[tuple[str, Event]]:
        while waiting and waiting[0][0] < before.replace(tzinfo=UTC).timestamp():
            *_, uid, event, rest = heapq.heappop(waiting)
            yield uid, event
            admit(uid, rest)

    def occurrences(entry: int, source: int, part: Part) -> Iterator[Event]:
        spans = islice(part.spans(start, end, here), 1 if once else None)
        return (Event.of(entry, source, part, span) for span in spans)

    for entry, source, uid, first, parts in _rows(db, start, end, query):
        yield from release(first - SLACK)
        for part in filter(query.fits, load_parts(parts)):
            admit(uid, occurrences(entry, source, part))
    yield from release(LATEST)


def _rows(
    db: Connection, start: datetime, end: datetime, query: Query
) -> Iterator[tuple[int, int, str, datetime, str]]:
    """Read a page at a time, since a cursor left open by a caller who has seen enough would hold its lock."""
    column = entries.c
    matching = select(column.id).where(
        column.first < end.astimezone(UTC).replace(tzinfo=None) + SLACK,
        column.last > start.astimezone(UTC).replace(tzinfo=None) - SLACK,
        *(column.words.contains(needle, autoescape=True) for needle in query.needles),
    )
    ids = db.scalars(matching.order_by(column.first)).all()
    page = select(column.id, column.source, column.uid, column.first, column.parts).order_by(column.first)
    for offset in range(0, len(ids), _PAGE):
        for row in db.execute(page.where(column.id.in_(ids[offset : offset + _PAGE]))).all():
            yield row.id, row.source, row.uid, row.first, row.parts


def latest(db: Connection, since: datetime, before: datetime, query: Query) -> Event | None:
    """The last occurrence that begins in a span. It looks back in ever longer steps."""
    step = timedelta(days=2)
    while before > since:
        start = max(since, before - step)
        found = list(islice((e for e in between(db, start, before, query) if e.start >= start), _PAGE))
        if len(found) == _PAGE and step > timedelta(minutes=1):
            since, step = found[-1].start, (before - start) / 8
        elif found:
            return found[-1]
        else:
            before, step = start, step * 8
    return None


def by_key(db: Connection, key: str, here: tzinfo) -> Event | None:
    """The occurrence with this `Event.key`, wherever it has moved since."""
    entry, _, text = key.partition("/")
    try:
        number, slot = int(entry[:18]), datetime.fromisoformat(text) if text else None
    except ValueError:
        return None
    row = db.execute(select(entries.c.source, entries.c.parts).where(entries.c.id == number)).first()
    for part in load_parts(row.parts) if row else ():
        around = (slot if slot and part.rule else part.start).replace(tzinfo=UTC)
        spans: Iterator[Span] = part.spans(around - SLACK, around + SLACK, here)
        if row and (span := next((span for span in spans if slot is None or span[2] == slot), None)):
            return Event.of(number, row.source, part, span)
    return None


def regular(db: Connection, event: Event) -> Event:
    """An occurrence that follows the pattern of this one's series: itself, unless it was changed singly."""
    parts = load_parts(db.execute(select(entries.c.parts).where(entries.c.id == event.entry)).scalar_one())
    for part in parts:
        for start in (event.start, event.start - FAR) if part.rule and not event.rule else ():
            if span := next(part.spans(start, start + 2 * FAR, start.tzinfo or UTC), None):
                return Event.of(event.entry, event.source, part, span)
    return event
