"""Other programs' windows, as each system's window manager offers them."""

import importlib
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, cast

from dispatcher.sdk import Problem, Untrusted, one_line

Verb = Literal["close", "focus", "maximize", "minimize", "restore", "left", "right"]

SETTLE_SECONDS = 2.0


@dataclass(frozen=True)
class Window:
    key: str
    title: Untrusted
    programs: tuple[Untrusted, ...]
    """What it says that its program is called."""
    minimized: bool

    @property
    def label(self) -> str:
        """For showing only."""
        names = (one_line(name.reveal())[:100] for name in (self.title, *self.programs))
        return next(filter(None, names), "Untitled")


class Manager(Protocol):
    """All of it blocks."""

    def windows(self) -> list[Window]:
        """The front one first, without Rote's own."""

    def act(self, key: str, verb: Verb) -> bool:
        """Whether the window obeyed."""


class Area(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def half(self, side: Verb) -> "Area":
        middle = (self.left + self.right) // 2
        return self._replace(right=middle) if side == "left" else self._replace(left=middle)


def manager() -> Manager:
    """Blocks, to import its library."""
    if sys.platform in ("win32", "darwin"):
        return cast(Manager, importlib.import_module("agents.desktop.windows.portable"))
    if os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland":
        raise Problem(
            "Wayland does not let one program see or move another's windows. Log in to an X11 session for "
            "that. Starting programs, opening files and the volume work here."
        )
    return cast(Manager, importlib.import_module("agents.desktop.windows.x11"))


def settles(condition: Callable[[], object]) -> bool:
    """A window manager acts in its own time, or not at all."""
    deadline = time.monotonic() + SETTLE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
