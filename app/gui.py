"""Starts the graphical front end, or hands over to the one that is running. Only the first loads Qt."""

import gc
import os
import sys
import time

from app import link
from dispatcher.profile import Profile

_TURN_SECONDS = 20
"""How long to wait for another launch that has the profile but is still starting, or already quitting."""


def run(profile: Profile, opening: str) -> int:
    """`opening` is what to show: "window", "quick" or only the "tray"."""
    try:
        return _take_turn(profile, opening)
    except link.LinkError as error:
        print(error, file=sys.stderr)
        from app.desktop.refusal import show_if_unwritable

        show_if_unwritable(profile)
        return 1


def tune_interpreter() -> None:
    # Qt gives up the interpreter at every call, and by default waits 5 ms to get it back from a busy thread.
    sys.setswitchinterval(0.0005)
    gc.set_threshold(5_000, 5, 200)  # A full collection during a late import would stall the window.


def _take_turn(profile: Profile, opening: str) -> int:
    deadline = time.monotonic() + _TURN_SECONDS
    while not _hand_over(profile, opening):
        from app.desktop import application, listener

        with listener.claim(profile) as claimed:
            if claimed:
                tune_interpreter()
                return application.run(profile, opening)
        if time.monotonic() > deadline:
            raise link.LinkError(f"Another Rote has the profile “{profile.name}”, and does not answer.")
        time.sleep(0.1)
    return 0


def _hand_over(profile: Profile, opening: str) -> bool:
    # A desktop lets a window come forward only with leave from the program that the user just started.
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.user32.AllowSetForegroundWindow(-1)
    try:
        link.send(profile, "open", what=opening, token=os.environ.get("XDG_ACTIVATION_TOKEN", ""))
    except link.NoWindow:
        return False
    return True
