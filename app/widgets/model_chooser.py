"""Sets up a language model: the embedded one, with its size and progress, or a server's address."""

import asyncio
from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QWidget

from app.widgets.controls import Flow, PushButton, column, frame, restyle, row
from app.widgets.progress import Progress
from app.widgets.tasks import Job, spawn, watch
from app.widgets.text import label
from dispatcher.events import Event, Progressed, StateChanged
from dispatcher.sdk import Problem, Result

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

SERVER_COMMAND = "config model server"

_downloads: dict["Dispatcher", asyncio.Task[object]] = {}
"""A download outlives the card that began it, and every chooser shows it and can cancel it."""


def _download(dispatcher: "Dispatcher") -> asyncio.Task[object]:
    def ended(_: object) -> None:
        del _downloads[dispatcher]
        dispatcher.events.emit(StateChanged())

    if dispatcher not in _downloads:
        _downloads[dispatcher] = spawn(dispatcher.models.install(dispatcher.models.embedded_name()))
        _downloads[dispatcher].add_done_callback(ended)
        dispatcher.events.emit(StateChanged())
    return _downloads[dispatcher]


class ModelChooser(QWidget):
    """An `urgent` one stands in for the answer to a request, and offers to try again once it can."""

    chosen = Signal()
    """The user has made a model ready for use."""

    def __init__(self, dispatcher: "Dispatcher", *, urgent: bool = False) -> None:
        super().__init__()
        self._dispatcher, self._models, self._urgent = dispatcher, dispatcher.models, urgent
        self._choosing, self._following, self._sizing = Job(self), Job(self), Job(self)
        self._described: object = None
        self._embedded = PushButton(
            "Download", lambda: self._choosing.start(self._install()), "primary" if urgent else ""
        )
        self._server = PushButton("Use a server…", lambda: self._choosing.start(self._ask_for_server()))
        self._again = PushButton("Try again", self.chosen.emit, "primary")
        self._buttons = frame(Flow(self._again, self._embedded, self._server))
        self._progress = Progress()
        self._downloading = frame(row(self._progress, PushButton("Cancel", self._cancel)))
        self._size, self._note = label(role="muted", wrap=True), label(wrap=True)
        self.setLayout(column(self._size, self._note, self._buttons, self._downloading, spacing=8))
        for part in (self._note, self._again):
            part.hide()
        watch(self, dispatcher, self._on_event)
        self._on_event(StateChanged())

    def _on_event(self, event: Event) -> None:
        downloading = self._dispatcher in _downloads
        if isinstance(event, Progressed) and downloading:
            self._progress.report(event.label, event.done, event.total)
        elif isinstance(event, StateChanged):
            if not downloading or self._downloading.isHidden():
                self._progress.report("Starting the download", 0, 0)
            self._downloading.setVisible(downloading)
            self._buttons.setVisible(not downloading)
            self._following.start(self._follow())

    async def _follow(self) -> None:
        ready = await self._models.ready()
        if self._described != (ready, self._models.chosen):  # Sizing may have to ask the hub.
            self._described = (ready, self._models.chosen)
            self._sizing.start(self._describe(ready))

    async def _describe(self, ready: bool) -> None:
        answerable = ready and self._urgent
        self._again.setVisible(answerable)
        self._server.setVisible(not answerable)
        self._embedded.setVisible(not answerable and not (ready and self._models.is_small))
        if answerable:
            self._size.setText(f"{self._models.label} is set up now.")
            return
        try:
            size = await self._models.download_size()
        except Problem as problem:
            self._say(problem.text, "error")
            return
        name = self._models.embedded_name().rpartition("/")[2]
        text = f"The embedded model, {name}, runs on this computer and needs no account."
        amount = QLocale().formattedDataSize(size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
        self._size.setText(f"{text} It is a download of {amount}." if size else text)
        self._embedded.setText("Download" if size else "Use the embedded model")

    def _cancel(self) -> None:
        if download := _downloads.get(self._dispatcher):
            download.cancel()

    async def _install(self) -> None:
        self._say("")
        await asyncio.wait([_download(self._dispatcher)])
        await self._announce()

    async def _ask_for_server(self) -> None:
        self._say("")
        command, _ = self._dispatcher.commands.find(SERVER_COMMAND)
        try:
            if isinstance(answer := await command.run(self._dispatcher), Result):
                self._say(answer.text, "muted")
        except Problem as problem:
            self._say(problem.text, "error")
        self._dispatcher.events.emit(StateChanged())
        await self._announce()

    async def _announce(self) -> None:
        if await self._models.ready():
            self.chosen.emit()

    def _say(self, text: str, role: str = "") -> None:
        restyle(self._note, role)
        self._note.setText(text)
        self._note.setVisible(bool(text))
