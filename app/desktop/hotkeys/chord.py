"""A key with its modifiers, and what each desktop has to do with one."""

import string
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from dispatcher.sdk import Problem

FUNCTION_KEYS = tuple(f"F{number}" for number in range(1, 13))
_KEYS = {"Space", *string.ascii_uppercase, *string.digits, *FUNCTION_KEYS}
_MODIFIERS = {"Ctrl", "Alt", "Shift", "Meta"}


@dataclass(frozen=True)
class Chord:
    modifiers: tuple[str, ...]
    """As Qt names them: on macOS, Ctrl is ⌘ and Meta is Control."""
    key: str

    @classmethod
    def parse(cls, text: str) -> "Chord":
        *modifiers, key = text.split("+")
        if key not in _KEYS or not _MODIFIERS.issuperset(modifiers):
            raise Problem("A hotkey ends in a letter, a digit, Space, or F1 to F12.")
        if key not in FUNCTION_KEYS and {"Shift"}.issuperset(modifiers):
            raise Problem("That key is needed for typing. Hold another with it, such as Ctrl or Alt.")
        return cls(tuple(dict.fromkeys(modifiers)), key)

    @property
    def keysym(self) -> str:
        """The key's name in X11 and XKB."""
        return self.key if self.key in FUNCTION_KEYS else self.key.lower()

    def mask(self, **bits: int) -> int:
        return sum(bits[modifier] for modifier in self.modifiers)


TAKEN = "Another program already has that key."

Pressed = Callable[[str], None]
"""Takes an activation token, which only Wayland has."""
Grab = Callable[[Chord, Pressed], AbstractAsyncContextManager[AsyncIterator[str] | None]]
"""Holds a key, or raises `Problem`. Where the desktop chooses, gives each name that the key gets."""
