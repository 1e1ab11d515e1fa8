"""Gets the keyboard for a window that the user has asked for from outside Rote."""

import asyncio
import os

from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from app.widgets.tasks import spawn


def bring_forward(window: QWidget, token: str = "") -> None:
    """`token` is a Wayland compositor's leave to take the focus."""
    if token:
        os.environ["XDG_ACTIVATION_TOKEN"] = token  # Where Qt looks for it.
    window.raise_()
    window.activateWindow()
    if QApplication.platformName() == "xcb":
        spawn(_insist(window))


async def _insist(window: QWidget) -> None:
    """Qt has seen no key or click, so an X11 window manager may take its request for focus stealing."""
    for _ in range(50):
        await asyncio.sleep(0.02)
        if not isValid(window) or window.isActiveWindow() or not window.isVisible():
            return
        if window.windowHandle().isExposed():
            break
    from app.desktop.hotkeys.x11 import activate

    await asyncio.to_thread(activate, window.winId())
