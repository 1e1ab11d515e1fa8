"""Days and runs of days that words can mean, and the ways to combine them."""

import locale
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from typing import Literal, NamedTuple

from dispatcher.sdk.times.amounts import MONTHS, Length

ONE_DAY = timedelta(days=1)
_SOUTHERN = "AR AU BO BR BW CL FJ LS MG MU MZ NA NZ PE PY SZ UY ZA ZM ZW"


class Unreadable(ValueError):
    """Its text follows the user's words in a sentence."""


class Period(NamedTuple):
    first: date
    last: date


@dataclass(frozen=True)
class Days:
    """All that some words could mean near a given day, in order. "Friday" has several; "30 February" none."""

    near: Callable[[date], list[Period]]
    extent: Literal["day", "range", "month", "period"] = "day"
    skips_today: bool = False
    """Said on a Friday, a bare "Friday" is another one."""
    movable: bool = False
    """A holiday whose date differs from year to year."""

    def map(self, change: Callable[[Period], Period], extent: Literal["day", "period"] = "day") -> "Days":
        return Days(lambda today: [change(period) for period in self.near(today)], extent)


def single(day: date) -> Period:
    return Period(day, day)


def from_today(length: Length) -> Days:
    return Days(lambda today: [single(length.after(today))])


def around(day: date, unit: str, steps: int = 0) -> Period:
    """The day, week, month, quarter or year that holds this day, or one some steps from it."""
    first = day if unit == "day" else day - timedelta(days=day.weekday())
    if unit in MONTHS:
        first = date(day.year, day.month - (day.month - 1) % MONTHS[unit], 1)
    first = Length.of(steps, unit).after(first)
    return Period(first, Length.of(1, unit).after(first) - ONE_DAY)


def unit_from_now(unit: str, steps: int) -> Days | None:
    if unit not in ("day", "week", *MONTHS):
        return None
    return Days(lambda today: [around(today, unit, steps)], "day" if unit == "day" else "period")


def _existing(make: Callable[[int], date], inputs: Iterable[int]) -> list[Period]:
    found = []
    for value in inputs:
        with suppress(ValueError):
            found.append(single(make(value)))
    return found


def yearly(make: Callable[[int], date]) -> Days:
    def near(today: date) -> list[Period]:
        # 29 February needs a longer look.
        reach = 1 if len(_existing(make, (2001, 2004))) == 2 else 8
        return _existing(make, range(today.year - reach, today.year + reach + 1))

    return Days(near)


def annual(month: int, day: int) -> Days:
    return yearly(lambda year: date(year, month, day))


def exact(year: int, month: int, day: int) -> Days:
    return Days(lambda _: _existing(lambda n: date(year, month, n), [day]))


def whole_year(year: int) -> Days:
    return exact(year, 1, 1).map(lambda period: around(period.first, "year"), "period")


def whole_month(month: int) -> Days:
    return replace(annual(month, 1).map(lambda period: around(period.first, "month")), extent="month")


def three_months(month: int) -> Days:
    return annual(month, 1).map(lambda p: Period(p.first, Length(3).after(p.first) - ONE_DAY), "period")


def season(northern_month: int) -> Days:
    def near(today: date) -> list[Period]:
        month = (northern_month + 5) % 12 + 1 if country() in _SOUTHERN else northern_month
        return three_months(month).near(today)

    return Days(near, "period")


