"""Windows on Microsoft Windows and macOS, through PyWinCtl."""

import hashlib
import os
import sys
from typing import Any

import pymonctl
import pywinctl

from agents.desktop.windows import Area, Verb, Window, settles
from dispatcher.sdk import Problem, Untrusted


def windows() -> list[Window]:
    return [
        Window(key, Untrusted(w.title), (Untrusted(w.getAppName().removesuffix(".exe")),), w.isMinimized)
        for key, w in _by_key().items()
    ]


def act(key: str, verb: Verb) -> bool:
    if (window := _by_key().get(key)) is None:
        raise Problem("That window has closed.")
    if verb == "close":
        window.close()
        return settles(lambda: not window.isAlive)
    if verb == "minimize":
        return bool(window.minimize(wait=True))
    if window.isMinimized or (window.isMaximized and verb in ("restore", "left", "right")):
        window.restore(wait=True)
    window.activate(wait=True)
    if verb == "maximize":
        return bool(window.maximize(wait=True))
    if verb in ("left", "right"):
        goal = Area(*pymonctl.getPrimary().workarea).half(verb)
        window.resizeTo(goal.right - goal.left, goal.bottom - goal.top, wait=True)
        window.moveTo(goal.left, goal.top, wait=True)
        return bool(abs(window.left - goal.left) < 40)
    return bool(window.isActive if verb == "focus" else not window.isMaximized)


def _by_key() -> dict[str, Any]:
    if sys.platform == "win32":
        import pythoncom

        pythoncom.CoInitialize()  # Programs' names come through COM, which each thread must start.
    if not pywinctl.checkPermissions():
        raise Problem("Allow Rote under Privacy & Security › Accessibility, so that it can reach windows.")
    others = (w for w in pywinctl.getAllWindows() if w.title and w.getPID() != os.getpid())
    # On macOS a handle holds the title, which is outside text.
    return {hashlib.sha256(ascii(w.getHandle()).encode()).hexdigest()[:12]: w for w in others}
