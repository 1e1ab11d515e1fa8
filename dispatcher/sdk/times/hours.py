"""The grammar of times of day, parts of the day and time zones."""

from typing import NamedTuple

from dispatcher.sdk.times.amounts import Length
from dispatcher.sdk.times.chart import TO, always, rule

HOUR = 3600
NOON = 12 * HOUR


class Clock(NamedTuple):
    seconds: int
    """Since the start of the day, whose end is "midnight". If not `fixed`, it may be 12 hours later."""
    fixed: bool = True
    nudge: int = 0
    """The "ten to" of "ten to five", kept apart so that "ten to twelve pm" is before noon."""

    def readings(self) -> list[int]:
        return [self.seconds + self.nudge + half for half in ((0,) if self.fixed else (0, NOON))]


class Part(NamedTuple):
    """A part of the day, in hours."""

    start: float
    end: float
    usual: float

    def early(self) -> "Part":
        return Part(self.start, self.start + 4, max(self.start, self.usual - 2))

    def late(self) -> "Part":
        return Part(self.end - 3, self.end, self.end - 2)


NIGHT = Part(18, 24, 20)
PARTS = {
    "morning": Part(5, 12, 9),
    "afternoon": Part(12, 18, 15),
    "evening": Part(17, 24, 18),
    "night": NIGHT,
}
_MEALS = {"breakfast": Part(7, 9, 8), "lunch": Part(12, 14, 12), "dinner": Part(18, 20, 18)}
_ZONES = {
    "UTC": "utc gmt z zulu",
    "America/New_York": "est edt et eastern",
    "America/Chicago": "cst cdt ct central chicago",
    "America/Denver": "mst mdt mt mountain denver",
    "America/Los_Angeles": "pst pdt pt pacific california",
    "America/Anchorage": "akst akdt alaska",
    "Pacific/Honolulu": "hst hawaii",
    "Europe/London": "bst uk london",
    "Europe/Paris": "cet cest paris berlin",
    "Europe/Athens": "eet eest",
    "Europe/Moscow": "msk moscow",
    "Asia/Kolkata": "ist india",
    "Asia/Singapore": "sgt singapore",
    "Asia/Shanghai": "hkt china beijing",
    "Asia/Tokyo": "jst japan tokyo",
    "Asia/Seoul": "kst korea",
    "Australia/Sydney": "aest aedt sydney",
    "Pacific/Auckland": "nzst nzdt auckland",
}


def _clock(hour: int, minute: int | None = 0, second: int = 0, padded: bool = False) -> Clock | None:
    """`padded` is the leading zero of the 24-hour clock: 07:30 is never in the evening."""
    seconds = hour * HOUR + (minute or 0) * 60 + second
    if (minute or 0) > 59 or second > 59 or seconds > 24 * HOUR:
        return None
    return Clock(seconds) if padded or not 1 <= hour <= 12 else Clock(seconds % NOON, fixed=False)


def _written(text: str) -> Clock | None:
    hour, minute, *second = map(int, text.split(":"))
    return _clock(hour, minute, sum(second), padded=text[0] == "0")


def _dotted(text: str) -> Clock | None:
    return _written(text.replace(".", ":")) if text[-3:-2] == "." and text[0] != "." else None


def _run_together(number: int | str) -> Clock | None:
    digits = str(number)
    return _written(f"{digits[:-2]}:{digits[-2:]}") if len(digits) in (3, 4) and digits.isdecimal() else None


def _in_half(clock: Clock, afternoon: bool) -> Clock | None:
    if clock.seconds >= NOON:
        return clock if afternoon == (clock.seconds < 2 * NOON) else None
    return clock._replace(seconds=clock.seconds + NOON * afternoon, fixed=True)


def _nudged(minutes: int, clock: Clock) -> Clock | None:
    on_the_hour = not clock.nudge and not clock.seconds % HOUR
    return clock._replace(nudge=minutes * 60) if on_the_hour and 0 < abs(minutes) < 60 else None


def _minutes(length: Length) -> int | None:
    return length.total // 60 if length.unit == "minute" else None


rule("MINUTE", "DIGITS", lambda digits: int(digits) if len(digits) == 2 else None)
rule("MINUTE", "SPELLED", lambda minute: minute if minute > 9 else None)
rule("MINUTE", "oh|zero SMALL", lambda minute: minute if minute < 10 else None, weak=True)

