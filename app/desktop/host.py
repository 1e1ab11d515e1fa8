"""The devices that the window lends to agents."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication

from app.widgets.dialogs import fill
from app.widgets.links import is_openable
from dispatcher.sdk import AudioOrder, Button, Form, Playback, Problem

if TYPE_CHECKING:
    from app.window.main_window import MainWindow


class QtHost:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window

    async def window_running(self) -> bool:
        return True

    async def audio(self, order: AudioOrder) -> Playback:
        raise Problem("This window has no audio output.")

    async def notify(
        self, title: str, text: str, *, sound: bool = False, buttons: Sequence[Button] = ()
    ) -> None:
        raise Problem("This window cannot show notifications.")

    async def open_link(self, url: str) -> None:
        if not is_openable(url):
            raise Problem("Rote opens only web and mail links.")
        if not QDesktopServices.openUrl(QUrl(url)):
            raise Problem("No program is set up to open that address.")

    async def copy(self, text: str) -> None:
        QApplication.clipboard().setText(text)

    async def fill(self, form: Form) -> dict[str, str] | None:
        return await fill(self._window, form)
