"""Reads what the lines of an event mean."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from itertools import islice

from agents.calendar.events import LATEST, Part
from agents.calendar.ical import zones
from agents.calendar.ical.recurrence import Rule, split_rule
from agents.calendar.ical.syntax import Component, Property, encode

MAX_COUNT = 100_000
MAX_ZONE_CHARACTERS = 50_000
_LIFETIME = timedelta(days=100 * 366)
_LONGEST_REPEATED = timedelta(days=366)
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Stamp:
    """A date or a time as a file gives it."""

    wall: datetime
    zone: str = ""
    all_day: bool = False
    tzid: str = ""

    def seen_from(self, other: "Stamp") -> datetime:
        """The same moment on the other's clock. A date takes the other's time of day."""
        if self.all_day or other.all_day:
            return datetime.combine(self.wall, other.wall.time())
        if self.zone and other.zone and self.zone != other.zone:
            return zones.convert(self.wall, zones.load(self.zone), zones.load(other.zone))
        return self.wall

    def at(self, wall: datetime) -> "Stamp":
        return replace(self, wall=wall)

    def after(self, length: timedelta) -> "Stamp":
        if not self.zone:
            return self.at(self.wall + length)
        zone = zones.load(self.zone)
        return self.at(zones.convert(zones.convert(self.wall, zone, UTC) + length, UTC, zone))

    @property
    def value(self) -> str:
        digits = self.wall.isoformat(timespec="seconds").replace("-", "").replace(":", "")
        return digits[:8] if self.all_day else digits + ("Z" if self.zone and not self.tzid else "")

    def line(self, name: str) -> str:
        parameters = {"VALUE": "DATE"} if self.all_day else {"TZID": self.tzid} if self.tzid else {}
        return encode(name, self.value, parameters)


def stamps(calendar: Component, event: Component, name: str) -> list[Stamp]:
    return [_stamp(calendar, found, text) for found in event.all(name) for text in found.value.split(",")]


def stamp(calendar: Component, event: Component, name: str) -> Stamp:
    if name not in event.lines:
        raise ValueError(f"it has no {name}")
    return stamps(calendar, event, name)[0]


def _stamp(calendar: Component, found: Property, text: str) -> Stamp:
    text = text.partition("/")[0].strip().upper()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"“{text[:30]}” is not a date" if text else "one of its dates is empty") from None
    moment = min(moment.replace(tzinfo=None), LATEST).replace(tzinfo=moment.tzinfo)
    if moment.year < 1000:
        raise ValueError(f"it is in the year {moment.year}")
    if len(text) <= len("2027-03-10") or found.parameters.get("VALUE", "").upper() == "DATE":
        return Stamp(datetime.combine(moment, time()), all_day=True)
    if moment.tzinfo:
        return Stamp(moment.astimezone(UTC).replace(tzinfo=None), zones.UTC_ZONE)
    tzid = found.parameters.get("TZID", "")
    return Stamp(moment, tzid and _zone(calendar, tzid), tzid=tzid)


def _zone(calendar: Component, tzid: str) -> str:
    if name := zones.standard_name(tzid):
        return name
    for defined in calendar.of_kind("VTIMEZONE"):
        if defined.text("TZID") == tzid:
            # Every event that uses it keeps a copy.
            if len(text := defined.dump()) > MAX_ZONE_CHARACTERS:
                raise ValueError(f"its time zone is over the limit of {MAX_ZONE_CHARACTERS:,} characters")
            zones.load(text)
            return text
    raise ValueError(f"its time zone, “{tzid[:60]}”, is unknown")


def pattern(calendar: Component) -> Component | None:
    """The event itself, as opposed to its changed occurrences. An invitation to one of those has none."""
    return next((e for e in calendar.children if e.kind == "VEVENT" and "RECURRENCE-ID" not in e.lines), None)


def slot_of(calendar: Component, event: Component) -> datetime | None:
    return _slot(calendar, event, pattern(calendar))


def _slot(calendar: Component, event: Component, main: Component | None) -> datetime | None:
    if "RECURRENCE-ID" not in event.lines:
        return None
    slot = stamp(calendar, event, "RECURRENCE-ID")
    return slot.seen_from(stamp(calendar, main, "DTSTART")) if main else slot.wall


def sequence(event: Component) -> int:
    number = event.lines.get("SEQUENCE", [""])[0].rpartition(":")[2].strip()
    return int(number[:18]) if number.isdecimal() else 0


def addresses(calendar: Component) -> list[str]:
    """Everyone whom a server could write to about this event."""
    values = (found.value for event in calendar.of_kind("VEVENT") for found in event.all("ATTENDEE"))
    return list(dict.fromkeys(value[7:] for value in values if value.lower().startswith("mailto:")))


def people(event: Component) -> tuple[str, ...]:
    return tuple(p.parameters.get("CN") or p.value.rpartition(":")[2] for p in event.all("ATTENDEE"))


def length_of(calendar: Component, event: Component) -> timedelta:
    from icalendar import vDuration

    start, length = stamp(calendar, event, "DTSTART"), timedelta()
    if "DTEND" in event.lines:
        end, utc = stamp(calendar, event, "DTEND"), Stamp(start.wall, zones.UTC_ZONE)
        length = end.seen_from(start) - start.wall
        if start.zone and end.zone:
            length = end.seen_from(utc) - start.seen_from(utc)
    elif duration := event.text("DURATION"):
        length = min(vDuration.from_ical(duration), LATEST - start.wall)
    if length < timedelta():
        raise ValueError("it ends before it starts")
    return max(timedelta(days=length.days), _DAY) if start.all_day else length


def last_start(text: str, start: Stamp) -> datetime:
    """Where a rule ends. Counting is done here, once, so that no query has to."""
    rule, ends = Rule.parse(text, start.wall), split_rule(text)
    until, horizon = LATEST, max(start.wall, datetime(2000, 1, 1)) + _LIFETIME
    if given := ends.get("UNTIL"):
        end = _stamp(Component(""), Property({}, given), given)
        until = datetime.combine(end.wall, time.max) if end.all_day else end.seen_from(start)
    count = int(ends.get("COUNT", 0))
    if count > MAX_COUNT:
        raise ValueError(f"it repeats more than {MAX_COUNT:,} times")
    # The first start counts, whether the rule fits it or not.
    later = rule.between(start.wall + timedelta(seconds=1), min(until, horizon))
    if count > 0:
        return max(islice(later, count - 1), default=start.wall)
    return until if next(later, None) else start.wall


def read_parts(calendar: Component) -> list[Part]:
    """What the events with one UID add up to. Raises ValueError with the cause."""
    main = pattern(calendar)
    events = {_slot(calendar, e, main): e for e in sorted(calendar.of_kind("VEVENT"), key=sequence)}
    if not all(event.closed for event in events.values()):
        raise ValueError("it is cut off before its end")
    main = events.pop(None, None)
    parts: list[Part] = []
    excluded: set[datetime] = set()
    if main:
        if _is_cancelled(main):
            return []
        start = stamp(calendar, main, "DTSTART")
        excluded = {day.seen_from(start) for day in stamps(calendar, main, "EXDATE")}
        parts = _series(calendar, main, excluded | {slot for slot in events if slot})
    for slot, event in events.items():
        if "RANGE" in event.all("RECURRENCE-ID")[0].parameters:
            raise ValueError("it changes “this and future” occurrences in a form that I can't read")
        if not _is_cancelled(event) and slot not in excluded:
            part = _part(calendar, event)
            parts.append(replace(part, slot=slot, title=part.title or (main.text("SUMMARY") if main else "")))
    return parts


def _is_cancelled(event: Component) -> bool:
    return event.text("STATUS").upper() == "CANCELLED"


def _part(calendar: Component, event: Component) -> Part:
    start, shown_as = stamp(calendar, event, "DTSTART"), event.text("TRANSP").upper()
    return Part(
        title=event.text("SUMMARY") or event.text("DESCRIPTION").partition("\n")[0][:80],
        start=start.wall,
        length=length_of(calendar, event),
        zone=start.zone,
        all_day=start.all_day,
        location=event.text("LOCATION"),
        people=people(event),
        # Birthdays and holidays take a whole day without filling it.
        busy=shown_as == "OPAQUE" if shown_as else not start.all_day,
    )


def _series(calendar: Component, main: Component, skipped: set[datetime]) -> list[Part]:
    part, start = _part(calendar, main), stamp(calendar, main, "DTSTART")
    rules = {found.value for found in main.all("RRULE") if found.value}
    if len(rules) > 1 or "EXRULE" in main.lines:
        raise ValueError("it has several repeat rules")
    if rules and part.length > _LONGEST_REPEATED:
        raise ValueError("it repeats, and each time lasts over a year")
    extra: dict[datetime, timedelta] = {}
    for found in main.all("RDATE"):
        for text in filter(None, found.value.split(",")):
            extra[_stamp(calendar, found, text).seen_from(start)] = _period_length(text) or part.length
    if not rules and not extra:
        return [] if start.wall in skipped else [part]
    parts = []
    for rule in rules:
        omitted = tuple(sorted(skipped | extra.keys()))
        parts.append(replace(part, rule=rule, until=last_start(rule, start), skipped=omitted))
    if not rules:
        extra.setdefault(start.wall, part.length)
    added = sorted(extra.keys() - skipped)
    return parts + [replace(part, start=wall, slot=wall, length=extra[wall]) for wall in added]


def _period_length(text: str) -> timedelta | None:
    from icalendar import vPeriod

    if "/" not in text:
        return None
    start, end = vPeriod.from_ical(text)
    length: timedelta = end if isinstance(end, timedelta) else end - start
    return min(length, _LIFETIME)
