"""iCalendar text as a tree of lines.

Lines stay as written and are decoded on demand, so what Rote doesn't understand goes back to a server
unchanged, and one broken event doesn't stop the rest of a file.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from dispatcher.sdk import Problem

MAX_COMPONENTS = 200_000
_FOLD = re.compile(r"\n[ \t]")
_NEWLINE = re.compile(r"[\r\n]+")
_NAME = re.compile(r"[^;:]*")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_MARKER = re.compile(r"(BEGIN|END):\s*(V[A-Z]+(?=\W|$)|[\w-]+)", re.IGNORECASE)
_TOP_LEVEL = ("VEVENT", "VTIMEZONE", "VTODO", "VJOURNAL")
_MAX_DEPTH = 8


class Property(NamedTuple):
    parameters: Mapping[str, str]
    value: str


@lru_cache(maxsize=256)
def decode(line: str) -> Property:
    from icalendar.parser import Contentline

    _, parameters, value = Contentline(line).parts()
    # An unquoted comma in a name makes a list of it.
    joined = {key: ",".join(v) if isinstance(v, list) else v for key, v in parameters.items()}
    return Property(joined, value.strip())


def encode(name: str, value: str, parameters: Mapping[str, str] | None = None, *, text: bool = False) -> str:
    """A line. Free `text` is escaped, so that it cannot start a line of its own."""
    from icalendar import vText
    from icalendar.parser import Parameters

    given = Parameters(parameters or {}).to_ical().decode()
    value = vText(value).to_ical().decode() if text else value
    return _CONTROL.sub("", f"{name}{';' if given else ''}{given}:{value}")


@dataclass
class Component:
    kind: str
    lines: dict[str, list[str]] = field(default_factory=dict)
    """By property name."""
    children: list["Component"] = field(default_factory=list)
    closed: bool = True

    def all(self, name: str) -> list[Property]:
        return [decode(line) for line in self.lines.get(name, ())]

    def get(self, name: str) -> Property | None:
        return decode(self.lines[name][0]) if name in self.lines else None

    def text(self, name: str) -> str:
        found = self.get(name)
        return found.value if found else ""

    def add(self, line: str) -> None:
        self.lines.setdefault(_name_of(line), []).append(line)

    def set(self, line: str) -> None:
        self.lines[_name_of(line)] = [line]

    def drop(self, *names: str) -> None:
        for name in names:
            self.lines.pop(name, None)

    def of_kind(self, kind: str) -> list["Component"]:
        return [child for child in self.children if child.kind == kind]

    def unfolded(self) -> Iterator[str]:
        yield f"BEGIN:{self.kind}"
        for lines in self.lines.values():
            yield from lines
        for child in self.children:
            yield from child.unfolded()
        yield f"END:{self.kind}"

    def dump(self) -> str:
        """The form that is stored."""
        return "\n".join(self.unfolded())

    def to_bytes(self) -> bytes:
        """The form that other programs get."""
        from icalendar.parser import Contentline

        return b"".join(Contentline(line).to_ical() + b"\r\n" for line in self.unfolded())


def _name_of(line: str) -> str:
    return (_NAME.match(line) or [""])[0].strip().upper()


def parse(text: str) -> Component:
    """All the calendars in a text, as one. Raises ValueError if there is none."""
    calendar = Component("VCALENDAR", closed=False)
    stack, begun, components = [calendar], False, 0
    for line in _FOLD.sub("", _NEWLINE.sub("\n", text)).split("\n"):
        line = line.lstrip("\ufeff \t")
        marker = _MARKER.match(line)
        if not marker:
            if begun and ":" in line:
                stack[-1].add(line)
            continue
        opens, kind = marker[1].upper() == "BEGIN", marker[2].upper()
        if kind.startswith("VCALENDAR"):
            begun, calendar.closed = True, not opens
            del stack[1:]
        elif opens:
            if (components := components + 1) > MAX_COMPONENTS:
                raise Problem(f"That calendar is over the limit of {MAX_COMPONENTS:,} events and alarms.")
            del stack[1 if kind in _TOP_LEVEL else _MAX_DEPTH :]
            stack[-1].children.append(child := Component(kind, closed=False))
            stack.append(child)
        elif kind in (kinds := [component.kind for component in stack]):
            stack[kinds.index(kind)].closed = True
            del stack[kinds.index(kind) :]
    if not begun:
        raise ValueError("it has no BEGIN:VCALENDAR line")
    return calendar
