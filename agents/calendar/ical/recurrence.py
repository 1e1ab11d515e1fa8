"""Expands an RRULE (RFC 5545, 3.3.10) in wall-clock time.

dateutil walks from a series' first day, and searches up to the year 9999 for a day that never comes. Here
each day is tested on its own, so the work is bounded by the span that is asked about.
"""

import re
from calendar import isleap, monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property, lru_cache
from itertools import product

WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
MAX_PER_DAY = 96

_DAY = timedelta(days=1)
_SECONDS = {"HOURLY": 3600, "MINUTELY": 60, "SECONDLY": 1}
_BYDAY = re.compile(rf"([+-]?\d{{1,2}})?({'|'.join(WEEKDAYS)})")
_RANGES = {
    "BYMONTH": range(1, 13),
    "BYMONTHDAY": range(-31, 32),
    "BYYEARDAY": range(-366, 367),
    "BYWEEKNO": range(-53, 54),
    "BYSETPOS": range(-366, 367),
    "BYHOUR": range(24),
    "BYMINUTE": range(60),
    "BYSECOND": range(60),
}


def split_rule(text: str) -> dict[str, str]:
    pairs = (part.partition("=") for part in "".join(text.upper().split()).split(";") if part)
    return {name: value for name, _, value in pairs}


def join_rule(parts: dict[str, str]) -> str:
    return ";".join(f"{name}={value}" for name, value in parts.items())


