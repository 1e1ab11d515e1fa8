"""Changes to an entry's iCalendar text. A `slot` names one occurrence, and None all of them."""

import re
from collections.abc import Sequence
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from email.utils import parseaddr
from uuid import uuid4

from agents.calendar.ical import reading, zones
from agents.calendar.ical.reading import Stamp
from agents.calendar.ical.recurrence import WEEKDAYS, Rule, join_rule, split_rule
from agents.calendar.ical.syntax import Component, encode
from dispatcher.sdk import Problem, fold

_ADDRESS = re.compile(r"[^\s@<>,;:\"]+@[^\s@<>,;:\"]+")
_REPEATS = ("RRULE", "RDATE", "EXDATE")


def local_stamp(wall: datetime, now: datetime, all_day: bool) -> Stamp:
    if all_day:
        return Stamp(wall, all_day=True)
    zone = zones.name_of(now.tzinfo)
    if zone == zones.UTC_ZONE:
        return Stamp(zones.convert(wall, now.tzinfo or UTC, UTC), zone)
    return Stamp(wall, zone, tzid=zone)


def create(title: str, start: Stamp, length: timedelta, rule: str | None, location: str | None) -> Component:
    event = Component("VEVENT")
    event.add(encode("UID", str(uuid4())))
    event.add(encode("SUMMARY", title, text=True))
    _set_time(event, start, length)
    if rule:
        _set_rule(event, rule, start)
    if location:
        event.add(encode("LOCATION", location, text=True))
    return Component("VCALENDAR", children=[event])


def mark_changed(calendar: Component, before: Sequence[Component], now: datetime) -> None:
    """Tell other programs which events are newer than their copies."""
    for event in calendar.of_kind("VEVENT"):
        if event not in before:
            event.set(f"SEQUENCE:{reading.sequence(event) + bool(before)}")
            for name in ("DTSTAMP", "LAST-MODIFIED"):
                event.set(f"{name}:{now.astimezone(UTC):%Y%m%dT%H%M%SZ}")


def rename(calendar: Component, slot: datetime | None, title: str) -> None:
    for event in _targets(calendar, slot):
        event.set(encode("SUMMARY", title, text=True))


def invite(calendar: Component, slot: datetime | None, people: Sequence[str], organizer: str) -> None:
    for event in _targets(calendar, slot):
        for person in people:
            name, address = parseaddr(person)
            present = {*reading.people(event), *(found.value[7:] for found in event.all("ATTENDEE"))}
            if not _ADDRESS.fullmatch(address):
                name, address = person, ""
            if fold(address or name) in map(fold, present):
                continue
            if address:
                event.add(encode("ATTENDEE", f"mailto:{address}", {"CN": name or address, "RSVP": "TRUE"}))
            else:
                # Apple's form for someone with no address, which servers know not to write to.
                event.add(encode("ATTENDEE", "invalid:nomail", {"CN": name, "SCHEDULE-AGENT": "NONE"}))
    events = calendar.of_kind("VEVENT")
    if organizer and reading.addresses(calendar) and not any("ORGANIZER" in e.lines for e in events):
        for event in events:
            event.add(encode("ORGANIZER", f"mailto:{organizer}"))


def remove_occurrence(calendar: Component, slot: datetime) -> None:
    calendar.children = [c for c in calendar.children if reading.slot_of(calendar, c) != slot]
    if main := reading.pattern(calendar):
        main.add(reading.stamp(calendar, main, "DTSTART").at(slot).line("EXDATE"))


def move_one(calendar: Component, slot: datetime | None, start: Stamp, length: timedelta) -> None:
    for event in _targets(calendar, slot):
        _set_time(event, start, length)


def repeat_anew(calendar: Component, start: Stamp, length: timedelta, rule: str) -> None:
    """Replace the pattern. Its exceptions go with it."""
    main = reading.pattern(calendar) or calendar.of_kind("VEVENT")[0]
    calendar.children = [*calendar.of_kind("VTIMEZONE"), main]
    main.drop("RECURRENCE-ID", *_REPEATS)
    _set_time(main, start, length)
    _set_rule(main, rule, start)


