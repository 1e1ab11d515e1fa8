"""The global hotkey. Each desktop has a module with a `grab`."""

import asyncio
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from app.desktop.hotkeys.chord import Chord, Grab
from app.widgets.controls import key_name
from app.widgets.tasks import Job, spawn
from dispatcher.sdk import Problem, Setting

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

# ⌘⌥Space, which the other default would be on macOS, belongs to the Finder.
KEYS = Setting("desktop.hotkey", str, "Alt+Space" if sys.platform == "darwin" else "Ctrl+Alt+Space")


class Hotkey(QObject):
    pressed = Signal(str)
    changed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.keys = ""
        """What the user chose."""
        self.bound = ""
        """The name of the key that works, if one does."""
        self.note = ""
        self._holding, self._turn = Job(parent), asyncio.Lock()

    def attach(self, dispatcher: "Dispatcher") -> None:
        self._database = dispatcher.database
        self._holding.start(self._hold(None))

    def choose(self, keys: str) -> None:
        """Empty for none. What cannot be a hotkey leaves the present one."""
        try:
            if keys:
                Chord.parse(keys)
        except Problem as problem:
            self._report(self.bound, problem.text)
            return
        spawn(self._database.write(lambda db: KEYS.set(db, keys)))
        self._holding.start(self._hold(keys))

    def release(self) -> None:
        self._holding.cancel()

    async def _hold(self, keys: str | None) -> None:
        async with self._turn:  # The last key is let go first.
            self.keys = await self._database.read(KEYS.get) if keys is None else keys
            self._report("")
            if not self.keys:
                return
            try:
                grab: Grab = (await asyncio.to_thread(import_module, f"{__name__}.{_desktop()}")).grab
                async with grab(Chord.parse(self.keys), self.pressed.emit) as names:
                    if names is None:
                        self._report(key_name(self.keys))
                        await asyncio.Future()
                    else:
                        async for name in names:
                            self._report(name, f"Your desktop decides the key, and has it as: {name}")
            except Problem as problem:
                self._report("", problem.text)

    def _report(self, bound: str, note: str = "") -> None:
        self.bound, self.note = bound, note
        self.changed.emit()


def _desktop() -> str:
    platform = QApplication.platformName()
    # Through XWayland, a grab would hear only keys that are typed into other X11 programs.
    if sys.platform == "linux" and (platform.startswith("wayland") or os.environ.get("WAYLAND_DISPLAY")):
        return "portal"
    if module := {"xcb": "x11", "windows": "windows", "cocoa": "macos"}.get(platform):
        return module
    raise Problem("This desktop gives programs no global hotkeys.")
