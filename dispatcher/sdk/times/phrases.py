"""The grammar of a whole phrase: pieces in any order, each of which says something that no other does."""

from typing import Any, Literal, TypedDict, cast

from dispatcher.sdk.times import holidays
from dispatcher.sdk.times.amounts import Length
from dispatcher.sdk.times.chart import TO, Build, always, rule
from dispatcher.sdk.times.dates import TODAY, YESTERDAY
from dispatcher.sdk.times.days import Days
from dispatcher.sdk.times.hours import NIGHT, Clock, Part
from dispatcher.sdk.times.repeats import WORKDAYS, Repeat

__all__ = ["JOINING", "Sketch", "holidays", "is_complete"]  # Importing `holidays` adds its rules.

JOINING = 10
"""The cost of each further piece, so that "March 3" is a date and not three o'clock in March."""


class Sketch(TypedDict, total=False):
    """What a phrase says, before any clock is consulted."""

    date: Days
    time: Clock
    end_time: Clock
    part: Part
    zone: str
    from_now: Length
    """In 5 minutes."""
    rolling: Length
    """The next 2 hours."""
    shift: Length
    """An hour before."""
    length: Length
    side: Literal["before", "by", "after", "since"]
    until: Days
    inclusive: bool
    """Through June, as against until June."""
    starting: bool
    all_day: bool
    repeat: Repeat
    weekdays: frozenset[int]
    habit: bool
    """Mondays, as against Monday."""
    excepted: frozenset[int]
    count: int


_ANCHORS = {"date", "time", "part", "from_now", "rolling"}
_SERIES = {"repeat", "weekdays", "excepted", "count"}
_CLASHES = {
    "from_now": {"date", "time", "part", "rolling", "zone", "all_day"},
    "rolling": {"date", "time", "part", "zone", "end_time", "until", "length", "shift", "side", "all_day"},
    "length": {"end_time"},
    "all_day": {"time", "end_time", "part"},
    "side": {"end_time", "until", "length", *_SERIES},
}


def _join(piece: Sketch, rest: Sketch) -> Sketch | None:
    if not piece.keys().isdisjoint(rest):
        return None
    joined = piece | rest
    if joined.get("side") == "by" and not _SERIES.isdisjoint(joined):
        del joined["side"]  # "Every night by 9" is at 9.
    return None if any(s in joined and not _CLASHES[s].isdisjoint(joined) for s in _CLASHES) else joined


def is_complete(sketch: Sketch) -> bool:
    """Whether it stands by itself: "3 times" does not, nor "call April at 5"."""
    repeats = "repeat" in sketch or "weekdays" in sketch
    if not repeats and not _SERIES.isdisjoint(sketch):
        return False
    if not repeats and "time" in sketch and "date" in sketch and sketch["date"].extent == "month":
        return False
    if "zone" in sketch and "time" not in sketch and "end_time" not in sketch:
        return False
    return repeats or not {*_ANCHORS, "shift", "length", "until", "end_time", "all_day"}.isdisjoint(sketch)


def says(*slots: str, **fixed: object) -> Build:
    """A rule's function that puts its values in these slots."""
    return lambda *values: fixed | {slot: v for slot, v in zip(slots, values, strict=True) if v is not None}


def _by_the_clock(slot: str, back: bool = False) -> Build:
    """For lengths with hours or less in them. Whole days are dates."""
    return lambda length: {slot: length.back() if back else length} if length.seconds else None


def _sided(side: str) -> Build:
    def build(piece: dict[str, Any]) -> Sketch | None:
        return _join(cast(Sketch, {"side": side}), cast(Sketch, piece)) if piece.keys() <= _ANCHORS else None

    return build


def _weeks_on(length: Length, date: Days) -> Sketch | None:
    """As in "a week on Friday"."""
    return {"shift": length, "date": date} if length.unit == "week" and date.extent == "day" else None


