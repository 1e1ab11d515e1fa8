"""Finds the timers, alarms or reminders that a request means."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from difflib import get_close_matches
from itertools import takewhile

from sqlalchemy import Connection

from agents.clock.showing import thing
from agents.clock.store import Entry, Kind, load
from dispatcher.sdk import Context, Problem, Question, When, fold, in_zone, parse_duration

_FILLER = {"a", "an", "the", "my", "to", "about", "for", "of", "that", "timer", "alarm", "reminder"}
_HALF_DAY = 12 * 60


@dataclass(frozen=True)
class Search:
    kind: Kind
    words: str | None = None
    when: When | None = None
    which: str | None = None
    chosen: str | None = None

    def find(self, ctx: Context, db: Connection) -> list[Entry]:
        found = load(db, ctx.now, self.kind)
        if key := ctx.refer(self.kind, "chosen", self.chosen or self.words):
            return [entry for entry in found if str(entry.id) == key]
        if self.words:
            found = _named(found, self.words)
        if self.when:
            found = [entry for entry in found if rings(entry, self.when, ctx.now)]
        if self.which == "last":
            return sorted(found, key=lambda entry: entry.id)[-1:]
        return found[:1] if self.which else found

    def pick(self, ctx: Context, db: Connection, every: bool = False) -> list[Entry]:
        return self.narrow(self.find(ctx, db), ctx, every)

    def narrow(self, found: list[Entry], ctx: Context, every: bool = False) -> list[Entry]:
        """One entry, unless `every` is asked for."""
        if not found:
            raise Problem(self.nothing(ctx.now))
        if len(found) > 1 and not every:
            raise Question.among("chosen", f"Which {self.kind}?", [thing(entry, ctx.now) for entry in found])
        return found

    def nothing(self, now: datetime) -> str:
        if self.chosen or (self.words or "").startswith("#"):
            return f"That {self.kind} is no longer set."
        named = f" matching “{self.words}”" if self.words else ""
        timed = f" for {self.when.describe(now)}" if self.when else ""
        return f"You have no {self.kind}s{named}{timed}."


def _named(entries: Sequence[Entry], words: str) -> list[Entry]:
    """The same words win over some of them, and those over a near spelling."""
    wanted = _content(words)
    labels = [(entry, _content(entry.label)) for entry in entries]
    if by_length := [e for e in entries if e.length and e.length == _seconds(words)]:
        return by_length
    return (
        [entry for entry, label in labels if wanted and label == wanted]
        or [entry for entry, label in labels if label >= wanted]
        or [entry for entry, label in labels if all(get_close_matches(w, label, cutoff=0.8) for w in wanted)]
    )


def _seconds(words: str) -> int | None:
    """The length in "the 20 minute timer"."""
    try:
        return parse_duration(" ".join(w for w in words.split() if w.lower() not in ("the", "timer"))).seconds
    except ValueError:
        return None


def _content(text: str) -> set[str]:
    return set(fold(text).split()) - _FILLER


def rings(entry: Entry, when: When, now: datetime) -> list[datetime]:
    """The local times at which the entry rings that fit `when`. With no day given, only its next counts."""
    upcoming = entry.next_ring(now.tzinfo)
    if upcoming is None or (when.rrule and not entry.rrule):
        return []
    times = [upcoming.replace(tzinfo=None)]
    if when.has_date:
        first, beyond = (edge.replace(tzinfo=None) for edge in when.span(now.tzinfo))
        if when.has_time and not when.end:
            first = datetime.combine(first, time())
            beyond = first + timedelta(days=1)
        series = takewhile(lambda local: local < beyond, entry.local_times() if entry.rrule else times)
        times = [local for local in series if local >= first]
        if when.end:
            return times
    return [local for local in times if _at_the_hour(in_zone(local, now.tzinfo), when)]


def _at_the_hour(ring: datetime, when: When) -> bool:
    if not isinstance(when.start, datetime):
        return True
    minutes = (ring.hour - when.start.hour) * 60 + ring.minute - when.start.minute
    if isinstance(when.end, datetime):
        return timedelta(minutes=minutes % (2 * _HALF_DAY)) < when.end - when.start
    return minutes == 0 or (when.either_half and abs(minutes) == _HALF_DAY)