@dataclass(frozen=True)
class Rule:
    """A pattern with no end: COUNT and UNTIL are left to the caller."""

    start: datetime
    frequency: str
    interval: int
    week_start: int
    by: dict[str, frozenset[int]]
    weekdays: frozenset[tuple[int, int]]
    """Pairs of a weekday and its position in the month or year, which is 0 for every one."""

    @staticmethod
    @lru_cache(maxsize=8192)
    def parse(text: str, start: datetime) -> "Rule":
        """Raises ValueError for a rule that is malformed or fires too often."""
        parts = split_rule(text)
        frequency, interval = parts.get("FREQ", ""), int(parts.get("INTERVAL", 1))
        if frequency not in ("DAILY", "WEEKLY", "MONTHLY", "YEARLY", *_SECONDS) or interval < 1:
            raise ValueError("its repeat rule has no valid frequency")
        if parts.get("RSCALE", "GREGORIAN") != "GREGORIAN":
            raise ValueError("it repeats by a calendar other than the Gregorian")
        by = {name: frozenset(map(int, parts[name].split(","))) for name in _RANGES if parts.get(name)}
        days = [_BYDAY.fullmatch(day) for day in parts.get("BYDAY", "").split(",") if day]
        if not all(days) or any(n not in _RANGES[name] for name, numbers in by.items() for n in numbers):
            raise ValueError("its repeat rule has a value out of range")
        counted = frequency in ("MONTHLY", "YEARLY")
        weekdays = {(WEEKDAYS.index(day[2]), int(day[1] or 0) if counted else 0) for day in days if day}
        if not weekdays and not by.keys() & {"BYMONTHDAY", "BYYEARDAY", "BYWEEKNO"}:
            if frequency == "YEARLY":
                by.setdefault("BYMONTH", frozenset([start.month]))
            if counted:
                by["BYMONTHDAY"] = frozenset([start.day])
            elif frequency == "WEEKLY":
                weekdays = {(start.weekday(), 0)}
        week_start = WEEKDAYS.index(parts.get("WKST", "MO"))
        rule = Rule(start, frequency, interval, week_start, by, frozenset(weekdays))
        if rule._most_per_day() > MAX_PER_DAY:
            raise ValueError(f"it repeats more than {MAX_PER_DAY} times a day")
        if frequency in _SECONDS and "BYSETPOS" in by:
            raise ValueError("its repeat rule picks by position within an hour")
        return rule

    def between(self, first: datetime, last: datetime) -> Iterator[datetime]:
        """The starts from `first` to `last`, both included."""
        first = max(first, self.start)
        day, final, months = first.date(), last.date(), self.by.get("BYMONTH")
        picked: tuple[int, set[datetime]] | None = None
        while day <= final:
            if months and day.month not in months:
                day = (day.replace(day=28) + 4 * _DAY).replace(day=1)
                continue
            if self._fits(day) and self._is_due(day):
                moments = self._moments(day)
                if "BYSETPOS" in self.by:
                    if not picked or picked[0] != self._period(day):
                        picked = self._period(day), self._picked(day)
                    moments = [moment for moment in moments if moment in picked[1]]
                yield from (moment for moment in moments if first <= moment <= last)
            day += _DAY

    def _most_per_day(self) -> float:
        step = _SECONDS.get(self.frequency, 86400)
        most = 86400 / (step * self.interval) if step < 86400 else 1
        for name, seconds in (("BYHOUR", 3600), ("BYMINUTE", 60), ("BYSECOND", 1)):
            most *= len(self.by.get(name, [0])) if seconds < step else 1
        return most

    def _period(self, day: date) -> int:
        match self.frequency:
            case "YEARLY":
                return day.year
            case "MONTHLY":
                return day.year * 12 + day.month
            case "WEEKLY":
                return (day.toordinal() - 1 - self.week_start) // 7
        return day.toordinal()

    def _is_due(self, day: date) -> bool:
        if self.interval == 1 or self.frequency in _SECONDS:
            return True
        return (self._period(day) - self._period(self.start)) % self.interval == 0

    def _fits(self, day: date) -> bool:
        by = self.by
        if self.weekdays and (day.weekday(), 0) not in self.weekdays and not self._is_nth_weekday(day):
            return False
        return (
            ("BYMONTH" not in by or day.month in by["BYMONTH"])
            and ("BYMONTHDAY" not in by or not by["BYMONTHDAY"].isdisjoint(_in_month(day)))
            and ("BYYEARDAY" not in by or not by["BYYEARDAY"].isdisjoint(_in_year(day)))
            and ("BYWEEKNO" not in by or not by["BYWEEKNO"].isdisjoint(self._week_number(day)))
        )

    def _is_nth_weekday(self, day: date) -> bool:
        if self.frequency not in ("MONTHLY", "YEARLY"):
            return False
        ahead, behind = (_in_month if self.frequency == "MONTHLY" or "BYMONTH" in self.by else _in_year)(day)
        return any((day.weekday(), nth) in self.weekdays for nth in ((ahead + 6) // 7, behind // 7))

    def _week_number(self, day: date) -> tuple[int, int]:
        # A week belongs to the year that holds its fourth day.
        ahead, behind = _in_year(day + (3 - (day.weekday() - self.week_start) % 7) * _DAY)
        return (ahead + 6) // 7, behind // 7

    @cached_property
    def _times(self) -> list[time]:
        return self._times_around(self.start, 86400)

    def _times_around(self, moment: datetime, step: int) -> list[time]:
        """Units smaller than the step multiply a moment; the others filter it."""
        units = [
            sorted(self.by.get(name, [own]) if seconds < step else {own} & self.by.get(name, {own}))
            for name, own, seconds in (
                ("BYHOUR", moment.hour, 3600),
                ("BYMINUTE", moment.minute, 60),
                ("BYSECOND", moment.second, 1),
            )
        ]
        return [time(hour, minute, second) for hour, minute, second in product(*units)]

    def _moments(self, day: date) -> list[datetime]:
        if not (unit := _SECONDS.get(self.frequency)):
            return [datetime.combine(day, at) for at in self._times]
        midnight, step = datetime.combine(day, time()), unit * self.interval
        offsets = range(int((self.start - midnight).total_seconds()) % step, 86400, step)
        ticks = (midnight + timedelta(seconds=offset) for offset in offsets)
        return [datetime.combine(day, at) for tick in ticks for at in self._times_around(tick, unit)]

    def _picked(self, day: date) -> set[datetime]:
        reach = {"YEARLY": 365, "MONTHLY": 30, "WEEKLY": 6, "DAILY": 0}[self.frequency]
        near, period = (day + offset * _DAY for offset in range(-reach, reach + 1)), self._period(day)
        moments = [m for d in near if self._period(d) == period and self._fits(d) for m in self._moments(d)]
        return {moments[n - (n > 0)] for n in self.by["BYSETPOS"] if 0 < abs(n) <= len(moments)}


@lru_cache(maxsize=1024)
def _in_month(day: date) -> tuple[int, int]:
    """A day's position, counted from the start and from the end."""
    return day.day, day.day - monthrange(day.year, day.month)[1] - 1


def _in_year(day: date) -> tuple[int, int]:
    number = day.timetuple().tm_yday
    return number, number - 366 - isleap(day.year)