def move_series(calendar: Component, slot: datetime, to: Stamp, length: timedelta) -> None:
    """Move every occurrence as the one in `slot` moves, taking the exceptions along."""
    main = reading.pattern(calendar)
    if not main:
        raise Problem("I have only single occurrences of that series. Move them one at a time.")
    old = reading.stamp(calendar, main, "DTSTART")
    # The series keeps its own zone, so it goes on following its organiser's daylight saving.
    new = to if old.all_day or to.all_day else old.at(to.seen_from(old))
    text = main.text("RRULE")
    rule = _shifted_rule(split_rule(text), slot, new.wall)

    def shifted(wall: datetime) -> Stamp:
        return new.at(wall + (new.wall - slot))

    for event in calendar.of_kind("VEVENT"):
        if own := reading.slot_of(calendar, event):
            if own == slot or reading.stamp(calendar, event, "DTSTART").seen_from(old) == own:
                _set_time(event, shifted(own), length)
            event.set(shifted(own).line("RECURRENCE-ID"))
    for name in ("EXDATE", "RDATE"):
        days = reading.stamps(calendar, main, name)
        main.drop(name)
        for day in days:
            main.add(shifted(day.seen_from(old)).line(name))
    if "UNTIL" in rule:
        end = reading.last_start(text, old)
        last = max(Rule.parse(text, old.wall).between(end - timedelta(days=366), end), default=end)
        rule["UNTIL"] = _until(shifted(last))
    if rule:
        main.set(f"RRULE:{join_rule(rule)}")
    _set_time(main, shifted(old.wall), length)


def _shifted_rule(rule: dict[str, str], old: datetime, new: datetime) -> dict[str, str]:
    """The rule whose every start is as far from this one's as `new` is from `old`."""
    days, frequency = (new.date() - old.date()).days, rule.get("FREQ")
    picks = {name for name in rule if name.startswith("BY")}
    if days and frequency == "WEEKLY" and picks <= {"BYDAY"} and "," not in rule.get("BYDAY", ""):
        return rule | {"BYDAY": WEEKDAYS[new.weekday()]}
    if days and frequency in ("MONTHLY", "YEARLY"):
        # Months differ in length, so only a move within one keeps the same distance every time.
        within = new.month == old.month and abs(days) < 28 and max(new.day, old.day) <= 28
        plain = picks <= {"BYMONTHDAY", "BYMONTH"} and rule.get("BYMONTHDAY", str(old.day)) == str(old.day)
        if within and plain:
            return rule | {"BYMONTHDAY": str(new.day)}
    elif not picks & {"BYHOUR", "BYMINUTE"} and not (days and picks):
        return rule
    raise Problem("Tell me how it should repeat from now on, as in “move it to every Friday at 3”.")


def _targets(calendar: Component, slot: datetime | None) -> list[Component]:
    """The events to change. An occurrence that still follows the pattern is given one of its own."""
    events = calendar.of_kind("VEVENT")
    if slot is None:
        return events
    own, main = [e for e in events if reading.slot_of(calendar, e) == slot], reading.pattern(calendar)
    if own or not main:
        return own
    event, start = deepcopy(main), reading.stamp(calendar, main, "DTSTART").at(slot)
    event.drop(*_REPEATS)
    event.add(start.line("RECURRENCE-ID"))
    _set_time(event, start, reading.length_of(calendar, main))
    calendar.children.append(event)
    return [event]


def _set_time(event: Component, start: Stamp, length: timedelta) -> None:
    event.set(start.line("DTSTART"))
    event.drop("DURATION", "DTEND")
    end = start.after(length)
    if end.wall.fold:
        # A wall time can't name the second pass through the hour that autumn repeats.
        event.add(f"DURATION:PT{length.total_seconds():.0f}S")
    elif length:
        event.add(end.line("DTEND"))


def _set_rule(event: Component, text: str, start: Stamp) -> None:
    rule = split_rule(text.removeprefix("RRULE:"))
    if "UNTIL" in rule:
        rule["UNTIL"] = _until(start.at(datetime.fromisoformat(rule["UNTIL"])))
    event.set(f"RRULE:{join_rule(rule)}")


def _until(end: Stamp) -> str:
    """UNTIL must be in UTC when the start has a zone."""
    utc = Stamp(end.wall, zones.UTC_ZONE)
    return utc.at(end.seen_from(utc)).value if end.zone else end.value
