"""The grammar of named days. Where countries differ, these are the dates of the United States."""

from dataclasses import replace
from datetime import date, timedelta

from dateutil.easter import easter

from dispatcher.sdk.times.chart import always, rule
from dispatcher.sdk.times.days import annual, yearly

_FIXED = {
    "new year day?": (1, 1),
    "epiphany": (1, 6),
    "groundhog day": (2, 2),
    "saint? valentine|valentines day": (2, 14),
    "valentines": (2, 14),
    "international? women|womens day": (3, 8),
    "saint patrick|patricks|paddy|paddys day": (3, 17),
    "april fool|fools day?": (4, 1),
    "earth day": (4, 22),
    "may day": (5, 1),
    "cinco de mayo": (5, 5),
    "juneteenth": (6, 19),
    "independence day": (7, 4),
    "halloween": (10, 31),
    "veteran|veterans|remembrance day": (11, 11),
    "christmas eve": (12, 24),
    "christmas day?": (12, 25),
    "boxing day": (12, 26),
    "new year eve": (12, 31),
    "nye": (12, 31),
}
# The first such weekday on or after a date: (weekday, month, day).
_BY_WEEKDAY = {
    "mlk jr? day": (0, 1, 15),
    "martin luther king jr? day": (0, 1, 15),
    "president|presidents day": (0, 2, 15),
    "mother|mothers day": (6, 5, 8),
    "memorial day": (0, 5, 25),
    "father|fathers day": (6, 6, 15),
    "labor|labour day": (0, 9, 1),
    "columbus day": (0, 10, 8),
    "thanksgiving day?": (3, 11, 22),
    "black friday": (4, 11, 23),
    "cyber monday": (0, 11, 26),
}
_FROM_EASTER = {
    "mardi gras": -47,
    "shrove|pancake tuesday|day": -47,
    "ash wednesday": -46,
    "palm sunday": -7,
    "maundy thursday": -3,
    "good friday": -2,
    "easter sunday|day?": 0,
    "easter monday": 1,
    "ascension day": 39,
    "pentecost": 49,
}


def _movable(pattern: str, weekday: int | None, month: int, day: int) -> None:
    def in_year(year: int) -> date:
        if weekday is None:
            return easter(year) + timedelta(days=day)
        earliest = date(year, month, day)
        return earliest + timedelta(days=(weekday - earliest.weekday()) % 7)

    rule("ANNUAL", pattern, always(replace(yearly(in_year), movable=True)))


for _pattern, _date in _FIXED.items():
    rule("ANNUAL", _pattern, always(annual(*_date)))
for _pattern, _earliest in _BY_WEEKDAY.items():
    _movable(_pattern, *_earliest)
for _pattern, _offset in _FROM_EASTER.items():
    _movable(_pattern, None, 0, _offset)
