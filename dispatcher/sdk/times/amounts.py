"""The grammar of numbers and of lengths of time."""

from datetime import date, timedelta
from typing import NamedTuple, TypeVar

from dateutil.relativedelta import relativedelta

from dispatcher.sdk.times.chart import always, rule

D = TypeVar("D", bound=date)

DAY = 86400
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY, "fortnight": 14 * DAY}
MONTHS = {"month": 1, "quarter": 3, "year": 12}


class Length(NamedTuple):
    """Months and days move along the calendar, and seconds along the clock, which daylight saving shifts."""

    months: int = 0
    days: int = 0
    seconds: int = 0
    unit: str = "second"
    """The smallest that was named."""

    @classmethod
    def of(cls, count: float, unit: str) -> "Length":
        if unit in MONTHS:
            months, rest = divmod(count * MONTHS[unit], 1)
            return cls(int(months), round(rest * 30), 0, unit)
        seconds = round(count * SECONDS[unit])
        return cls(0, *divmod(seconds, DAY), unit) if SECONDS[unit] >= DAY else cls(0, 0, seconds, unit)

    @property
    def total(self) -> int:
        """In seconds, with months of 30 days and years of 365."""
        years, months = divmod(self.months, 12)
        return (years * 365 + months * 30 + self.days) * DAY + self.seconds

    def back(self) -> "Length":
        return Length(-self.months, -self.days, -self.seconds, self.unit)

    def after(self, start: D) -> D:
        """By the wall clock. A month from 31 January is the last of February."""
        return start + relativedelta(months=self.months, days=self.days) + timedelta(seconds=self.seconds)


def _sum(large: Length, small: Length) -> Length | None:
    if small.total >= Length.of(1, large.unit).total:
        return None
    return Length(
        large.months + small.months, large.days + small.days, large.seconds + small.seconds, small.unit
    )


def _with_remainder(length: Length, count: int) -> Length | None:
    unit = {"hour": "minute", "minute": "second"}.get(length.unit)
    return _sum(length, Length.of(count, unit)) if unit else None


def _fraction(text: str) -> float | None:
    over, under = map(int, text.split("/"))
    return over / under if 0 < over < under <= 4 else None


def _scaled(count: int, scale: int, rest: int | None) -> int | None:
    return count * scale + (rest or 0) if 0 < count < scale and (rest or 0) < scale else None


def _stopwatch(text: str) -> Length | None:
    """1:30:00. With two parts it could be hours or minutes, so it is not read."""
    parts = [int(part) for part in text.split(":")]
    if len(parts) < 3 or max(parts[1:]) > 59:
        return None
    return Length(seconds=parts[0] * 3600 + parts[1] * 60 + parts[2])


rule("SPELLED", "SMALL|TENS")
rule("SPELLED", "TENS SMALL", lambda tens, ones: tens + ones if 0 < ones < 10 else None, weak=True)
rule("WHOLE", "SPELLED")
rule("WHOLE", "DIGITS", lambda digits: int(digits.replace(",", "")))
for _word, _scale in (("hundred", 100), ("thousand", 1000)):
    rule("WHOLE", f"a? {_word}", always(_scale), weak=True)
    rule("WHOLE", f"a? {_word} and? WHOLE", lambda rest, s=_scale: _scaled(1, s, rest), weak=True)
    rule("WHOLE", f"WHOLE {_word}", lambda count, s=_scale: _scaled(count, s, 0), weak=True)
    rule(
        "WHOLE", f"WHOLE {_word} and? WHOLE", lambda count, rest, s=_scale: _scaled(count, s, rest), weak=True
    )

rule("NTH", "RANK")
rule("NTH", "ORDINAL", lambda text: int(text[:-2]) or None)
rule("NTH", "TENS RANK", lambda tens, ones: tens + ones if ones < 10 else None, weak=True)

rule("FRACTION", "a|one? half", always(0.5), weak=True)
rule("FRACTION", "½", always(0.5), weak=True)
rule("FRACTION", "a|one? quarter", always(0.25), weak=True)
rule("FRACTION", "three|3 quarter", always(0.75), weak=True)
rule("FRACTION", "SLASHED", _fraction)

rule("NUMBER", "WHOLE")
rule("NUMBER", "DECIMAL", float)
rule("NUMBER", "WHOLE point SMALL", lambda whole, tenths: float(f"{whole}.{tenths}"), weak=True)
rule("NUMBER", "WHOLE and? FRACTION", lambda whole, fraction: whole + fraction, weak=True)
rule("NUMBER", "a? couple|pair of?", always(2), weak=True)
rule("NUMBER", "a? dozen", always(12), weak=True)
rule("QUANTITY", "by|to|at? NUMBER percent?", weak=True)
rule("QUANTITY", "-|minus|negative NUMBER percent?", lambda number: -number, weak=True)

rule("FEW", "a? few", always(3), weak=True)
rule("SPAN", "NUMBER|FEW more? UNIT", Length.of)
rule("SPAN", "a UNIT", lambda unit: Length.of(1, unit), weak=True)
rule("SPAN", "WHOLE '", lambda count: Length.of(count, "minute"), weak=True)
rule("SPAN", 'WHOLE "', lambda count: Length.of(count, "second"), weak=True)
rule("SPAN", "DECADE", lambda text: Length.of(int(text[:2]), "second") if len(text) == 3 else None)
rule("SPAN", "FRACTION of? a? UNIT", Length.of)
rule("SPAN", "SPAN and FRACTION", lambda span, part: _sum(span, Length.of(part, span.unit)))
rule("LENGTH", "about|another|exactly? SPAN long|more?", weak=True)
rule("LENGTH", "H_CLOCK", lambda text: _with_remainder(Length.of(int(text[:-3]), "hour"), int(text[-2:])))
rule("LENGTH", "another UNIT", lambda unit: Length.of(1, unit))
rule("LENGTH", "SPAN and? LENGTH", _sum)
rule("LENGTH", "SPAN WHOLE", _with_remainder, cost=12, weak=True)

rule("DURATION", "for|in|by|of|after? LENGTH", weak=True)
rule("DURATION", "LENGTH from now")
rule("DURATION", "for? UNIT", lambda unit: Length.of(1, unit) if unit == "hour" else None, weak=True)
rule("DURATION", "for? COLON", _stopwatch)
