"""A passive key grab, on a connection of its own."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from itertools import product

from Xlib import XK, X, error
from Xlib.display import Display
from Xlib.protocol.event import ClientMessage

from app.desktop.hotkeys.chord import TAKEN, Chord, Pressed
from dispatcher.sdk import Problem


@asynccontextmanager
async def grab(chord: Chord, pressed: Pressed) -> AsyncIterator[None]:
    loop = asyncio.get_running_loop()
    with closing(_connect()) as display:
        _grab(display, chord)
        released = None

        def read() -> None:
            nonlocal released
            while display.pending_events():
                event = display.next_event()
                if event.type == X.KeyRelease:
                    released = event.time
                elif event.type == X.KeyPress and event.detail == _keycode(display, chord.keysym):
                    if event.time != released:  # A held key repeats as a release and a press at one time.
                        pressed("")
                elif event.type == X.MappingNotify and event.request != X.MappingPointer:
                    display.refresh_keyboard_mapping(event)
                    with suppress(Problem):  # The new layout may have moved the key.
                        _grab(display, chord)

        loop.add_reader(display.fileno(), read)
        try:
            read()
            yield
        finally:
            loop.remove_reader(display.fileno())


def activate(window: int) -> None:
    """Ask for the focus as a task bar does, on the user's behalf."""
    with suppress(Problem), closing(_connect()) as display:
        kind, from_pager = display.intern_atom("_NET_ACTIVE_WINDOW"), 2
        message = ClientMessage(window=window, client_type=kind, data=(32, [from_pager, 0, 0, 0, 0]))
        display.screen().root.send_event(message, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        display.sync()


def _connect() -> Display:
    try:
        return Display()
    except (error.DisplayError, error.XauthError, error.ConnectionClosedError, OSError) as cause:
        raise Problem(f"The X server refused a connection for the hotkey: {cause}") from None


def _keycode(display: Display, name: str) -> int:
    return int(display.keysym_to_keycode(XK.string_to_keysym(name)))


def _grab(display: Display, chord: Chord) -> None:
    if not (code := _keycode(display, chord.keysym)):
        raise Problem("This keyboard layout does not have that key.")
    mask = chord.mask(Ctrl=X.ControlMask, Alt=X.Mod1Mask, Shift=X.ShiftMask, Meta=X.Mod4Mask)
    # A grab is for exact modifiers, and the lock keys count among them.
    lock_keys = {_keycode(display, "Num_Lock"), _keycode(display, "Scroll_Lock")} - {0}
    locks = [1 << bit for bit, codes in enumerate(display.get_modifier_mapping()) if lock_keys & set(codes)]
    root, refused = display.screen().root, error.CatchError(error.BadAccess)
    root.ungrab_key(X.AnyKey, X.AnyModifier)
    for held in product(*((0, lock) for lock in (X.LockMask, *locks))):
        root.grab_key(code, mask | sum(held), False, X.GrabModeAsync, X.GrabModeAsync, onerror=refused)
    display.sync()
    if refused.get_error():
        raise Problem(TAKEN)