# DIAL: as read off a clock face, before any am or pm
rule("DIAL", "WHOLE", _clock, cost=1)
rule("DIAL", "WHOLE MINUTE", _clock, cost=1, weak=True)
rule("DIAL", "SPELLED MINUTE", lambda hour, minute: _clock(hour, minute) if hour <= 12 else None)
rule("DIAL", "COLON", _written)
rule("DIAL", "DECIMAL", _dotted)
rule("DIAL", "WHOLE oclock", _clock)
rule("DIAL", "COLON oclock", _written)
rule("DIAL", "WHOLE oh? clock", _clock)
rule("DIAL", "WHOLE oh ' clock", _clock)
rule("DIAL", "DIAL|COMPACT ish")
rule("COMPACT", "DIGITS", _run_together)
rule("COMPACT", "WHOLE", _run_together, cost=1)
rule("DIAL", "H_CLOCK", lambda text: _clock(int(text[:-3]), int(text[-2:]), padded=True))
rule(
    "DIAL", "DIGITS h_suffix", lambda text: _clock(int(text)) if text.isdecimal() and int(text) > 12 else None
)

rule("TIME", "DIAL")
rule("TIME", "COMPACT", cost=3)
rule("TIME", "DIGITS hour", lambda digits: _run_together(digits) if len(digits) == 4 else None)
rule("TIME", "DIAL|COMPACT in? the? am", lambda clock: _in_half(clock, afternoon=False))
rule("TIME", "DIAL|COMPACT in? the? pm", lambda clock: _in_half(clock, afternoon=True))
rule("TIME", "DIAL|COMPACT a_suffix", lambda clock: _in_half(clock, afternoon=False))
rule("TIME", "DIAL|COMPACT p", lambda clock: _in_half(clock, afternoon=True))
rule("TIME", "the|12|twelve|12:00? noon", always(Clock(NOON)))
rule("TIME", "middle day", always(Clock(NOON)))
rule("TIME", "the|12|twelve|12:00? midnight", always(Clock(2 * NOON)))
rule("TIME", "the? end of the? day|business", always(Clock(17 * HOUR)))
rule("TIME", "the? eod|cob", always(Clock(17 * HOUR)))
rule("TIME", "TIME ish|exactly|about")

rule("NUDGE", "a? quarter", always(15), weak=True)
rule("NUDGE", "SPAN", _minutes)
rule("TIME", "NUDGE|WHOLE past|after TIME", _nudged)
rule("TIME", "half past|after? TIME", lambda clock: _nudged(30, clock))
rule("TIME", "NUDGE to|until|before|of TIME", lambda minutes, clock: _nudged(-minutes, clock))
rule("TIME", "WHOLE before TIME", lambda minutes, clock: _nudged(-minutes, clock))
# "10 to 5" is a range; "ten to five" and "20 to 5" are times.
rule("TIME", "SPELLED to|until TIME", lambda n, clock: _nudged(-n, clock) if n in (5, 10) else None, cost=2)
rule(
    "TIME",
    "WHOLE to|until TIME",
    lambda n, clock: (
        _nudged(-n, clock) if n > 12 and (n > 23 or clock.seconds <= n * HOUR or n % 5 == 0) else None
    ),
    cost=2,
)

rule("HOURS", f"TIME {TO} TIME", lambda *pair: pair, cost=3, weak=True)
rule("HOURS", f"from|between TIME {TO} TIME", lambda *pair: pair, cost=-1)
rule("HOURS", "between TIME and TIME", lambda *pair: pair)
rule("HOURS", "after TIME but|and? before TIME", lambda *pair: pair)
rule("HOURS", "later than TIME but|and before TIME", lambda *pair: pair)

for _name, _part in PARTS.items():
    rule("PART", f"the? {_name}", always(_part), weak=True)
    rule("PARTS", f"{_name}s", always(_part))
for _name, _part in _MEALS.items():
    rule("MEAL", _name, always(_part), weak=True)
    rule("PART", f"{_name}time", always(_part))
rule("PART", "MEAL time")
rule("PART", "the? early in? PART", Part.early)
rule("PART", "the? early hour of PART", Part.early)
rule("PART", "first thing in? PART", Part.early)
rule("PART", "the? late in|at? PART", Part.late)
rule("PART", "after MEAL", lambda meal: Part(meal.usual + 1, meal.end + 3, meal.usual + 1))
rule("PART", "before MEAL", lambda meal: Part(meal.start - 2, meal.start, meal.start - 0.5))
rule("PART", "middle PART", lambda part: Part(part.usual, part.usual + 2, part.usual + 1))
rule("PART", "after work", always(Part(17, 21, 17.5)))
rule("PART", "after school", always(Part(15, 21, 15.5)))
rule("PART", "in the am", always(PARTS["morning"]))
rule("PART", "bedtime", always(Part(21, 24, 22)), weak=True)

for _zone, _names in _ZONES.items():
    rule("ZONE_NAME", _names.replace(" ", "|"), always(_zone), weak=True)
rule("ZONE_NAME", "new york", always("America/New_York"), weak=True)
# The database's signs are the other way round.
rule("ZONE", "UTC_OFFSET", lambda text: f"Etc/GMT{-int(text[3:]):+}" if abs(int(text[3:])) <= 12 else None)
rule("ZONE", "ZONE_NAME standard|daylight? time?", weak=True)
