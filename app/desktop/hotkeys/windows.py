"""Windows: RegisterHotKey posts a message to this thread, which Qt hands to native event filters."""

import ctypes
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ctypes import wintypes

from PySide6.QtCore import QAbstractEventDispatcher, QAbstractNativeEventFilter

from app.desktop.hotkeys.chord import FUNCTION_KEYS, TAKEN, Chord, Pressed
from dispatcher.sdk import Problem

assert sys.platform == "win32"

_ID, _WM_HOTKEY, _NO_REPEAT = 0x526F, 0x0312, 0x4000
_VIRTUAL_KEYS = {"Space": 0x20} | {key: 0x70 + place for place, key in enumerate(FUNCTION_KEYS)}


class _Filter(QAbstractNativeEventFilter):
    def __init__(self, pressed: Pressed) -> None:
        super().__init__()
        self._pressed = pressed

    def nativeEventFilter(self, kind: object, address: int) -> tuple[bool, int]:
        message = wintypes.MSG.from_address(int(address))
        if ours := message.message == _WM_HOTKEY and message.wParam == _ID:
            self._pressed("")
        return ours, 0


@asynccontextmanager
async def grab(chord: Chord, pressed: Pressed) -> AsyncIterator[None]:
    user32 = ctypes.windll.user32
    modifiers = chord.mask(Alt=1, Ctrl=2, Shift=4, Meta=8) | _NO_REPEAT
    if not user32.RegisterHotKey(None, _ID, modifiers, _VIRTUAL_KEYS.get(chord.key) or ord(chord.key)):
        raise Problem(TAKEN)
    events, listener = QAbstractEventDispatcher.instance(), _Filter(pressed)
    events.installNativeEventFilter(listener)
    try:
        yield
    finally:
        events.removeNativeEventFilter(listener)
        user32.UnregisterHotKey(None, _ID)
