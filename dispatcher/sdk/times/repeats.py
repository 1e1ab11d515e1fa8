"""The grammar of recurrences."""

from typing import NamedTuple

from dispatcher.sdk.times.amounts import Length
from dispatcher.sdk.times.chart import TO, always, rule
from dispatcher.sdk.times.describe import DAY_CODES

WEEK = frozenset(range(7))
WORKDAYS = frozenset(range(5))
_ADVERBS = {
    "hourly": ("hour", 1),
    "daily|everyday": ("day", 1),
    "weekly": ("week", 1),
    "biweekly|fortnightly": ("week", 2),
    "bi weekly": ("week", 2),
    "monthly": ("month", 1),
    "quarterly": ("month", 3),
    "yearly|annually|annual": ("year", 1),
}


class Repeat(NamedTuple):
    unit: str
    interval: int = 1
    on: str = ""
    """Further parts of the rule, such as BYMONTHDAY=15."""


def _every(length: Length) -> Repeat | None:
    if length.months:
        years, months = divmod(length.months, 12)
        return None if length.days else Repeat("month", length.months) if months else Repeat("year", years)
    for unit in ("week", "day", "hour", "minute"):
        count, rest = divmod(length.total, Length.of(1, unit).total)
        if count and not rest:
            return Repeat(unit, count)
    return None


def _run(first: int, last: int) -> frozenset[int]:
    return frozenset((first + n) % 7 for n in range((last - first) % 7 + 1))


def _both(some: frozenset[int], others: frozenset[int]) -> frozenset[int] | None:
    return None if some & others else some | others


def _monthly(position: int, kind: str | int | None, repeat: Repeat | None = None) -> Repeat | None:
    repeat = repeat or Repeat("month")
    if repeat.unit != "month" or repeat.on:
        return None
    if isinstance(kind, int):
        return repeat._replace(on=f"BYDAY={position}{DAY_CODES[kind]}") if abs(position) <= 5 else None
    position = -1 if position == 31 else position  # Otherwise the short months would be skipped.
    return (
        repeat._replace(on=f"BYMONTHDAY={position}")
        if kind in (None, "day") and abs(position) <= 31
        else None
    )


for _pattern, _repeat in _ADVERBS.items():
    rule("REPEAT", _pattern, always(Repeat(*_repeat)))
rule("REPEAT", "on a REPEAT basis")
rule("REPEAT", "once? every single? UNIT", lambda unit: _every(Length.of(1, unit)))
rule("REPEAT", "once a|per UNIT", lambda unit: _every(Length.of(1, unit)))
rule("REPEAT", "once? every LENGTH", _every, cost=1)
rule("REPEAT", "every other UNIT", lambda unit: _every(Length.of(2, unit)))
rule("REPEAT", "every NTH UNIT", lambda n, unit: _every(Length.of(n, unit)))
rule("REPEAT", "every day of the week", always(Repeat("day")))
rule("REPEAT", "every? POSITION KIND? of REPEAT", _monthly)
rule("REPEAT", "every POSITION KIND? of the month", _monthly)
rule("REPEAT", "REPEAT on POSITION KIND?", lambda repeat, n, kind: _monthly(n, kind, repeat))
rule("REPEAT", "every POSITION WEEKDAY", lambda n, day: _monthly(n, day) if n != 2 else None)
rule("REPEAT", "every ORDINAL", lambda text: _monthly(int(text[:-2]), None) if int(text[:-2]) else None)
rule("REPEAT", "the? end of REPEAT", lambda repeat: _monthly(-1, None, repeat))
rule("REPEAT", "the? start of REPEAT", lambda repeat: _monthly(1, None, repeat))

# DAY_LIST is "Monday and Friday", which may be meant once; DAY_HABIT is "Mondays and Fridays".
rule("DAY_ITEM", "WEEKDAY", lambda day: frozenset([day]))
rule("DAY_ITEM", f"WEEKDAY {TO} WEEKDAY", _run)
rule("DAY_LIST", "DAY_ITEM")
rule("DAY_LIST", "DAY_ITEM and? DAY_LIST", _both)
rule("DAY_GROUP", "weekday|workday", always(WORKDAYS))
rule("DAY_GROUP", "week|work|working|business day", always(WORKDAYS))
rule("DAY_GROUP", "weekend", always(WEEK - WORKDAYS))
rule("DAY_HABIT", "all? WEEKDAYS", lambda day: frozenset([day]))
rule("DAY_HABIT", f"WEEKDAYS {TO} WEEKDAYS", _run)
rule("DAY_HABIT", "the|all|every? weekdays|workdays|weekday", always(WORKDAYS))
rule("DAY_HABIT", "the|all|every? weekends", always(WEEK - WORKDAYS))
rule("DAY_HABIT", "every DAY_LIST|DAY_GROUP|DAY_HABIT")
rule("DAY_HABIT", "DAY_HABIT|DAY_ITEM and? DAY_HABIT", _both)
