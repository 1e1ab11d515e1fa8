"""Wayland: only the desktop sees the screen. The XDG Screenshot portal asks it, and it may ask the user."""

import asyncio
from contextlib import suppress

from PySide6.QtCore import QUrl

from app import link
from app.desktop.portal import connected
from dispatcher.sdk import Problem

_LACKING = "On Wayland a screenshot needs xdg-desktop-portal, with your desktop's backend for it."
_CANCELLED = 1


async def screenshot_file() -> str | None:
    """The path of the file that the desktop made. None if the user said no, or nothing."""
    with suppress(TimeoutError):
        async with asyncio.timeout(link.CAPTURE_SECONDS), connected(_LACKING) as portal:
            code, results = await portal.request(
                "org.freedesktop.portal.Screenshot", "Screenshot", "sa{sv}", ""
            )
            if code != _CANCELLED and (code or "uri" not in results):
                raise Problem("The desktop did not allow a screenshot. See its privacy settings.")
            return None if code else QUrl(results["uri"]).toLocalFile()
    return None
