"""Splits a calendar into entries, and joins them again. An entry is all that shares a UID."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256

from agents.calendar.events import Part
from agents.calendar.ical import zones
from agents.calendar.ical.reading import pattern, read_parts, sequence
from agents.calendar.ical.syntax import Component, decode, encode
from dispatcher.sdk import Problem

SPARE_SECONDS = 5.0
SECONDS_EACH = 0.005
"""Of processor time: a hundred times what an event takes, unless its rule is followed for years."""
_TZID = re.compile(";TZID=", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    uid: str
    ics: str
    digest: str
    parts: list[Part]

    @classmethod
    def of(cls, calendar: Component) -> "Entry":
        """Raises ValueError if the event cannot be read."""
        try:
            parts = read_parts(calendar)
        except (OverflowError, TypeError) as error:
            raise ValueError("one of its dates is out of range") from error
        return cls(calendar.of_kind("VEVENT")[0].text("UID"), calendar.dump(), _digest(calendar), parts)


@dataclass
class Contents:
    whole: bool
    entries: list[Entry] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """A line for each event that was left out. They quote the file."""
    faulty_uids: set[str] = field(default_factory=set)


def _digest(component: Component) -> str:
    # Feeds stamp every event with the time of the download.
    lines = (line for line in component.unfolded() if not line.startswith("DTSTAMP"))
    return sha256("\n".join(lines).encode()).hexdigest()[:32]


def _zones_used(events: Iterable[Component]) -> set[str]:
    names = ("DTSTART", "DTEND", "RECURRENCE-ID", "EXDATE", "RDATE")
    lines = (line for event in events for name in names for line in event.lines.get(name, ()))
    return {decode(line).parameters.get("TZID", "") for line in lines if _TZID.search(line)} - {""}


def _lenient_text(event: Component, name: str) -> str:
    try:
        return event.text(name)
    except ValueError:
        return ""


def _group(calendar: Component) -> dict[str, list[Component]]:
    groups: dict[str, list[Component]] = defaultdict(list)
    mains: dict[str, Component] = {}
    for event in sorted(calendar.of_kind("VEVENT"), key=lambda e: -sequence(e)):
        uid = _lenient_text(event, "UID")
        if "RECURRENCE-ID" not in event.lines:
            rival = mains.get(uid)
            if rival and sequence(rival) > sequence(event):
                continue
            # Some programs give no UID, and some give the same one to every event.
            if not uid or (rival and _digest(rival) != _digest(event)):
                uid = _digest(event)
                event.set(encode("UID", uid))
            if mains.setdefault(uid, event) is not event:
                continue
        groups[uid].append(event)
    return groups


def split(calendar: Component, progress: Callable[[int, int], None] | None = None) -> Contents:
    defined = {_lenient_text(zone, "TZID"): zone for zone in calendar.of_kind("VTIMEZONE")}
    contents, groups = Contents(calendar.closed), _group(calendar)
    allowed = time.thread_time() + SPARE_SECONDS
    for done, (uid, events) in enumerate(groups.items()):
        if time.thread_time() > (allowed := allowed + SECONDS_EACH * len(events)):
            raise Problem("That calendar's repeat rules take too long to work out.")
        if progress and done % 250 == 0:
            progress(done, len(groups))
        try:
            # A well-known zone's definition can dwarf the event, so `join` makes it again.
            unusual = (tzid for tzid in sorted(_zones_used(events)) if not zones.standard_name(tzid))
            needed = [defined[tzid] for tzid in unusual if tzid in defined]
            contents.entries.append(Entry.of(Component("VCALENDAR", children=[*needed, *events])))
        except ValueError as error:
            name = _lenient_text(events[0], "SUMMARY") or _lenient_text(events[0], "DESCRIPTION") or uid
            contents.faults.append(f"“{' '.join(name.split())[:80]}”: {str(error)[:200]}.")
            contents.faulty_uids.add(uid)
    return contents


def join(calendars: Iterable[Component]) -> Component:
    """One calendar, complete enough for any other program."""
    events: list[Component] = []
    defined: dict[str, Component] = {}
    for calendar in calendars:
        renamed = {}
        for zone in calendar.of_kind("VTIMEZONE"):
            tzid = zone.text("TZID")
            if defined.setdefault(tzid, zone) != zone:
                renamed[tzid] = f"{tzid} {_digest(zone)[:6]}"
                zone.set(encode("TZID", renamed[tzid], text=True))
                defined[renamed[tzid]] = zone
        events += (_with_zones_renamed(event, renamed) for event in calendar.of_kind("VEVENT"))
    for tzid in sorted(_zones_used(events) - defined.keys()):
        defined[tzid] = zones.definition(tzid)
    joined = Component("VCALENDAR", children=[*defined.values(), *events])
    joined.add("VERSION:2.0")
    joined.add("PRODID:-//Rote//Calendar//EN")
    return joined


def _with_zones_renamed(event: Component, renamed: dict[str, str]) -> Component:
    for name, lines in event.lines.items() if renamed else ():
        for index, line in enumerate(lines):
            if _TZID.search(line):
                parameters, value = decode(line)
                if tzid := renamed.get(parameters.get("TZID", "")):
                    lines[index] = encode(name, value, {**parameters, "TZID": tzid})
    return event


def revision(calendar: Component) -> int:
    return max(map(sequence, calendar.of_kind("VEVENT")))


def updated(stored: Component, incoming: Component) -> Component:
    """After an import: a newer series replaces the stored one, and single occurrences join it."""
    if pattern(incoming):
        return incoming if revision(incoming) >= revision(stored) else stored
    stored.children += [child for child in incoming.children if child not in stored.children]
    return stored