def _up_to(point: Sketch, end: Sketch) -> Sketch | None:
    """In "Monday to Wednesday at 9", the time is not where a range of days ends."""
    if "end_time" in end and "until" in end and point.keys() == {"date"}:
        return None
    return _join(point, end | {"inclusive": True})


def _in_one_zone(start: Clock, zone: str, end: Clock, end_zone: str) -> Sketch | None:
    return {"time": start, "end_time": end, "zone": zone} if zone == end_zone else None


def _several(weekdays: frozenset[int]) -> Sketch | None:
    return {"weekdays": weekdays} if len(weekdays) > 1 else None


_DAILY, _FORTNIGHTLY = Repeat("day"), Repeat("week", 2)

# A POINT takes a preposition; a PIECE has one already, or takes none.
rule("POINT", "DATE", says("date"))
rule("POINT", "TIME ZONE?", says("time", "zone"), weak=True)
rule("POINT", "HOURS ZONE?", lambda hours, zone: says("time", "end_time", "zone")(*hours, zone), weak=True)
rule("POINT", f"from|between? TIME ZONE {TO}|and TIME ZONE", _in_one_zone)
rule("POINT", "early DATE in? PART", lambda date, part: {"date": date, "part": part.early()})
rule("POINT", "late DATE in? PART", lambda date, part: {"date": date, "part": part.late()})
rule("POINT", "PART", says("part"))
rule("POINT", "this PART", says("part", date=TODAY))
rule("POINT", "tonight", says(date=TODAY, part=NIGHT))
rule("POINT", "late tonight", says(date=TODAY, part=NIGHT.late()))
rule("POINT", "last night", says(date=YESTERDAY, part=NIGHT))
rule("POINT", "late last night", says(date=YESTERDAY, part=NIGHT.late()))
rule("POINT", "DATE t_suffix TIME ZONE?", says("date", "time", "zone"))
rule("POINT", "PART of DATE", says("part", "date"))
rule("POINT", "DATE MEAL", says("date", "part"), weak=True)
rule("POINT", "just? now", says(from_now=Length()), weak=True)
rule("POINT", "right away|now", says(from_now=Length()))
rule("POINT", "AHEAD", _by_the_clock("rolling"), cost=-1)
rule("POINT", "DAY_LIST", _several, cost=5)
rule("POINT", "DAY_HABIT", says("weekdays", habit=True))
rule("POINT", "PARTS", says("part", habit=True, repeat=_DAILY))
rule("POINT", "DAY_LIST PARTS", says("weekdays", "part", habit=True))
rule("POINT", "REPEAT", says("repeat"))
rule("POINT", "about|exactly POINT")

rule("PIECE", "POINT")
rule("PIECE", "at POINT", lambda point: point if point.keys() != {"weekdays"} else None)
rule("PIECE", "at|during|about MEAL", says("part"))
rule(
    "PIECE", "on|in|during|over|throughout POINT", lambda p: p if "time" not in p or "end_time" in p else None
)
rule("PIECE", "for PIECE", lambda piece: None if "length" in piece else piece, weak=True)
rule("PIECE", "from POINT", cost=1, weak=True)
rule("PIECE", "starting on|at|from|in? POINT", lambda point: point | {"starting": True})
rule("PIECE", "start on|at|from|in? DATE", says("date", starting=True), cost=1)
rule("PIECE", "sometime|anytime|later|earlier PIECE", lambda p: p if "date" in p or "side" in p else None, 1)
rule("PIECE", "all day long?", says(all_day=True), cost=-1)
rule("PIECE", "ZONE", says("zone"), cost=1)
for _side in ("before", "by", "after", "since"):
    rule("PIECE", f"{_side} POINT", _sided(_side), cost=2)
    rule("PIECE", f"{_side} WHOLE_YEAR", says("date", side=_side), cost=2)
rule("PIECE", "no later than POINT", _sided("by"))

