"""Turns what a phrase says into times, given the present."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dispatcher.sdk.times.amounts import DAY, Length
from dispatcher.sdk.times.days import ONE_DAY, Days, Period, Unreadable, single
from dispatcher.sdk.times.describe import day_of
from dispatcher.sdk.times.hours import HOUR, Clock
from dispatcher.sdk.times.phrases import Sketch
from dispatcher.sdk.times.values import Leaning, in_zone

_ANY_DAY = Days(lambda today: [single(today + timedelta(days=n)) for n in (-1, 0, 1, 2)])
_LONG_AGO = date(1970, 1, 2)


class Stretch(NamedTuple):
    start: date
    end: date | None = None
    usual: datetime | None = None
    """Set when the stretch only bounds a vague time."""


def at(day: date, seconds: float) -> datetime:
    return datetime.combine(day, time()) + timedelta(seconds=seconds)


def as_moment(moment: date) -> datetime:
    return moment if isinstance(moment, datetime) else at(moment, 0)


def moved(moment: date, length: Length, zone: tzinfo | None) -> date:
    """Days go by the calendar, but hours are real hours, even when the clocks change."""
    moment = length._replace(seconds=0).after(moment)
    if not length.seconds:
        return moment
    instant = in_zone(moment, zone).astimezone(UTC) + timedelta(seconds=length.seconds)
    return instant.astimezone(zone).replace(tzinfo=None)


@dataclass(frozen=True)
class Resolver:
    sketch: Sketch
    now: datetime
    """Naive, in `zone`."""
    zone: tzinfo | None
    leaning: Leaning

    @classmethod
    def of(cls, sketch: Sketch, now: datetime, leaning: Leaning) -> "Resolver":
        zone = ZoneInfo(sketch["zone"]) if "zone" in sketch else now.tzinfo
        local = now.astimezone(zone).replace(tzinfo=None, microsecond=0)
        return cls(sketch, local, zone, Leaning.PAST if sketch.get("side") == "since" else leaning)

    @property
    def asked(self) -> bool:
        return self.leaning in (Leaning.ASKED, Leaning.PAST)

    @property
    def timed(self) -> bool:
        return not {"time", "end_time", "part", "from_now", "rolling"}.isdisjoint(self.sketch)

    def stretch(self) -> Stretch:
        sketch = self.sketch
        if "rolling" in sketch:
            edge = moved(self.now, sketch["rolling"], self.zone)
            return Stretch(min(self.now, edge), max(self.now, edge))
        if sketch.keys() <= {"length", "shift"}:
            return self._from_now()
        if "from_now" in sketch:
            found = self._shifted(Stretch(moved(self.now, sketch["from_now"], self.zone)))
        elif {"date", "time", "part"}.isdisjoint(sketch):
            found = Stretch(self.now if "end_time" in sketch else self.now.date())
        else:
            found = self._choose()
        return self._sided(self._ended(found))

    def _from_now(self) -> Stretch:
        """A bare length counts from now: "an alarm for 35 minutes"."""
        start: date = self.now
        lengths = [self.sketch.get("length", Length()), self.sketch.get("shift", Length())]
        for length in lengths:
            start = moved(start, length, self.zone)
        return Stretch(start if any(length.seconds for length in lengths) else day_of(start))

    def _choose(self) -> Stretch:
        days = self.sketch.get("date", _ANY_DAY)
        periods = days.near(self.now.date())
        if days.skips_today and days.extent == "range":
            periods = [period for period in periods if self.asked or period.first >= self.now.date()]
        elif days.skips_today and "time" not in self.sketch:
            periods = [period for period in periods if period.first != self.now.date()]
        if not periods:
            raise Unreadable("is not a date that exists.")
        if self.timed and days.extent != "day":
            raise Unreadable("covers several days. Which one do you mean?")
        # "Today at 8" is 8 PM once 8 AM has gone, but "Friday at 8" is 8 AM, or else next week's.
        options = [option for period in periods for option in self.on(period, len(periods) == 1)]
        if self.leaning is Leaning.PAST:
            fitting = (option for option in reversed(options) if as_moment(option.start) <= self.now)
            return self._shifted(next(fitting, options[0]))
        fitting = (o for o in options if self._still_to_come(o) and self._still_to_come(self._shifted(o)))
        return self._shifted(next(fitting, options[-1] if len(periods) > 1 else options[0]))

    def _still_to_come(self, option: Stretch) -> bool:
        if not isinstance(option.start, datetime):
            return (option.end or option.start) >= self.now.date()
        if self.asked and isinstance(end := self._ended(option).end, datetime):
            return end > self.now
        return (option.usual or option.start) > self.now

    def on(self, period: Period, only: bool = False) -> Iterator[Stretch]:
        """What the phrase could mean on these days, in order."""
        day, part = period.first, self.sketch.get("part")
        if clock := self.sketch.get("time"):
            either = "date" not in self.sketch or (only and day == self.now.date())
            yield from (Stretch(at(day, seconds)) for seconds in self.hours(clock, either))
        elif part:
            yield Stretch(at(day, part.start * HOUR), at(day, part.end * HOUR), at(day, part.usual * HOUR))
        elif "end_time" in self.sketch and "until" not in self.sketch:
            yield Stretch(max(at(day, 0), self.now) if day == self.now.date() else at(day, 0))
        else:
            yield Stretch(day, period.last if period.last > day else None)

    def hours(self, clock: Clock, either: bool) -> list[int]:
        """The times of day, in seconds, that a clock reading stands for. `either` allows AM and PM both."""
        readings, end = clock.readings(), self.sketch.get("end_time")
        if part := self.sketch.get("part"):
            # The small hours belong to the night before.
            readings += [seconds + DAY for seconds in readings if part.end == 24 and seconds < 5 * HOUR]
            best = min(readings, key=lambda seconds: abs(seconds - (part.start + part.end) / 2 * HOUR))
            if (part.end <= 12 and 13 * HOUR < best < DAY) or (part.start >= 12 and best < 11 * HOUR):
                raise Unreadable("names two different times of day.")
            return [best]
        if clock.fixed:
            return readings
        if end and end.fixed and "until" not in self.sketch:
            return [min(readings, key=lambda seconds: (end.readings()[0] - seconds - 1) % DAY)]
        if self.leaning is Leaning.FUTURE and either:
            return readings
        earliest = (4 if self.leaning is Leaning.FUTURE else 7) * HOUR
        waking = [seconds for seconds in readings if seconds >= earliest]
        return waking if either else waking[:1]

    def _shifted(self, option: Stretch) -> Stretch:
        if not (shift := self.sketch.get("shift")):
            return option
        if shift.seconds and (option.usual or not isinstance(option.start, datetime)):
            raise Unreadable("needs a time to count from.")
        start, end, usual = option
        if not isinstance(start, datetime):
            return Stretch(shift.after(start if shift.total < 0 else end or start))
        return Stretch(moved(start, shift, self.zone), end and shift.after(end), usual and shift.after(usual))

    def last_day(self, start: date) -> date | None:
        """The day that "until ..." names, counting from the start."""
        if not (until := self.sketch.get("until")):
            return None
        first = day_of(start)
        periods = until.near(self.now.date())
        period = next((p for p in periods if p.last >= first + ONE_DAY * until.skips_today), None)
        if period is None:
            raise Unreadable("ends before it starts." if periods else "is not a date that exists.")
        whole = self.sketch.get("inclusive") or period.first == period.last or period.first <= first
        return period.last if whole else period.first - ONE_DAY

    def _ended(self, found: Stretch) -> Stretch:
        start, length, last = found.start, self.sketch.get("length"), self.last_day(found.start)
        if length and last:
            raise Unreadable("has two ends.")
        if clock := self.sketch.get("end_time"):
            start = as_moment(start)
            return Stretch(start, self._end_at(clock, start, last))
        if length and not length.seconds and not isinstance(start, datetime):
            return Stretch(start, max(start, length.after(start) - ONE_DAY))
        if length:
            if not isinstance(start := found.usual or start, datetime):
                raise Unreadable("needs a time to start at.")
            return Stretch(start, moved(start, length, self.zone))
        if last:
            return Stretch(start, at(last, DAY) if isinstance(start, datetime) else last)
        return found

    def _end_at(self, clock: Clock, start: datetime, last: date | None) -> datetime:
        if last:
            plain = replace(self, sketch={}, leaning=Leaning.DAYTIME)
            end = at(last, plain.hours(clock, either=False)[0])
            if end <= start:
                raise Unreadable("ends before it starts.")
            return end
        if "time" not in self.sketch and start.time() == time():
            return at(start, replace(self, sketch={}).hours(clock, either=False)[0])
        ends = (at(start, seconds + days * DAY) for days in (0, 1) for seconds in clock.readings())
        return min(end for end in ends if end > start)

    def _sided(self, found: Stretch) -> Stretch:
        """In a question, "before 3" is all the time up to then. Elsewhere it is the deadline itself."""
        side, (start, end, _) = self.sketch.get("side"), found
        today = self.now.date()
        if side is None:
            return found
        if isinstance(start, datetime):
            if side == "since":
                return Stretch(start, max(start, self.now))
            if side == "after":
                start = end if isinstance(end, datetime) else start
                return Stretch(start, at(start, DAY), start) if self.asked else Stretch(start)
            return (
                Stretch(at(start - timedelta(seconds=1), 0), start, start) if self.asked else Stretch(start)
            )
        if side == "since":
            return Stretch(start, max(start, today))
        if side == "after":
            first = (end or start) + ONE_DAY
            return Stretch(first, Length(months=12).after(max(first, today)) if self.asked else None)
        last = start - ONE_DAY * (side == "before")
        first = today if today <= last and self.leaning is Leaning.ASKED else min(_LONG_AGO, last)
        return Stretch(first, last) if self.asked else Stretch(last)
