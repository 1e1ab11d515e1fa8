"""The grammar of dates. A CYCLE comes round again ("Friday", "March"); a DATE is any day or run of days."""

import datetime
import re
from dataclasses import replace

from dispatcher.sdk.times import days
from dispatcher.sdk.times.amounts import Length
from dispatcher.sdk.times.chart import TO, always, rule
from dispatcher.sdk.times.days import Days, Period, single

TODAY = days.from_today(Length())
TOMORROW = days.from_today(Length(days=1))
YESTERDAY = days.from_today(Length(days=-1))
_NEXT_WEEK = Days(lambda today: [days.around(today, "week", 1)], "period")
_SEASONS = {"spring": 3, "summer": 6, "fall": 9, "winter": 12}
_SEASON = Days(
    lambda today: sorted(p for m in _SEASONS.values() for p in days.three_months(m).near(today)), "period"
)


def _full_year(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 70 else 1900)


def _written(text: str) -> Days | None:
    first, second, third = re.findall(r"\d+", text)
    if len(first) == 4:
        return days.exact(int(first), int(second), int(third))
    return days.numeric(int(first), int(second), _full_year(int(third))) if len(third) in (2, 4) else None


def _slashed(text: str) -> Days | None:
    one, two = map(int, text.split("/"))
    return days.within(days.whole_month(one), days.whole_year(two)) if two > 999 else days.numeric(one, two)


def _in_period(inner: Days, outer: Days) -> Days | None:
    return None if outer.extent == "day" else days.within(inner, outer)


def _on_weekday(weekday: int, date: Days) -> Days | None:
    """A weekday beside a day must agree with it; beside a period, it picks a day from it."""
    if date.skips_today:
        return None
    if date.extent in ("day", "range"):
        return days.falling_on(weekday, date)
    return days.within(days.weekday(weekday), date) if date.extent == "period" else None


def _dated_weekday(weekday: int, day: int) -> Days:
    return days.falling_on(weekday, days.day_of_month(day))


def _any(unit: str) -> Days | None:
    """As in "the start of the month", which is the next one's once this one's has gone."""
    if not (this := days.unit_from_now(unit, 0)):
        return None
    return Days(lambda today: [days.around(today, unit, steps) for steps in (-1, 0, 1)], this.extent)


def _from_today(length: Length) -> Days | None:
    return None if length.seconds else days.from_today(length)


def _weeks_on(weekday: int, length: Length) -> Days | None:
    week = _week_of(days.from_today(length))
    return _on_weekday(weekday, week) if length.unit in ("week", "fortnight") else None


def _rolling(length: Length) -> Days | None:
    return (
        None
        if length.seconds
        else Days(lambda today: [Period(*sorted((today, length.after(today))))], "period")
    )


def _rest_of(date: Days) -> Days:
    def near(today: datetime.date) -> list[Period]:
        return [Period(max(p.first, today), p.last) for p in date.near(today) if p.last >= today]

    return Days(near, date.extent)


def _every_day_of(date: Days) -> Days | None:
    return None if date.extent == "day" else replace(date, extent="range")


def _edge(date: Days, last: bool) -> Days | None:
    return None if date.extent == "day" else date.map(lambda period: single(period[last]))


