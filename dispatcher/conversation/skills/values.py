"""What crosses between a planner and the actions. Text goes out only as handles, and comes back whole."""

import re
from datetime import date, datetime, timedelta
from typing import Any

from pydantic import JsonValue

from dispatcher.sdk import Problem, Result

MAX_THINGS = 50
MAX_CHARACTERS = 20_000

_SPAN = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d) to (\d{4}-\d\d-\d\dT\d\d:\d\d)")
_HANDLE = re.compile(r"<(?:text|thing) \d+>")


def spans(brief: str) -> list[tuple[datetime, datetime]]:
    return [
        (datetime.fromisoformat(start), datetime.fromisoformat(end)) for start, end in _SPAN.findall(brief)
    ]


def time_words(start: datetime, length: timedelta | None = None) -> str:
    """With am or pm, so that no leaning can move it."""
    words = f"{start:%Y-%m-%d} {start.hour % 12 or 12}:{start:%M} {'am' if start.hour < 12 else 'pm'}"
    return f"{words} for {length.total_seconds() / 60:.0f} minutes" if length else words


class Handles:
    """Numbered in the order that they are made, so that a replay gives the same ones."""

    def __init__(self) -> None:
        self._real: dict[str, str] = {}
        self.revealed: list[str] = []
        """The outside text that `reveal` has put in."""

    def hide(self, text: str, kind: str = "text") -> str:
        self._real[handle := f"<{kind} {len(self._real) + 1}>"] = text
        return handle

    def result(self, result: Result, brief: str) -> dict[str, Any]:
        things = [
            {"kind": thing.kind, "handle": self.hide(thing.handle, "thing"), "label": self.hide(thing.label)}
            for thing in result.things[:MAX_THINGS]
        ]
        return {"text": self.hide(result.plain()), "brief": brief, "times": spans(brief), "things": things}

    def reveal(self, text: str) -> str:
        """In one pass, so that outside text that looks like a handle is left as it is."""
        size = len(text) + sum(len(self._real.get(handle, "")) for handle in _HANDLE.findall(text))
        if size > 10 * MAX_CHARACTERS:
            raise Problem(f"I stopped the script: it made a text of over {10 * MAX_CHARACTERS:,} characters.")

        def real(found: re.Match[str]) -> str:
            if found[0].startswith("<text") and found[0] in self._real:
                self.revealed.append(self._real[found[0]])
            return self._real.get(found[0], found[0])

        return _HANDLE.sub(real, text)

    def words(self, value: object) -> JsonValue:
        """A script's argument, as a request would have said it."""
        match value:
            case str():
                return self.reveal(value)
            case None | int() | float():
                return value
            case datetime():
                return time_words(value)
            case (datetime() as start, datetime() as end) if start < end:
                return time_words(start, end - start)
            case date():
                return value.isoformat()
            case timedelta():
                return f"{value.total_seconds():.0f} seconds"
            case list() | tuple():
                return [self.words(item) for item in value]
            case dict():
                return {str(key): self.words(item) for key, item in value.items()}
        raise Problem(f"I stopped the script: an action can't take a {type(value).__name__}.")
