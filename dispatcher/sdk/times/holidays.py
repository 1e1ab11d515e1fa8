"""The grammar of named days. Where countries differ, the locale's country decides."""

from datetime import date, timedelta

from dateutil.easter import EASTER_ORTHODOX, easter

from dispatcher.sdk.times.chart import always, rule
from dispatcher.sdk.times.days import Days, Period, Unreadable, annual, country, yearly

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
    "memorial day": (0, 5, 25),
    "columbus day": (0, 10, 8),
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
_ORTHODOX = "BG BY CY GE GR MD ME MK RO RS RU UA"


def _on_or_after(weekday: int, month: int, day: int) -> Days:
    def in_year(year: int) -> date:
        earliest = date(year, month, day)
        return earliest + timedelta(days=(weekday - earliest.weekday()) % 7)

    return Days(yearly(in_year).near, movable=True)


def _from_easter(offset: int) -> Days:
    def in_year(year: int) -> date:
        sunday = easter(year, EASTER_ORTHODOX) if country() in _ORTHODOX else easter(year)
        return sunday + timedelta(days=offset)

    return Days(yearly(in_year).near, movable=True)


def _by_country(dates: dict[str, Days]) -> Days:
    """The keys are lists of countries; "*" is any other, for a day that they know from abroad."""

    def near(today: date) -> list[Period]:
        for countries, found in dates.items():
            if countries == "*" or country() in countries.split():
                return found.near(today)
        raise Unreadable("is on a day that I don't know for your country. Give the date.")

    return Days(near, movable=any(found.movable for found in dates.values()))


_NATIONAL = {
    "mother|mothers day": {
        "US AT AU BR CA CH DE DK FI IN IT JP NL NZ PH SG ZA": _on_or_after(6, 5, 8),
        "GB IE": _from_easter(-21),
    },
    "father|fathers day": {
        "US CA FR GB IE IN JP MX NL PH SG ZA": _on_or_after(6, 6, 15),
        "AU NZ": _on_or_after(6, 9, 1),
        "DE": _from_easter(39),
    },
    "labor|labour day": {"US CA": _on_or_after(0, 9, 1), "NZ": _on_or_after(0, 10, 22)},
    "thanksgiving day?": {"CA": _on_or_after(0, 10, 8), "*": _on_or_after(3, 11, 22)},
    "independence day": {"US": annual(7, 4), "IN": annual(8, 15)},
}

for _pattern, _date in _FIXED.items():
    rule("ANNUAL", _pattern, always(annual(*_date)))
for _pattern, _earliest in _BY_WEEKDAY.items():
    rule("ANNUAL", _pattern, always(_on_or_after(*_earliest)))
for _pattern, _offset in _FROM_EASTER.items():
    rule("ANNUAL", _pattern, always(_from_easter(_offset)))
for _pattern, _dates in _NATIONAL.items():
    rule("ANNUAL", _pattern, always(_by_country(_dates)))
