"""Finds the user's Chromium, Chrome or Edge."""

import os
import shutil
import sys
from importlib.util import find_spec

_PROGRAMS = {
    "darwin": [
        f"/Applications/{name}.app/Contents/MacOS/{name}"
        for name in ("Chromium", "Google Chrome", "Microsoft Edge")
    ],
    "win32": [
        rf"{os.environ.get(root)}\{program}"
        for program in (r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe")
        for root in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
        if root in os.environ
    ],
}.get(sys.platform, ["chromium", "chromium-browser", "google-chrome", "microsoft-edge"])


def program() -> str | None:
    chosen = os.environ.get("ROTE_BROWSER")
    return next(filter(None, map(shutil.which, [chosen] if chosen else _PROGRAMS)), None)


def lacking() -> str:
    if find_spec("playwright") is None:
        return "Driving a browser needs Rote's “browser” extra: pip install \".[browser]\" in Rote's folder."
    if program() is None:
        return "Driving a browser needs Chromium, Chrome or Edge, on the PATH or named in ROTE_BROWSER."
    return ""
