"""Where places are. The Navigator has no search for them, and Rote asks no geocoder."""

import re
from functools import cache
from importlib.resources import files
from statistics import median

from dispatcher.sdk import Problem, fold

View = tuple[float, float, int]
"""Latitude, longitude and the map's zoom."""

# Rough centres, model-written, of what the time zone database lacks or would misplace.
_REGIONS: dict[str, View] = {
    "africa": (2, 20, 4),
    "antarctica": (-75, 30, 4),
    "asia": (40, 95, 4),
    "australia": (-25, 134, 4),
    "europe": (50, 12, 4),
    "north america": (45, -100, 4),
    "south america": (-18, -60, 4),
    "china": (35, 104, 4),
    "india": (22, 79, 5),
    "united states|usa|us|america": (39, -98, 4),
    "united kingdom|uk|britain|great britain": (54, -3, 6),
    "england": (52.6, -1.5, 6),
    "scotland": (56.8, -4.2, 6),
    "wales": (52.3, -3.7, 7),
    "siberia": (62, 100, 4),
    "patagonia": (-45, -69, 5),
    "sahara": (23, 10, 5),
    "gobi|gobi desert": (43, 105, 6),
    "karoo": (-32, 23, 6),
    "alaska": (64, -152, 5),
    "alberta": (54, -114, 5),
    "california": (37, -119.5, 6),
    "colorado": (39, -105.5, 6),
    "montana": (47, -109.5, 6),
    "texas": (31, -99, 6),
    "utah": (39.3, -111.7, 6),
    "wyoming": (43, -107.5, 6),
    "burgess shale": (51.4, -116.5, 9),
    "hell creek": (47.6, -106.9, 8),
    "solnhofen": (48.9, 11, 9),
}
_DEGREES = r"([-+]?\d{1,3}(?:\.\d+)?)\s*°?\s*"
_COORDINATES = re.compile(rf"{_DEGREES}([ns])?[\s,]+{_DEGREES}([ew])?", re.IGNORECASE)


def locate(place: str) -> View:
    if given := _COORDINATES.fullmatch(place.strip().lower()):
        latitude = float(given[1]) * (-1 if given[2] == "s" else 1)
        longitude = float(given[3]) * (-1 if given[4] == "w" else 1)
        if abs(latitude) > 90 or abs(longitude) > 180:
            raise Problem("A latitude is at most 90 degrees, and a longitude 180.")
        return latitude, longitude, 7
    if view := _places().get(fold(place).removeprefix("the ")):
        return view
    raise Problem(f"I don't know where {place} is. Name a country, or give coordinates such as 47.6, -106.9.")


@cache
def _places() -> dict[str, View]:
    cities: dict[str, View] = {}
    by_country: dict[str, list[View]] = {}
    for country, point, zone, *_ in _table("zone.tab"):
        latitude, longitude = re.findall(r"[-+]\d+", point)
        view = cities[fold(zone.rpartition("/")[2])] = (_degrees(latitude, 2), _degrees(longitude, 3), 8)
        by_country.setdefault(country, []).append(view)
    countries: dict[str, View] = {
        fold(name): (median(view[0] for view in views), median(view[1] for view in views), 5)
        for code, name in _table("iso3166.tab")
        if (views := by_country.get(code))
    }
    return cities | countries | {name: view for names, view in _REGIONS.items() for name in names.split("|")}


def _table(name: str) -> list[list[str]]:
    lines = (files("tzdata") / "zoneinfo" / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def _degrees(text: str, digits: int) -> float:
    """From a sign, degrees and minutes, as in -0740."""
    size = int(text[1 : digits + 1]) + int(text[digits + 1 : digits + 3]) / 60
    return -size if text[0] == "-" else size
