"""Turns a phrase that repeats into its first occurrence and a recurrence rule."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import islice
from typing import cast

from dateutil.rrule import rrulestr

from dispatcher.sdk.times.amounts import DAY, Length
from dispatcher.sdk.times.days import ONE_DAY, Days, Period, Unreadable, single
from dispatcher.sdk.times.describe import DAY_CODES, FREQUENCIES, day_of
from dispatcher.sdk.times.phrases import Sketch
from dispatcher.sdk.times.repeats import WEEK, Repeat
from dispatcher.sdk.times.resolve import Resolver, Stretch, as_moment, at, moved

_ONE_OCCURRENCE = ("time", "end_time", "part", "shift", "zone")


def repeats(sketch: Sketch) -> bool:
    """A time on a range of days, "Monday to Wednesday at 9", is that time on each."""
    on_range = (
        "date" in sketch and sketch["date"].extent == "range" and ("time" in sketch or "part" in sketch)
    )
    return "repeat" in sketch or "weekdays" in sketch or on_range


class Series:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._sketch, self._now = resolver, resolver.sketch, resolver.now
        sketch = self._sketch
        self._weekdays = sketch.get("weekdays", WEEK) - sketch.get("excepted", frozenset())
        self._repeat = sketch.get("repeat") or Repeat("week" if "weekdays" in sketch else "day")
        if self._weekdays != WEEK and self._repeat == Repeat("day"):
            self._repeat = Repeat("week")
        if not self._weekdays or (self._weekdays != WEEK and self._repeat.unit in ("month", "year")):
            raise Unreadable("does not say which days.")
        if self._repeat.unit == "year" and "date" in sketch and sketch["date"].movable:
            raise Unreadable("falls on another date each year, which I cannot repeat.")

    def resolve(self, local: Callable[[date], date]) -> tuple[Stretch, str]:
        """`local` takes a time from the zone that the phrase names to the user's."""
        window = self._window()
        frequent = self._repeat.unit in ("minute", "hour")
        first, last = self._within_days(window) if frequent else self._by_days(window)
        if last and last < as_moment(first.start):
            raise Unreadable("ends before it starts.")
        parts = [self._pattern()]
        if self._repeat.interval > 1:
            parts.append(f"INTERVAL={self._repeat.interval}")
        once_each = not {"repeat", "habit", "until", "length", "date"} & self._sketch.keys()
        if count := self._sketch.get("count", len(self._weekdays) * once_each):
            if last:
                raise Unreadable("has two ends.")
            parts.append(f"COUNT={count}")
        if last:
            parts.append(f"UNTIL={local(last):%Y%m%dT%H%M%S}")
        return first, ";".join(parts)

    def _pattern(self) -> str:
        on = self._repeat.on
        if self._weekdays != WEEK or ("weekdays" in self._sketch and self._repeat.unit == "week"):
            on = "BYDAY=" + ",".join(DAY_CODES[day] for day in sorted(self._weekdays))
        return ";".join(filter(None, (f"FREQ={FREQUENCIES[self._repeat.unit]}", on)))

    def _window(self) -> Stretch:
        """The day on which the series may start, and the day by which it ends."""
        today = self._now.date()
        if not (days := self._sketch.get("date")):
            return Stretch(today)
        # "Weekly on Friday at 5" may start today.
        days = replace(days, skips_today=days.skips_today and "time" not in self._sketch)
        start, end, _ = replace(self._resolver, sketch={"date": days}).stretch()
        if end and start <= today <= end and not self._resolver.asked:
            start = today
        return Stretch(start, None if self._sketch.get("starting") else end)

    def _last_moment(self, window: Stretch, first: date, length: Length | None) -> datetime | None:
        ends = [window.end, self._resolver.last_day(first), length and length.after(day_of(first)) - ONE_DAY]
        return min((at(end, DAY - 1) for end in ends if end), default=None)

    def _occurrence(self, day: date, length: Length | None = None) -> Stretch:
        slots = {slot: value for slot, value in self._sketch.items() if slot in _ONE_OCCURRENCE}
        sketch = cast(Sketch, slots | ({"length": length} if length else {}))
        # Two candidates, so that "every day at 8" does not become 8 PM merely because 8 AM has gone today.
        sketch["date"] = Days(lambda _: [single(day)] * 2)
        return replace(self._resolver, sketch=sketch).stretch()

    def _by_days(self, window: Stretch) -> tuple[Stretch, datetime | None]:
        """A length in hours is that of each occurrence; one in days is that of the series."""
        length = self._sketch.get("length")
        each, whole = (length, None) if length and length.seconds else (None, length)
        if {"from_now", "rolling"} & self._sketch.keys():
            start = moved(self._now, self._sketch.get("from_now", Length()), self._resolver.zone)
            if "rolling" in self._sketch or "BY" in self._pattern():
                raise Unreadable("does not say when to start.")
            first = Stretch(start, each and each.after(start))
            return first, self._last_moment(window, start, whole)
        pattern = self._pattern()
        for moment in islice(rrulestr(pattern, dtstart=as_moment(window.start)), 3):
            first = self._occurrence(moment.date(), each)
            timed = isinstance(first.start, datetime)
            if not timed or self._resolver.asked or (first.usual or first.start) > self._now:
                break
            if "BY" not in pattern and "date" not in self._sketch:
                first = self._occurrence(moment.date() + ONE_DAY, each)
                break
        if day_of(first.start) != moment.date() and "BY" in pattern:
            self._move_days((day_of(first.start) - moment.date()).days)
        return first, self._last_moment(window, first.start, whole)

    def _move_days(self, days: int) -> None:
        """Midnight on Fridays is the start of Saturdays."""
        if self._repeat.on:
            raise Unreadable("is a pattern that I cannot repeat.")
        self._weekdays = frozenset((day + days) % 7 for day in self._weekdays)

    def _within_days(self, window: Stretch) -> tuple[Stretch, datetime | None]:
        """A range of times bounds the series: "every hour from 9 to 5"."""
        step = Length.of(self._repeat.interval, self._repeat.unit)
        sketch, zone = self._sketch, self._resolver.zone
        length = sketch.get("length") or sketch.get("rolling")
        slots = {s: v for s, v in sketch.items() if s in (*_ONE_OCCURRENCE, "from_now")}
        if "date" in sketch:
            slots["date"] = Days(lambda _: [Period(window.start, window.start)])
        start, end, _ = replace(self._resolver, sketch=cast(Sketch, slots)).stretch() if slots else window
        if end and self._weekdays != WEEK:
            raise Unreadable("is a pattern that I cannot repeat.")
        origin = as_moment(start)
        if origin <= self._now and not {"time", "from_now"} & sketch.keys():
            origin, start = self._now, moved(self._now, step, zone)
        start = as_moment(start)
        while start.weekday() not in self._weekdays:
            start += timedelta(seconds=step.total if step.total % (7 * DAY) else DAY)
        if "date" in sketch and not sketch.get("starting") and "until" not in sketch and not length:
            window = Stretch(window.start, window.end or window.start)
        ends = [
            end,
            length and moved(origin, length, zone),
            None if end else self._last_moment(window, start, None),
        ]
        return Stretch(start), min((as_moment(last) for last in ends if last), default=None)
