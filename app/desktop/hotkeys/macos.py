"""macOS: Carbon's hot keys, which need no accessibility permission."""

import ctypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ctypes import byref, c_int32, c_uint32, c_ulong, c_void_p

from app.desktop.hotkeys.chord import FUNCTION_KEYS, TAKEN, Chord, Pressed
from dispatcher.sdk import Problem

# Key codes are places on an ANSI keyboard. A dot stands for a key that no hotkey uses.
_CODES = (
    {key: code for code, key in enumerate("ASDFHGZXCV.BQWERYT123465.97.80.OU.IP.LJ.K....NM")}
    | dict(zip(FUNCTION_KEYS, (122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111), strict=True))
    | {"Space": 49}
)
_HOT_KEY_PRESSED = 5
_Handler = ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p)


class _Pair(ctypes.Structure):
    """The shape of both EventTypeSpec and EventHotKeyID."""

    _fields_ = (("family", c_uint32), ("number", c_uint32))


@asynccontextmanager
async def grab(chord: Chord, pressed: Pressed) -> AsyncIterator[None]:
    carbon = ctypes.CDLL("/System/Library/Frameworks/Carbon.framework/Carbon")
    carbon.GetApplicationEventTarget.restype = c_void_p
    target, handler, key = c_void_p(carbon.GetApplicationEventTarget()), c_void_p(), c_void_p()

    def on_key(*_: object) -> int:
        pressed("")
        return 0

    callback, kind = _Handler(on_key), _Pair(int.from_bytes(b"keyb"), _HOT_KEY_PRESSED)
    if carbon.InstallEventHandler(target, callback, c_ulong(1), byref(kind), None, byref(handler)):
        raise Problem("macOS refused the hotkey.")
    try:
        modifiers = chord.mask(Ctrl=0x100, Shift=0x200, Alt=0x800, Meta=0x1000)
        identity = _Pair(int.from_bytes(b"Rote"), 1)
        if carbon.RegisterEventHotKey(_CODES[chord.key], modifiers, identity, target, 0, byref(key)):
            raise Problem(TAKEN)
        try:
            yield
        finally:
            carbon.UnregisterEventHotKey(key)
    finally:
        carbon.RemoveEventHandler(handler)
