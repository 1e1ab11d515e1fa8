"""The time, here or in a named place."""

import re
from collections import defaultdict
from datetime import datetime
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from sqlalchemy import Connection

from agents.clock.actions import GetTime
from agents.clock.store import agent
from dispatcher.sdk import Context, Effect, Outcome, Problem, Result, Row, describe_time, fold

# Places that people ask about and that give their name to no zone or country.
_ALSO_IN = {
    "America/New_York": "eastern, est, edt, east coast, nyc, new york city, boston, washington dc, dc, "
    "miami, atlanta, philadelphia, orlando, florida, massachusetts, new jersey, virginia, ohio, pennsylvania",
    "America/Chicago": "central, cst, cdt, dallas, houston, austin, texas, new orleans, nashville",
    "America/Denver": "mountain, mst, mdt, colorado, utah, salt lake city",
    "America/Los_Angeles": "pacific, pst, pdt, west coast, la, california, san francisco, san diego, "
    "seattle, portland, oregon, las vegas, nevada",
    "America/Toronto": "ottawa, quebec",
    "America/Sao_Paulo": "rio, rio de janeiro, brasilia",
    "Europe/London": "uk, england, scotland, wales, britain, great britain, manchester, edinburgh",
    "Europe/Berlin": "munich, frankfurt, hamburg",
    "Europe/Madrid": "barcelona",
    "Europe/Rome": "milan, venice, florence",
    "Europe/Zurich": "geneva",
    "Europe/Istanbul": "turkey, ankara",
    "Africa/Johannesburg": "cape town",
    "Asia/Dubai": "uae, abu dhabi",
    "Asia/Jerusalem": "tel aviv",
    "Asia/Kolkata": "delhi, new delhi, mumbai, bangalore, bengaluru, chennai, hyderabad",
    "Asia/Shanghai": "china, beijing, shenzhen",
    "Asia/Seoul": "korea",
    "Asia/Tokyo": "osaka, kyoto",
    "Asia/Ho_Chi_Minh": "hanoi",
    "Pacific/Auckland": "wellington",
}
_COUNTRY_NAMES = {"usa": "US", "us": "US", "america": "US"}


@cache
def _zones_by_place() -> dict[str, list[str]]:
    from babel import Locale
    from babel.core import get_global

    known, zones = available_timezones(), defaultdict(list)
    for zone in sorted(known):
        if not zone.startswith("Etc/"):
            zones[fold(zone.rpartition("/")[2])].append(zone)
    countries = {fold(name): code for code, name in Locale("en").territories.items()} | _COUNTRY_NAMES
    for country, code in countries.items():
        if inside := [zone for zone in get_global("territory_zones").get(code, ()) if zone in known]:
            zones[country] = inside
    return dict(zones) | {place: [zone] for zone, places in _ALSO_IN.items() for place in places.split(", ")}


def _find(place: str) -> tuple[str, list[str]]:
    """The name that matched, and its zones. In "Paris, France" the two must agree."""
    zones = _zones_by_place()
    name = re.sub(r"^(?:in )?(?:the )?| (?:standard )?time(?: zone)?$", "", fold(place))
    words = name.split()
    if name in zones:
        return place, zones[name]
    for cut in range(1, len(words)):
        inner, outer = (zones.get(" ".join(part), []) for part in (words[:cut], words[cut:]))
        if shared := [zone for zone in inner if zone in outer]:
            return place, shared
    if near := get_close_matches(name, zones, n=1, cutoff=0.9):
        return near[0].title(), zones[near[0]]
    raise Problem(f"I don't know the time zone of “{place}”. Try its country, or a large city nearby.")


def _told(moment: datetime) -> str:
    return f"{describe_time(moment)} on {moment:%A} {moment.day} {moment:%B %Y}"


@agent.local(Effect.READS)
def get_time(action: GetTime, ctx: Context, db: Connection) -> Outcome:
    if not action.place or fold(action.place) == "here":
        text = f"It is {_told(ctx.now)}."
        return Outcome("Tell the time", Result(text=text, brief=text))
    name, zones = _find(action.place)
    times = ((zone, ctx.now.astimezone(ZoneInfo(zone))) for zone in zones)
    cities: dict[datetime, list[str]] = defaultdict(list)
    for zone, moment in times:
        cities[moment.replace(tzinfo=None)].append(zone.rpartition("/")[2].replace("_", " "))
    card = f"Tell the time in {name}"
    if len(cities) == 1:
        told = _told(next(iter(cities)))
        return Outcome(card, Result(text=f"In {name} it is {told}.", brief=f"It is {told} there."))
    rows = [Row(title=_told(moment), detail=", ".join(cities[moment])) for moment in sorted(cities)]
    return Outcome(card, Result(text=f"There are {len(rows)} time zones in {name}.", rows=rows))