# Lengths, and counting from now or from the rest of the phrase
rule("PIECE", "LENGTH", says("length"), cost=2)
rule("PIECE", "for|lasting LENGTH", says("length"), cost=1)
rule("PIECE", "in|after LENGTH time?", _by_the_clock("from_now"))
rule(
    "PIECE", "in WHOLE", lambda n: {"from_now": Length.of(n, "minute")} if 0 < n <= 90 else None, 1, weak=True
)
rule("PIECE", "in|for? LENGTH from now", _by_the_clock("from_now"))
rule("PIECE", "in|for? LENGTH from right now", says("from_now"))
rule("PIECE", "LENGTH hence", _by_the_clock("from_now"))
rule("PIECE", "LENGTH ago", _by_the_clock("from_now", back=True))
rule("GAP", "for|by|at? LENGTH", weak=True)
rule("GAP", "on|for? the? UNIT", lambda unit: Length.of(1, unit), weak=True)
rule("PIECE", "GAP after|later|afterwards", says("shift"))
rule("PIECE", "later? by LENGTH", says("shift"), cost=3)
rule("PIECE", "earlier by LENGTH", lambda length: {"shift": length.back()})
rule("PIECE", "UNIT from now", lambda unit: {"from_now": Length.of(1, unit)})
rule("PIECE", "LENGTH from DATE", says("shift", "date"))
rule("PIECE", "LENGTH on? DATE", _weeks_on, cost=3)
rule("PIECE", "LENGTH from TIME", says("shift", "time"))
rule("PIECE", "for LENGTH from DATE", says("length", "date"), cost=-1)
rule("PIECE", "for LENGTH from TIME", says("length", "time"), cost=-1)
for _earlier in ("before|earlier|early|beforehand", "prior to?", "ahead of? time?", "in advance of?"):
    rule("PIECE", f"GAP {_earlier}", lambda gap: {"shift": gap.back()})
rule("PIECE", "the? PART before DATE", says("part", "date", shift=Length(days=-1)))
rule("PIECE", "the? PART after DATE", says("part", "date", shift=Length(days=1)))

# Ends
rule("END", "DATE at? TIME?", says("until", "end_time"))
rule("END", "TIME on? DATE", says("end_time", "until"), cost=9)
rule("END", "TIME", says("end_time"))
rule("PIECE", "up? until END", cost=5)
rule("PIECE", "through|ending on|at? END", lambda end: end | {"inclusive": True}, cost=5)
rule("PIECE", f"from? POINT {TO} END", _up_to, 7, weak=True)

# Series
rule("PIECE", "every other|second DAY_LIST|DAY_GROUP", says("weekdays", repeat=_FORTNIGHTLY), cost=-1)
rule("PIECE", "on? alternate|alternating DAY_HABIT", says("weekdays", repeat=_FORTNIGHTLY))
rule("WORKING_WEEK", f"on|for|from? monday {TO} friday", always(WORKDAYS))
rule("PIECE", "WORKING_WEEK at|for? TIME", says("weekdays", "time", habit=True))
rule("PIECE", "at|for? TIME WORKING_WEEK", says("time", "weekdays", habit=True))
rule("PIECE", "every PART", says("part", repeat=_DAILY))
rule("PIECE", "every other PART", says("part", repeat=Repeat("day", 2)))
rule("PIECE", "nightly", says(part=NIGHT, repeat=_DAILY))
rule("PIECE", "every ANNUAL", says("date", repeat=Repeat("year")))
rule("PIECE", "ANNUAL of REPEAT", says("date", "repeat"))
rule("PIECE", "DAY_LIST of REPEAT", says("weekdays", "repeat"))
rule("PIECE", "except|but|excluding on|for? DAY_LIST|DAY_HABIT", says("excepted"))
rule("PIECE", "for? WHOLE times", lambda count: {"count": count} if count else None)

rule("PHRASE", "PIECE")
rule("WHEN", "to|of? PHRASE")
rule("PHRASE", "PIECE PHRASE", _join, cost=JOINING, weak=True)
