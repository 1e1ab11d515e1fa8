"""Splits text into tokens, and says what each could be."""

import re
from functools import lru_cache
from typing import NamedTuple

from dispatcher.sdk.times.describe import DAY_NAMES, MONTH_NAMES

_TOKEN = re.compile(
    r"""\d{4}-\d\d-\d\dt[\d:.]{5,15}[+-]\d\d:?\d\d  # Kept whole, or its offset would read as a range.
    |(?P<UTC_OFFSET>(?:utc|gmt)[+-]\d\d?(?![\d:]))
    |(?P<FULL_DATE>\d{1,4}(?P<mark>[/.-])\d\d?(?P=mark)\d{1,4}(?![\d:]))
    |(?P<SLASHED>\d\d?/\d{1,4}(?!\d))
    |(?P<COLON>\d\d?:\d\d(?::\d\d)?(?!\d))
    |(?P<H_CLOCK>\d\d?h\d\d\b)
    |(?P<suffix>(?<=\d)(?:a(?!\.?\ ?m\b)|h)\b|(?<=\d)t(?=\d\d:))
    |(?P<ORDINAL>\d{1,3}(?:st|nd|rd|th)\b)
    |(?P<DECADE>(?:19|20)?\d0['’]?s\b)
    |(?P<DECIMAL>\d{0,9}(?<![a-z])\.\d{1,9}(?!\d))
    |(?P<DIGITS>\d{1,3}(?:,\d{3}){1,3}(?!\d)|\d{1,12}(?!\d))
    |(?P<meridiem>[ap](?:\.\ ?m\b\.?|\ ?m\b))
    |[^\W\d_]+(?:['’][^\W\d_]+)?|\d+|[^\s,.]""",
    re.IGNORECASE | re.VERBOSE,
)

_SPELLINGS = {
    "tomorrow": "tmrw tmr tmw tmrow tomoz tomoro tomorow tommorow 2morrow tomorrows",
    "today": "tday todays toady",
    "tonight": "tonite tonights",
    "yesterday": "yday",
    "night": "nite",
    "morning": "morn mornin",
    "afternoon": "arvo aft",
    "monday": "mon",
    "tuesday": "tue tues",
    "wednesday": "wed weds wensday",
    "thursday": "thu thur thurs",
    "friday": "fri firday",
    "saturday": "sat",
    "sunday": "sun",
    "september": "sep sept",
    "second": "s sec secs seconds",
    "minute": "m min mins mn minutes",
    "hour": "h hr hrs hours",
    "day": "d days",
    "week": "wk wks weeks",
    "fortnight": "fortnights",
    "month": "mo mos months",
    "quarter": "qtr qtrs quarters",
    "year": "yr yrs years",
    "weekend": "wkend wknd",
    "fall": "autumn",
    "christmas": "xmas",
    "noon": "midday noontime",
    "midnight": "midnite",
    "dinner": "supper",
    "until": "till til untill",
    "through": "thru",
    "every": "each",
    "next": "nxt following",
    "coming": "upcoming",
    "last": "previous final",
    "this": "current",
    "start": "beginning",
    "starting": "starts commencing",
    "middle": "mid",
    "more": "extra additional",
    "about": "around approximately approx roughly ~",
    "exactly": "sharp precisely",
    "closest": "nearest",
    "a": "an",
    "at": "@",
    "and": "& +",
    "-": "– —",
    "oh": "o ou",
    "percent": "%",
    "'": "’",
    "saint": "st",
} | {month.lower(): month[:3].lower() for month in MONTH_NAMES if month != "September"}
_STANDARD = {spelling: word for word, spellings in _SPELLINGS.items() for spelling in spellings.split()}

_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_RANKS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_UNITS = "second minute hour day week fortnight month quarter year"
_CLASSES: dict[str, dict[str, object]] = {
    "SMALL": {word: n for n, word in enumerate(_COUNTING.split())},
    "TENS": {word: n * 10 for n, word in enumerate(_TENS.split(), 2)} | {"fourty": 40},
    "RANK": {word: n for n, word in enumerate(_RANKS.split(), 1)} | {"thirtieth": 30},
    "UNIT": {unit: unit for unit in _UNITS.split()},
    "WEEKDAY": {day.lower(): n for n, day in enumerate(DAY_NAMES)},
    "WEEKDAYS": {f"{day.lower()}s": n for n, day in enumerate(DAY_NAMES)},
    "MONTH": {month.lower(): n for n, month in enumerate(MONTH_NAMES, 1)},
}
_TIMELY = {"WEEKDAY", "WEEKDAYS", "MONTH", "COLON", "H_CLOCK", "FULL_DATE"}
# Also names or everyday words: alone, they do not show that a time is meant.
_AMBIGUOUS = {"sat", "sun", "jan", "mar", "march", "april", "may", "june", "august"}

# Long enough that one slip of the finger makes no other common word.
_OFTEN_MISTYPED = (
    "tomorrow tonight yesterday afternoon midnight minutes tuesday wednesday thursday saturday "
    "january february september october november december"
)


def _with_a_letter_less(word: str) -> list[str]:
    return [word, *(word[:n] + word[n + 1 :] for n in range(1, len(word)))]


_NEAR = {near: word for word in _OFTEN_MISTYPED.split() for near in _with_a_letter_less(word)}


class Sense(NamedTuple):
    label: str
    value: object = None
    sure: bool = False


class Token(NamedTuple):
    senses: tuple[Sense, ...]
    """The first is the word in its standard spelling."""
    start: int
    end: int

    @property
    def word(self) -> str:
        return self.senses[0].label


def tokenize(text: str) -> list[Token]:
    return [Token(_senses(found[0], found.lastgroup), *found.span()) for found in _TOKEN.finditer(text)]


@lru_cache(maxsize=4096)
def _senses(typed: str, shape: str | None) -> tuple[Sense, ...]:
    typed = typed.lower()
    if shape == "meridiem":
        return (Sense(f"{typed[0]}m"),)
    if shape == "suffix":  # The "a" of "9a" is no article, and the "h" of "15h" may be the time of day.
        return Sense(f"{typed}_suffix"), *(_senses("hour", None) if typed == "h" else ())
    if shape:
        return Sense(typed), Sense(shape, typed, shape in _TIMELY)
    word = _standard(typed)
    classes = (label for label, members in _CLASSES.items() if word in members)
    senses = (Sense(c, _CLASSES[c][word], c in _TIMELY and typed not in _AMBIGUOUS) for c in classes)
    return Sense(word), *senses


def _standard(typed: str) -> str:
    if typed[0].isalpha():
        typed = re.sub("['’]s$|['’]", "", typed)
        if len(typed) > 6:
            typed = typed.removesuffix("ish")
    known = typed in _STANDARD or any(typed in members for members in _CLASSES.values())
    if not known and 6 <= len(typed) <= 10 and typed != "afternoons":
        typed = next((_NEAR[near] for near in _with_a_letter_less(typed) if near in _NEAR), typed)
    return _STANDARD.get(typed, typed)