def _middle(date: Days) -> Days | None:
    def halve(period: Period) -> Period:
        return single(period.first + datetime.timedelta(days=min((period.last - period.first).days, 29) // 2))

    return date.map(halve) if date.extent == "month" else days.third_of(date, 1)


def _end_of(unit: str) -> Days | None:
    period = days.unit_from_now(unit, 0)
    return period and _edge(period, last=True)


def _week_of(date: Days) -> Days:
    return date.map(lambda period: days.around(period.first, "week"), "period")


def _quarter(number: int) -> Days | None:
    return days.three_months(number * 3 - 2) if 1 <= number <= 4 else None


def _of_year(date: Days, year: int) -> Days:
    return days.within(date, days.whole_year(_full_year(year)))


rule("YEAR", "WHOLE", lambda year: year if 1900 <= year < 2200 else None)
rule("YEAR", "SPELLED SPELLED", lambda c, y: c * 100 + y if c in (19, 20) and y > 9 else None, weak=True)
rule("SHORT_YEAR", "DIGITS", lambda digits: int(digits) if len(digits) == 2 and int(digits) > 12 else None)
rule("DAY_NUMBER", "WHOLE|NTH", lambda day: day if 1 <= day <= 31 else None)

# Days of the month
rule("MONTH_DAY", "the? DAY_NUMBER", days.day_of_month, weak=True)
rule("MONTH_DAYS", f"MONTH_DAY {TO} MONTH_DAY", days.between, weak=True)
rule("CYCLE", "the? NTH", lambda day: days.day_of_month(day) if day <= 31 else None, cost=1, weak=True)
rule("CYCLE", "the ORDINAL", lambda text: days.day_of_month(int(text[:-2])) if int(text[:-2]) <= 31 else None)
rule("ANNUAL", "MONTH the? DAY_NUMBER", days.annual)
rule("ANNUAL", "the? DAY_NUMBER of? MONTH", lambda day, month: days.annual(month, day))
rule("ANNUAL", "the? ides of MONTH", lambda month: days.annual(month, 15 if month in (3, 5, 7, 10) else 13))
rule("CYCLE", "ANNUAL")
rule("CYCLE", "SLASHED", _slashed)
rule("CYCLE", f"ANNUAL {TO} MONTH_DAY", days.between)
rule("CYCLE", "MONTH_DAYS of? MONTH", lambda run, month: days.within(run, days.whole_month(month)))
rule("MONTH_DAYS", "between MONTH_DAY and MONTH_DAY", days.between, weak=True)
rule("DATE", "between ANNUAL and MONTH_DAY", days.between)
rule("DATE", "MONTH_DAY|MONTH_DAYS of DATE|THE_UNIT", _in_period, cost=1)
rule("DATE", "FULL_DATE", _written)
rule("CYCLE", "WHOLE / WHOLE", days.numeric)
rule("DATE", "WHOLE WHOLE YEAR", days.numeric)
rule("DATE", "YEAR SLASHED", lambda year, text: _written(f"{year}/{text}"))
rule("DATE", "DAY_NUMBER - MONTH - SHORT_YEAR", lambda d, m, y: days.exact(_full_year(y), m, d), cost=-1)
rule("DATE", "ANNUAL SHORT_YEAR", _of_year, cost=2)

# Weekdays
rule("CYCLE", "WEEKDAY", days.weekday)
rule("CYCLE", "the? weekend", always(days.WEEKEND))
rule("CYCLE", "the? week end", always(days.WEEKEND))
rule("DATE", "this WEEKDAY", lambda day: replace(days.weekday(day), skips_today=False))
rule("DATE", "the|this? next WEEKDAY", lambda day: days.within(days.weekday(day), _NEXT_WEEK))
rule("DATE", "the? next weekend", always(days.within(days.WEEKEND, _NEXT_WEEK)))
rule("DATE", "the|this? next|coming? WEEKDAY the NTH", _dated_weekday)
rule("DATE", "WEEKDAY DATE", _on_weekday, cost=1)
rule("DATE", "WEEKDAY DAY_NUMBER", lambda w, d: _dated_weekday(w, d) if d > 12 else None, 2)
rule("DATE", "DATE on? WEEKDAY", lambda date, day: _on_weekday(day, date), cost=2)
rule("DATE", "WEEKDAY in LENGTH", _weeks_on)
rule("DATE", "in LENGTH on WEEKDAY", lambda length, day: _weeks_on(day, length))
rule(
    "DATE",
    "in? WHOLE WEEKDAY|WEEKDAYS from now|today",
    lambda n, day: days.weekday_from(n, day, TODAY) if n else None,
)
rule("DATE", "in WHOLE WEEKDAYS", lambda n, day: days.weekday_from(n, day, TODAY) if n else None)
rule(
    "DATE", "WHOLE WEEKDAY|WEEKDAYS ago|back", lambda n, day: days.weekday_from(-n, day, TODAY) if n else None
)
rule("DATE", "the? NTH? WEEKDAY after DATE", lambda n, day, date: days.weekday_from(n or 1, day, date))
rule("DATE", "the? NTH? WEEKDAY before DATE", lambda n, day, date: days.weekday_from(-(n or 1), day, date))
rule("DATE", "the? NTH? closest WEEKDAY to DATE", lambda n, day, date: days.closest(n or 1, day, date))

# Months, quarters, seasons and years
rule("CYCLE", "MONTH", days.whole_month)
rule("CYCLE", "the? month of MONTH", days.whole_month)
rule("QUARTER", "the? NTH quarter", _quarter)
rule("QUARTER", "q WHOLE", _quarter)
rule("CYCLE", "QUARTER")
rule("DATE", "YEAR|SHORT_YEAR QUARTER", lambda year, quarter: _of_year(quarter, year))
for _season, _month in _SEASONS.items():
    rule("CYCLE", f"the? {_season}", always(days.season(_month)), weak=True)
rule("CYCLE", "season", always(_SEASON), weak=True)
rule("WHOLE_YEAR", "the? year? YEAR", days.whole_year, weak=True)
rule("DATE", "in|during WHOLE_YEAR")
rule("DATE", "CYCLE of|in? WHOLE_YEAR", days.within)

# Counting from today
rule("DATE", "CYCLE")
rule("DATE", "today", always(TODAY))
rule("DATE", "tomorrow", always(TOMORROW))
rule("DATE", "yesterday", always(YESTERDAY))
rule("DATE", "this CYCLE", cost=1)
rule("DATE", "this|the? coming|next CYCLE", lambda cycle: days.stepped(cycle, 1), cost=1)
rule("DATE", "this|the? last|past CYCLE", lambda cycle: days.stepped(cycle, -1), cost=1)
rule("DATE", "the? CYCLE after next", lambda cycle: days.stepped(cycle, 2))
rule("DATE", "the? CYCLE before last", lambda cycle: days.stepped(cycle, -2))
for _pattern, _steps in {
    "the? this UNIT": 0,
    "this|the? next|coming UNIT": 1,
    "last UNIT": -1,
    "the? UNIT after next": 2,
    "the? UNIT before last": -2,
}.items():
    rule("DATE", _pattern, lambda unit, steps=_steps: days.unit_from_now(unit, steps))
rule("DATE", "all THE_UNIT|CYCLE long?", _every_day_of)
rule("THE_UNIT", "the? UNIT", _any, weak=True)
rule("DATE", "the UNIT", lambda unit: days.unit_from_now(unit, 0), cost=1, weak=True)
rule("DATE", "the last UNIT", lambda unit: days.unit_from_now(unit, -1))
rule("DATE", "in|after LENGTH time?", _from_today)
rule("DATE", "in? LENGTH from now", _from_today)
rule("DATE", "LENGTH hence", _from_today)
rule("DATE", "LENGTH ago|back", lambda length: _from_today(length.back()))
rule("DATE", "AHEAD", _rolling, cost=1)
rule("AHEAD", "the? next|coming SPAN")
rule("AHEAD", "the? next|coming UNIT", lambda unit: Length.of(1, unit))
rule("AHEAD", "WHOLE next|coming UNIT", Length.of)
rule("AHEAD", "within LENGTH")
rule("AHEAD", "the|this? last|past SPAN", Length.back)
rule("AHEAD", "the|this? last|past UNIT", lambda unit: Length.of(-1, unit))

# Parts of periods
rule("POSITION", "the? NTH", weak=True)
rule("POSITION", "the? last", always(-1), weak=True)
rule("POSITION", "the? NTH to? last", lambda n: -n, weak=True)
rule("KIND", "WEEKDAY|UNIT")
rule("KIND", "weekend", always("weekend"), weak=True)
rule("KIND", "week end", always("weekend"), weak=True)
rule("DATE", "POSITION KIND of|in DATE|WHOLE_YEAR|THE_UNIT", days.nth_in)
rule("DATE", "CYCLE of|in|from? DATE", lambda a, b: _in_period(a, b) if b.extent != "range" else None, cost=3)
rule("DATE", "DATE on? the NTH", lambda date, day: days.within(days.day_of_month(day), date), cost=3)
rule("DATE", "the? week of DATE", _week_of)
rule("DATE", "the? weekend of DATE", lambda date: days.within(days.WEEKEND, _week_of(date)), cost=1)
rule("DATE", "the? end of DATE|THE_UNIT|WHOLE_YEAR", lambda date: _edge(date, last=True))
rule("DATE", "the? start of DATE|THE_UNIT|WHOLE_YEAR", lambda date: _edge(date, last=False))
rule("DATE", "the? UNIT end", lambda unit: _end_of(unit) if unit != "week" else None)
for _short, _unit in {"eow": "week", "eom": "month", "eoy": "year"}.items():
    rule("DATE", f"the? {_short}", lambda unit=_unit: _end_of(unit))
rule("DATE", "the? bom", always(days.day_of_month(1)))
rule("DATE", "the? rest|remainder of DATE|THE_UNIT", _rest_of)
rule("DATE", "early|earlier in? DATE", lambda date: days.third_of(date, 0))
rule("DATE", "the? middle of? DATE", _middle)
rule("DATE", "late in? DATE", lambda date: days.third_of(date, 2))

# Ranges
rule("CYCLE", f"CYCLE {TO} CYCLE", days.between, cost=1)
rule("DATE", f"DATE {TO} DATE", days.between, cost=4)
rule("DATE", "today and tomorrow", always(days.between(TODAY, TOMORROW)))
rule("DATE", "between DATE and DATE", days.between, cost=4)