def day_of_month(day: int) -> Days:
    def near(today: date) -> list[Period]:
        now = today.year * 12 + today.month - 1
        return _existing(lambda month: date(month // 12, month % 12 + 1, day), range(now - 12, now + 13))

    return Days(near)


def weekday(number: int) -> Days:
    def near(today: date) -> list[Period]:
        coming = today + timedelta(days=(number - today.weekday()) % 7)
        return [single(coming + timedelta(weeks=weeks)) for weeks in range(-2, 3)]

    return Days(near, skips_today=True)


WEEKEND = weekday(5).map(lambda saturday: Period(saturday.first, saturday.first + ONE_DAY), "period")


def within(inner: Days, outer: Days) -> Days:
    """Such as "the 20th" of "next month"."""

    def near(today: date) -> list[Period]:
        spans = outer.near(today)
        return [p for span in spans for p in inner.near(span.first) if span.first <= p.last <= span.last]

    return Days(near, inner.extent, movable=inner.movable)


def falling_on(number: int, days: Days) -> Days:
    """The weekday must agree with the date, in the year to come or the month gone by."""

    def near(today: date) -> list[Period]:
        periods = days.near(today)
        close = [p for p in periods if len(periods) == 1 or -31 <= (p.first - today).days <= 366]
        agreeing = [period for period in close if period.first.weekday() == number]
        if close and not agreeing:
            raise Unreadable("names a weekday that does not go with the date.")
        return agreeing

    return Days(near, days.extent)


def stepped(days: Days, steps: int) -> Days:
    """The nth that begins after today or, counting back, that ended before it."""

    def near(today: date) -> list[Period]:
        if steps > 0:
            return [period for period in days.near(today) if period.first > today][steps - 1 : steps]
        return [period for period in reversed(days.near(today)) if period.last < today][-steps - 1 : -steps]

    return Days(near, days.extent)


def nth_in(position: int, kind: str | int, outer: Days) -> Days | None:
    """The nth weekday, weekend or unit that lies wholly in a period. Negative positions count back."""
    if outer.extent == "day" or kind in ("second", "minute", "hour", "fortnight"):
        return None

    def holding(day: date) -> Period:
        if isinstance(kind, int):
            return single(day + timedelta(days=kind - day.weekday()))
        week = around(day, "week" if kind == "weekend" else kind)
        return Period(week.last - ONE_DAY, week.last) if kind == "weekend" else week

    def pick(span: Period) -> list[Period]:
        days = (span.first + timedelta(days=n) for n in range(min((span.last - span.first).days, 366) + 1))
        inside = sorted(p for p in set(map(holding, days)) if span.first <= p.first and p.last <= span.last)
        return (inside if position > 0 else inside[::-1])[abs(position) - 1 : abs(position)]

    one_day = kind == "day" or isinstance(kind, int)
    return Days(
        lambda today: [p for span in outer.near(today) for p in pick(span)], "day" if one_day else "period"
    )


def weekday_from(position: int, number: int, anchor: Days) -> Days:
    """The nth such weekday after the anchor or, counting back, before it."""

    def count(period: Period) -> Period:
        sign, edge = (1, period.last) if position > 0 else (-1, period.first)
        gap = (sign * (number - edge.weekday()) - 1) % 7 + 1
        return single(edge + timedelta(days=sign * gap, weeks=position - sign))

    return anchor.map(count)


def closest(position: int, number: int, anchor: Days) -> Days:
    def count(period: Period) -> Period:
        before = period.first - timedelta(days=(period.first.weekday() - number) % 7)
        days = (before + timedelta(weeks=n) for n in range(-position, position + 1))
        return single(sorted(days, key=lambda day: abs(day - period.first))[position - 1])

    return anchor.map(count)


def between(start: Days, end: Days) -> Days | None:
    """Each start, with the first end that is not before it."""

    def near(today: date) -> list[Period]:
        ends = end.near(today)
        pairs = ((p.first, next((e.last for e in ends if e.last >= p.last), None)) for p in start.near(today))
        # Of several starts that reach one end, only the nearest is meant.
        nearest = {last: first for first, last in pairs if last}
        if ends and not nearest and start.near(today):
            raise Unreadable("ends before it starts.")
        return [Period(first, last) for last, first in nearest.items()]

    return None if "range" in (start.extent, end.extent) else Days(near, "range", start.skips_today)


def third_of(days: Days, which: int) -> Days | None:
    """The early, middle or late part of a period."""

    def cut(period: Period) -> Period:
        size = (period.last - period.first).days + 1
        first, beyond = (period.first + timedelta(days=size * n // 3) for n in (which, which + 1))
        return Period(first, max(first, beyond - ONE_DAY))

    return None if days.extent == "day" else days.map(cut, "period")


def _locale() -> str:
    from babel import default_locale

    return default_locale("LC_TIME") or locale.getlocale()[0] or "en_US"


def country() -> str:
    """The two letters of the locale's country, or US if it names none."""
    found = re.search(r"_([A-Z]{2})(?![A-Za-z])", locale.normalize(_locale()))
    return found[1] if found else "US"


def day_comes_first() -> bool:
    """Whether the user's locale writes 3/4 for the third of April."""
    return _day_comes_first(_locale())


@cache
def _day_comes_first(name: str) -> bool:
    from babel import Locale, UnknownLocaleError

    try:
        pattern: str = Locale.parse(locale.normalize(name)).date_formats["short"].pattern
    except (ValueError, UnknownLocaleError):
        return False
    return pattern.index("d") < pattern.index("M")


def numeric(one: int, two: int, year: int | None = None) -> Days | None:
    """In the locale's order, unless only the other order makes a date."""
    if not (0 < min(one, two) <= 12 and max(one, two) <= 31):
        return None

    def near(today: date) -> list[Period]:
        month, day = (two, one) if one > 12 or (two <= 12 and day_comes_first()) else (one, two)
        return (annual(month, day) if year is None else exact(year, month, day)).near(today)

    return Days(near)
