"""The entry points. Each `parse_` reads every word given, or raises ValueError with a message to show."""

import re
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any

from dispatcher.sdk.times.chart import MAX_TOKENS, grammar
from dispatcher.sdk.times.days import Unreadable
from dispatcher.sdk.times.describe import day_of
from dispatcher.sdk.times.phrases import Sketch, is_complete
from dispatcher.sdk.times.resolve import Resolver, Stretch, as_moment
from dispatcher.sdk.times.series import Series, repeats
from dispatcher.sdk.times.values import Abroad, Duration, Leaning, When, in_zone
from dispatcher.sdk.times.words import tokenize

_MAX_CHARACTERS = 200
_YEAR = r"((?:19|20)\d\d)"
_YEARS = re.compile(
    rf"(?:(since|before|after) |from |between |during )?{_YEAR}(?: ?(?:and|to|through|-|–) ?{_YEAR})?",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def _readings(words: str) -> dict[str, Any]:
    """What all of these words could be, by label."""
    tokens = tokenize(words.strip().rstrip("?!")) if len(words) <= _MAX_CHARACTERS else []
    if not 0 < len(tokens) <= MAX_TOKENS:
        return {}
    cell = grammar.parse(tokens)[0]
    edges = ((label, cell.get(label, {}).get(len(tokens))) for label in ("WHEN", "DURATION", "QUANTITY"))
    return {label: edge.value for label, edge in edges if edge}


def _quoted(words: str) -> str:
    return f"“{words[:60]}…”" if len(words) > 60 else f"“{words}”"


def is_when(words: str) -> bool:
    """Whether the words have the form of a time. "30 February" has, though `parse_when` refuses it."""
    return is_complete(_readings(words).get("WHEN", {}))


def is_duration(words: str) -> bool:
    return "DURATION" in _readings(words)


def is_number(words: str) -> bool:
    return "QUANTITY" in _readings(words)


def parse_number(words: str) -> int | float:
    if not is_number(words):
        raise ValueError(f"{_quoted(words)} is not a number.")
    number: int | float = _readings(words)["QUANTITY"]
    return number


def parse_duration(words: str) -> Duration:
    if not is_duration(words):
        raise ValueError(f"I can't read {_quoted(words)} as a length of time. Try “10 minutes”.")
    return Duration(text=words, seconds=_readings(words)["DURATION"].total)


def parse_when(words: str, now: datetime, leaning: Leaning = Leaning.FUTURE) -> When:
    """`now` is aware, and the result is in its zone."""
    read = _as_years(words) if leaning is Leaning.PAST else words
    if not is_when(read):
        raise ValueError(f"I can't read {_quoted(words)} as a time. Try “tomorrow at 3pm”.")
    sketch: Sketch = _readings(read)["WHEN"]
    try:
        when = _when(words, Resolver.of(sketch, now, leaning), now.tzinfo)
        when.span(now.tzinfo)  # The last day that Python has can be named, but has no end.
    except Unreadable as error:
        raise ValueError(f"{_quoted(words)} {error}") from None
    except (OverflowError, ValueError):
        raise ValueError(f"{_quoted(words)} is too far away.") from None
    return when


def _as_years(words: str) -> str:
    """Of the past, "from 2024" is a year, though it has the form of 20:24."""
    if not (found := _YEARS.fullmatch(words.strip())):
        return words
    side, first, last = found.groups()
    if last:
        return words if side else f"{first}-01-01 to {last}-12-31"
    return f"{side or 'in'} the year {first}"


def _when(words: str, resolver: Resolver, zone: tzinfo | None) -> When:
    def local(moment: date) -> date:
        # A series keeps its wall-clock time, even if daylight saving skips that on its first day.
        if not isinstance(moment, datetime) or (repeats(sketch) and "zone" not in sketch):
            return moment
        return in_zone(moment, resolver.zone).astimezone(zone).replace(tzinfo=None)

    sketch = resolver.sketch
    found, rrule = Series(resolver).resolve(local) if repeats(sketch) else (resolver.stretch(), None)
    start, end, usual = Stretch(local(found.start), found.end and local(found.end), found.usual)
    if rrule and "BY" in rrule and day_of(start) != day_of(found.start):
        raise Unreadable("falls on other days here. Give it in your own time zone.")
    return When(
        text=words,
        start=start,
        end=end,
        rrule=rrule,
        has_date=not sketch.keys() <= {"time", "end_time", "part", "zone", "side"} | _beside_a_time(sketch),
        has_time=isinstance(start, datetime),
        vague=usual is not None,
        usual=usual,
        either_half="time" in sketch and not sketch["time"].fixed and {"part", "zone"}.isdisjoint(sketch),
        shift=timedelta(seconds=sketch["shift"].total) if sketch.keys() == {"shift"} else None,
        abroad=_abroad(resolver, zone) if rrule and "zone" in sketch else None,
    )


def _abroad(resolver: Resolver, here: tzinfo | None) -> Abroad | None:
    first, rrule = Series(resolver).resolve(lambda moment: moment)
    start, until = as_moment(first.start), rrule.partition("UNTIL=")[2]
    days = min((datetime.fromisoformat(until) - start).days, 366) if until else 366
    moments = (in_zone(start + timedelta(days=day), resolver.zone) for day in range(days + 1))
    gaps = {moment.astimezone(here).replace(tzinfo=None) - moment.replace(tzinfo=None) for moment in moments}
    return Abroad(resolver.sketch["zone"], start, rrule) if len(gaps) > 1 else None


def _beside_a_time(sketch: Sketch) -> set[str]:
    return {"length", "shift", "starting"} if "time" in sketch or "part" in sketch else set()
