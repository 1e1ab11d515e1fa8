"""Saves a picture from the camera or of the screen."""

import asyncio
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QCursor, QImage, QImageWriter
from PySide6.QtWidgets import QApplication, QWidget

from app.desktop.focus import bring_forward
from app.desktop.popup import Popup
from dispatcher.sdk import Problem, write_file

_FADING_SECONDS = 0.4
_JPEG_QUALITY = 92


async def photo(parent: Callable[[], QWidget]) -> QImage | None:
    await asyncio.to_thread(import_module, "app.desktop.camera")
    from app.desktop.camera import take_photo

    return await take_photo(parent)


async def screenshot() -> QImage | None:
    """The popup steps aside, since it covers what the user was looking at."""
    if not isinstance(popup := QApplication.activeWindow(), Popup):
        return await _screen()
    popup.hide()
    try:
        await asyncio.sleep(_FADING_SECONDS)
        return await _screen()
    finally:
        popup.present()
        bring_forward(popup)


async def _screen() -> QImage | None:
    if QApplication.platformName().startswith("wayland"):
        from app.desktop.screenshot_portal import screenshot_file

        if (file := await screenshot_file()) is None:
            return None
        image = await asyncio.to_thread(lambda: QImage(file))
    else:
        screen = QApplication.screenAt(QCursor.pos()) or QApplication.primaryScreen()
        image = screen.grabWindow(0).toImage()
    if image.isNull():
        raise Problem("The system gave no picture of the screen. Does it allow Rote to record the screen?")
    return image


def save(image: QImage, path: Path) -> None:
    """As JPEG if the name says so, else as PNG. Blocking."""
    buffer, is_jpeg = QBuffer(), path.suffix == ".jpg"
    writer = QImageWriter(buffer, b"jpeg" if is_jpeg else b"png")
    writer.setQuality(_JPEG_QUALITY if is_jpeg else -1)
    if not writer.write(image):
        raise Problem(f"I can't save the picture: {writer.errorString()}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        taken = path.exists()
    except OSError as error:
        raise Problem(f"I can't make the folder {path.parent}: {error.strerror}.") from error
    if taken:
        raise Problem(f"{path} is there already, so I left it alone.")
    write_file(path, bytes(buffer.data().data()))
