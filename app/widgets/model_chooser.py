"""Sets up a language model: the embedded one, with its size and progress, or a server's address."""

import asyncio
from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from app.widgets.controls import Flow, PushButton, column, frame, restyle, row
from app.widgets.dialogs import fill
from app.widgets.progress import Progress
from app.widgets.tasks import Job, Work, watch
from app.widgets.text import label
from dispatcher.events import Event, Progressed, StateChanged
from dispatcher.sdk import Form, FormField, Problem

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


class ModelChooser(QWidget):
    chosen = Signal()

    def __init__(self, dispatcher: "Dispatcher", *, urgent: bool = False) -> None:
        super().__init__()
        self._dispatcher, self._models = dispatcher, dispatcher.models
        self._job, self._sizing = Job(self), Job(self)
        self._typed = {
            "url": self._models.chosen.url,
            "name": "" if self._models.embedded else self._models.name,
        }

        self._embedded = PushButton(
            "Download", lambda: self._start(self._install()), "primary" if urgent else ""
        )
        server = PushButton("Use a server…", lambda: self._start(self._connect()))
        self._buttons = frame(Flow(self._embedded, server))
        self._progress = Progress()
        self._downloading = frame(row(self._progress, PushButton("Cancel", self._job.cancel)))
        self._downloading.hide()
        self._size, self._note = label(role="muted", wrap=True), label(wrap=True)
        self._note.hide()
        self.setLayout(column(self._size, self._note, self._buttons, self._downloading, spacing=8))
        watch(self, dispatcher, self._on_event)
        self.refresh()

    def refresh(self) -> None:
        self._sizing.start(self._describe())

    async def _describe(self) -> None:
        name = self._models.embedded_name().rpartition("/")[2]
        self._size.setText(f"{name} runs on this computer, with no account.")
        try:
            size = await self._models.download_size()
        except Problem as problem:
            self._say(problem.text, "error")
            return
        amount = QLocale().formattedDataSize(size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
        if size:
            self._size.setText(f"{self._size.text()} It is a download of {amount}.")
        self._embedded.setText("Download" if size else "Use the embedded model")

    def _start(self, work: Work) -> None:
        self._say("")
        self._job.start(self._attempt(asyncio.ensure_future(work)))

    async def _attempt(self, work: "asyncio.Future[object]") -> None:
        try:
            done = await work
        except Problem as problem:
            self._say(problem.text, "error")
        else:
            if done:
                self._dispatcher.events.emit(StateChanged())
                self.refresh()
                self.chosen.emit()

    async def _install(self) -> bool:
        self._progress.report("Starting the download", 0, 0)
        self._show_download(True)
        try:
            await self._models.install(self._models.embedded_name())
        finally:
            if isValid(self):
                self._show_download(False)
        return True

    async def _connect(self) -> bool:
        form = Form(
            title="Use a model server",
            note="Any OpenAI-compatible server. Requests that Rote has not learned will be sent to it.",
            fields=[
                FormField(name="url", label="Address", default=self._typed["url"]),
                FormField(name="name", label="Model", default=self._typed["name"]),
                FormField(name="key", label="Key", kind="secret", optional=True),
            ],
        )
        if (values := await fill(self, form)) is None:
            return False
        key, self._typed = values.pop("key"), values
        self._say(await self._models.use_server(values["url"], values["name"], key or None), "warning")
        return True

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
