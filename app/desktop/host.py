"""The devices that the window lends to agents, in this process and in `rote ask`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QApplication, QWidget

from app import link
from app.desktop import capture
from app.desktop.audio import Player
from app.desktop.chime import Chime
from app.desktop.focus import bring_forward
from app.desktop.hotkeys import Hotkey
from app.desktop.notices import Notices
from app.widgets.dialogs import fill
from app.widgets.links import is_openable, offer_link
from app.widgets.tasks import spawn, watch
from app.window.main_window import MainWindow
from dispatcher.core import Dispatcher
from dispatcher.sdk import AudioOrder, Button, Form, Playback, Problem
from dispatcher.turns import Status


class QtHost:
    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._player, self._chime = Player(window), Chime(window)
        self._capturing: asyncio.Task[QImage | None] | None = None
        self.hotkey = Hotkey(window)
        self.notices = Notices(lambda button: spawn(self._press(button)))
        self.notices.answered.connect(self._chime.stop)

    def attach(self, dispatcher: Dispatcher) -> None:
        self.dispatcher = dispatcher
        watch(self.notices, dispatcher, self.notices.on_event)
        self.hotkey.attach(dispatcher)

    def close(self) -> None:
        self.hotkey.release()
        self._stop_capture()
        self._player.close()
        self._chime.stop()
        self.notices.hide()

    async def window_running(self) -> bool:
        return True

    async def audio(self, order: AudioOrder) -> Playback:
        return await self._player.apply(order)

    async def notify(
        self, title: str, text: str, *, sound: bool = False, buttons: Sequence[Button] = ()
    ) -> None:
        self.notices.add(title, text, buttons)
        if sound:
            self._chime.ring()

    async def open_link(self, url: str) -> None:
        if not is_openable(url):
            raise Problem("Rote opens only web and mail links.")
        if not QDesktopServices.openUrl(QUrl(url)):
            raise Problem("No program is set up to open that address.")

    async def copy(self, text: str) -> None:
        QApplication.clipboard().setText(text)

    async def capture(self, source: str, path: Path) -> bool:
        if self._capturing and not self._capturing.done():
            raise Problem("Another picture is being taken. Finish that one first.")
        taking = capture.photo(self._front) if source == "camera" else capture.screenshot()
        task = self._capturing = asyncio.ensure_future(taking)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        if task.cancelled() or (image := task.result()) is None:
            return False
        await asyncio.to_thread(capture.save, image, path)
        return True

    async def fill(self, form: Form) -> dict[str, str] | None:
        return await fill(self._front(), form)

    async def serve(self, message: link.Message) -> object:
        """Lend a device to another process."""
        try:
            match message:
                case {"verb": "audio", "order": order}:
                    return (await self.audio(AudioOrder.model_validate(order))).model_dump()
                case {"verb": "copy", "text": str(text)}:
                    await self.copy(text)
                    return None
                case {"verb": "capture", "source": "camera" | "screen" as source, "path": str(path)}:
                    return await self.capture(source, Path(path))
                case {"verb": "stop capture"}:
                    self._stop_capture()
                    return None
        except Problem as problem:
            raise link.LinkError(problem.text) from None
        except ValidationError:
            pass
        raise link.LinkError("The window does not understand that. If Rote was updated, restart it.")

    def _stop_capture(self) -> None:
        if self._capturing:
            self._capturing.cancel()

    def _front(self) -> QWidget:
        return QApplication.activeWindow() or self._show_window()

    def _show_window(self) -> MainWindow:
        self._window.present()
        bring_forward(self._window)
        return self._window

    async def _press(self, button: Button) -> None:
        if button.link:
            await offer_link(self._show_window(), button.link)
        elif (await self.dispatcher.press(button, "window")).status is not Status.DONE:
            self._show_window()  # It failed, or has something to ask.
