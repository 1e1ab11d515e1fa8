"""Events as queries see them. The iCalendar text is the truth, and these are derived from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from agents.calendar.ical import zones
from agents.calendar.ical.recurrence import Rule, join_rule, split_rule
from dispatcher.sdk import Untrusted

SLACK = timedelta(days=1)
"""More than any zone's distance from UTC."""
LATEST = datetime(9000, 1, 1)


@dataclass(frozen=True)
class Part:
    """A single event, the pattern of a series, or one occurrence that differs from it.

    Times are wall-clock times in `zone`, which is why a 9:00 meeting stays at 9:00 across daylight saving.
    """

    title: str
    start: datetime
    length: timedelta
    zone: str = ""
    all_day: bool = False
    location: str = ""
    people: tuple[str, ...] = ()
    busy: bool = True
    rule: str = ""
    until: datetime = LATEST
    skipped: tuple[datetime, ...] = ()
    slot: datetime | None = None
    """Where the pattern would have put this occurrence, in the pattern's zone."""

    @property
    def last_start(self) -> datetime:
        return max(self.until, self.start) if self.rule else self.start

    @property
    def local_rule(self) -> str:
        """The rule as it is shown. In UTC, its last day can read as the next one."""
        parts = split_rule(self.rule)
        return join_rule(parts | {"UNTIL": f"{self.until:%Y%m%d}"}) if "UNTIL" in parts else self.rule

    def spans(self, start: datetime, end: datetime, here: tzinfo) -> Iterator["Span"]:
        """The occurrences that touch a span of time, in order."""
        zone = zones.load(self.zone) if self.zone else here
        # Times in one zone compare by the wall clock, which repeats an hour every autumn.
        start, end = start.astimezone(UTC), end.astimezone(UTC)
        for wall in self._starts(start.replace(tzinfo=None) - SLACK, end.replace(tzinfo=None) + SLACK):
            begins = wall.replace(tzinfo=zone).astimezone(UTC)
            if begins >= end:
                return
            if self.all_day:
                ends = (wall + self.length).replace(tzinfo=zone).astimezone(UTC)
            else:
                ends = begins + self.length
            if ends > start or begins >= start:
                yield begins.astimezone(here), ends.astimezone(here), wall if self.rule else self.slot

    def _starts(self, first: datetime, last: datetime) -> Iterator[datetime]:
        if self.start not in self.skipped:
            yield self.start
        if self.rule:
            first = first - self.length if first - self.start > self.length else self.start
            skipped = {self.start, *self.skipped}
            starts = Rule.parse(self.rule, self.start).between(first, min(last, self.until))
            yield from (wall for wall in starts if wall not in skipped)


Span = tuple[datetime, datetime, datetime | None]
"""An occurrence's start, end and slot."""


@dataclass(frozen=True)
class Event:
    """One occurrence, in the user's zone. Its words may be someone else's."""

    entry: int
    source: int
    slot: datetime | None
    """Names this occurrence within its series. None for an event that doesn't repeat."""
    start: datetime
    end: datetime
    all_day: bool
    busy: bool
    rule: str
    title: Untrusted
    location: Untrusted
    people: tuple[Untrusted, ...]

    @classmethod
    def of(cls, entry: int, source: int, part: Part, span: Span) -> "Event":
        start, end, slot = span
        words = Untrusted(part.title), Untrusted(part.location), tuple(map(Untrusted, part.people))
        return cls(entry, source, slot, start, end, part.all_day, part.busy, part.local_rule, *words)

    @property
    def key(self) -> str:
        return f"{self.entry}/{self.slot.isoformat()}" if self.slot else str(self.entry)
