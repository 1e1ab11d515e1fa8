"""A time zone is kept as text: an IANA name, a file's own VTIMEZONE, or "" for wherever the user is."""

from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from agents.calendar.ical.recurrence import Rule, split_rule
from agents.calendar.ical.syntax import Component, parse

UTC_ZONE = "UTC"


@lru_cache(maxsize=256)
def standard_name(tzid: str) -> str | None:
    """The IANA name for "Europe/Paris", "Romance Standard Time" or "/mozilla.org/20050126_1/Europe/Paris"."""
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    if tzid in (UTC_ZONE, "Etc/UTC"):
        return UTC_ZONE
    pieces = WINDOWS_TO_OLSON.get(tzid, tzid).split("/")
    for start in range(len(pieces) if tzid.startswith("/") else 1):
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo("/".join(pieces[start:])).key
    return None


def name_of(zone: tzinfo | None) -> str:
    """The zone for the user's new events."""
    return standard_name(getattr(zone, "key", None) or "") or UTC_ZONE


def convert(wall: datetime, source: tzinfo, target: tzinfo) -> datetime:
    return wall.replace(tzinfo=source).astimezone(target).replace(tzinfo=None)


@lru_cache(maxsize=256)
def load(zone: str) -> tzinfo:
    if zone.startswith("BEGIN:"):
        return DefinedZone(parse(f"BEGIN:VCALENDAR\n{zone}").children[0])
    return ZoneInfo(zone)


@cache
def definition(tzid: str) -> Component:
    """The VTIMEZONE that other programs need for a zone that Rote knows by name."""
    from icalendar import Timezone

    made = Timezone.from_tzinfo(load(standard_name(tzid) or UTC_ZONE), tzid)
    return parse(f"BEGIN:VCALENDAR\n{made.to_ical().decode()}").children[0]


class DefinedZone(tzinfo):
    """A zone with a made-up name, as Exchange writes them.

    icalendar keeps one definition of each name for the whole process, though two files may both say
    "Customized Time Zone" and mean different places.
    """

    def __init__(self, component: Component) -> None:
        self._observances = component.children
        self._years: dict[int, list[tuple[datetime, timedelta]]] = {}
        if not self._changes(2000):
            raise ValueError("its time zone has no offsets")

    def _changes(self, year: int) -> list[tuple[datetime, timedelta]]:
        """When the clocks change and to what offset, for all that matters in this year."""
        if year not in self._years:
            self._years[year] = sorted(c for part in self._observances for c in _onsets(part, year))
        return self._years[year]

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        if moment is None:
            return None
        wall, changes = moment.replace(tzinfo=None), self._changes(moment.year)
        return next((offset for onset, offset in reversed(changes) if onset <= wall), changes[0][1])

    def fromutc(self, moment: datetime) -> datetime:
        guess = moment + (self.utcoffset(moment) or timedelta())
        return moment + (self.utcoffset(guess) or timedelta())

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> None:
        return None


def _onsets(observance: Component, year: int) -> list[tuple[datetime, timedelta]]:
    from icalendar import vUTCOffset

    def wall(text: str) -> datetime:
        return datetime.fromisoformat(text).replace(tzinfo=None)

    start = wall(observance.text("DTSTART"))
    onsets = [start, *(wall(day) for found in observance.all("RDATE") for day in found.value.split(","))]
    if text := observance.text("RRULE"):
        until = wall(split_rule(text).get("UNTIL", "99990101")) + timedelta(days=1)
        last = min(datetime(year + 1, 1, 1), until)
        onsets += Rule.parse(text, start).between(last - timedelta(days=2 * 366), last)
    offset = vUTCOffset.from_ical(observance.text("TZOFFSETTO"))
    return [(onset, offset) for onset in onsets]
