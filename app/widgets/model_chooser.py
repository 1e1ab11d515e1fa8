"""Sets up a language model: the embedded one, with its size and progress, or a server's address."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QWidget

from app.widgets.controls import Flow, PushButton, column, frame, restyle, row
from app.widgets.progress import Progress
from app.widgets.tasks import Job, watch
from app.widgets.text import label
from dispatcher.events import Event, Progressed, StateChanged
from dispatcher.sdk import Problem, Result

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

SERVER_COMMAND = "config model server"


class ModelChooser(QWidget):
    chosen = Signal()
    """A model is ready for use."""

    def __init__(self, dispatcher: "Dispatcher", *, urgent: bool = False) -> None:
        super().__init__()
        self._dispatcher, self._models, self._urgent = dispatcher, dispatcher.models, urgent
        self._job, self._sizing = Job(self), Job(self)
        self._embedded = PushButton("Download", self._download, "primary" if urgent else "")
        server = PushButton("Use a server…", lambda: self._job.start(self._attempt(self._ask_for_server)))
        self._buttons = frame(Flow(self._embedded, server))
        self._progress = Progress()
        self._downloading = frame(row(self._progress, PushButton("Cancel", self._cancel)))
        self._size, self._note = label(role="muted", wrap=True), label(wrap=True)
        self.setLayout(column(self._size, self._note, self._buttons, self._downloading, spacing=8))
        self._note.hide()
        self._downloading.hide()
        watch(self, dispatcher, self._on_event)
        self.refresh()

    def refresh(self) -> None:
        self._sizing.start(self._describe())

    async def _describe(self) -> None:
        name = self._models.embedded_name().rpartition("/")[2]
        text = f"The embedded model, {name}, runs on this computer and needs no account."
        try:
            size = await self._models.download_size()
        except Problem as problem:
            self._say(problem.text, "error")
            return
        amount = QLocale().formattedDataSize(size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
        self._size.setText(f"{text} It is a download of {amount}." if size else text)
        self._embedded.setText("Download" if size else "Use the embedded model")
        self._embedded.setVisible(bool(size) or self._urgent or not self._models.is_small)

    def _download(self) -> None:
        self._progress.report("Starting the download", 0, 0)
        self._show_download(True)
        self._job.start(self._attempt(lambda: self._models.install(self._models.embedded_name())))

    def _cancel(self) -> None:
        self._job.cancel()
        self._show_download(False)

    async def _ask_for_server(self) -> None:
        command, _ = self._dispatcher.commands.find(SERVER_COMMAND)
        if isinstance(answer := await command.run(self._dispatcher), Result):
            self._say(answer.text, "muted")

    async def _attempt(self, choose: Callable[[], Awaitable[None]]) -> None:
        self._say("")
        try:
            await choose()
        except Problem as problem:
            self._say(problem.text, "error")
        self._show_download(False)
        self._dispatcher.events.emit(StateChanged())
        self.refresh()
        if await self._models.ready():
            self.chosen.emit()

    def _show_download(self, downloading: bool) -> None:
        self._downloading.setVisible(downloading)
        self._buttons.setVisible(not downloading)

    def _say(self, text: str, role: str = "") -> None:
        restyle(self._note, role)
        self._note.setText(text)
        self._note.setVisible(bool(text))

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Progressed) and self._job.running:
            self._progress.report(event.label, event.done, event.total)
