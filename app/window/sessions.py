"""The session browser: sessions by date, and a search through all that was said in them."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QStandardPaths, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFileDialog, QMenu, QToolButton

from app.widgets.controls import column, frame, icon_button, row, search_box
from app.widgets.dialogs import answered, confirm, fill
from app.widgets.tasks import spawn, watch
from app.widgets.text import Line, label
from app.window.entries import Entry, EntryList, Panel
from dispatcher.events import Event, SessionChanged, StateChanged, TurnChanged
from dispatcher.sdk import Form, FormField, counted, describe_time, listed
from dispatcher.sessions import SessionSummary
from dispatcher.settings import SessionSettings
from dispatcher.storage.transcript import Hit

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

_MOST_HITS = 100
_FORMATS = {"Markdown": "md", "JSON": "json"}


def _period(moment: datetime, now: datetime) -> str:
    days = (now.date() - moment.date()).days
    return (
        "Today"
        if days < 1
        else "Yesterday"
        if days == 1
        else "Past 7 days"
        if days < 7
        else f"{moment:%B %Y}"
    )


def _stamp(moment: datetime, now: datetime) -> str:
    if moment.date() == now.date():
        return describe_time(moment)
    return f"{moment.day} {moment:%b}" + (f" {moment.year}" if moment.year != now.year else "")


def describe_settings(settings: SessionSettings) -> str:
    switches = {"Model": settings.bot, "learning": settings.explanation, "history": settings.history}
    lines = [
        ", ".join(f"{name} {'on' if on else 'off'}" for name, on in switches.items()),
        f"Store: {settings.store or 'none'} · Explainer: {settings.explainer}",
    ]
    for kind, agents in (("Translation", settings.translators), ("Actions", settings.actions)):
        if off := [name for name, on in agents.items() if not on]:
            lines.append(f"{kind} off for {listed(off)}")
    return "\n".join(lines)


class SessionBrowser(Panel):
    def __init__(self, dispatcher: "Dispatcher", reveal: Callable[[int], None]) -> None:
        super().__init__()
        self._dispatcher, self._sessions, self._reveal = dispatcher, dispatcher.sessions, reveal
        self._summaries: dict[int, SessionSummary] = {}
        self._search = search_box("Search all sessions")
        self._search.textChanged.connect(self.refresh)
        self._search.returnPressed.connect(self._open_first)
        self._list = EntryList("Sessions and matches")
        self._list.itemClicked.connect(self._open)
        self._list.entered.connect(self._open)
        self._list.delete_pressed.connect(self._delete)
        self._list.currentRowChanged.connect(self._describe)
        self._list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._list.customContextMenuRequested.connect(self._offer_menu)

        self._menu = QMenu(self)
        rename = self._menu.addAction("Rename…", self._rename)
        rename.setShortcut(QKeySequence("F2"))
        rename.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.addAction(rename)
        for kind in _FORMATS:
            self._menu.addAction(f"Export as {kind}…", partial(self._export, kind))
        self._menu.addSeparator()
        self._menu.addAction("Delete…", self._delete)
        more = icon_button("more", "Rename, export or delete", lambda: None)
        more.setMenu(self._menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._name, self._facts = Line(role="strong"), label(role="small", wrap=True)
        self._details = frame(
            column(row(self._name, None, more), self._facts, spacing=0, margins=(10, 4, 4, 8)), "card"
        )
        self._details.hide()

        self.setLayout(column(self._search, self._list, self._details, margins=(8, 0, 8, 8)))
        self.setFocusProxy(self._search)
        self._current = 0
        watch(self, dispatcher, self._on_event)

    async def load(self) -> None:
        now = self._dispatcher.clock()
        if words := self._search.text().strip():
            hits = await self._dispatcher.transcript.search(words, _MOST_HITS)
            matches = [
                Entry(hit.snippet, f"{hit.session_name} · {_stamp(hit.at, now)}", value=hit) for hit in hits
            ]
            self._list.fill(matches, "No message has those words.")
            return
        self._summaries = {summary.id: summary for summary in await self._sessions.all()}
        entries, period, current = [], "", self._dispatcher.session.id
        for summary in self._summaries.values():
            if period != (period := _period(summary.updated, now)):
                entries.append(Entry(period))
            preview, stamp = summary.preview or "No requests yet", _stamp(summary.updated, now)
            entries.append(Entry(summary.name, preview, stamp, summary.id, strong=summary.id == current))
        self._list.fill(entries, "")
        if current != self._current or self._chosen is None:
            self._list.choose(current)
        self._current = current
        self._describe()

    @property
    def _chosen(self) -> SessionSummary | None:
        return self._summaries.get(self._list.value)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, SessionChanged | TurnChanged | StateChanged):
            self.refresh_soon()

    def _describe(self) -> None:
        if summary := self._chosen:
            self._name.setText(summary.name)
            self._facts.setText(f"{counted(summary.turns, 'message')}\n{describe_settings(summary.settings)}")
        self._details.setVisible(summary is not None)

    def _offer_menu(self, at: QPoint) -> None:
        if self._chosen:
            self._menu.popup(self._list.viewport().mapToGlobal(at))

    def _open_first(self) -> None:
        if self._search.text().strip():
            self._list.setCurrentRow(0)
            self._open()
        self._list.setFocus()

    def _open(self) -> None:
        if isinstance(hit := self._list.value, Hit):
            spawn(self._jump(hit))
        elif (summary := self._chosen) and summary.id != self._dispatcher.session.id:
            spawn(self._sessions.open(summary.name))

    async def _jump(self, hit: Hit) -> None:
        if hit.session_id != self._dispatcher.session.id:
            await self._sessions.open(hit.session_name)
        self._reveal(hit.turn_id)

    def _rename(self) -> None:
        async def rename(name: str) -> None:
            form = Form(
                title="Rename this session", fields=[FormField(name="name", label="Name", default=name)]
            )
            if values := await fill(self, form):
                await self._sessions.rename(name, values["name"])

        if summary := self._chosen:
            spawn(rename(summary.name))

    def _export(self, kind: str) -> None:
        async def export(name: str) -> None:
            folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
            dialog = QFileDialog(self, f"Export as {kind}", folder, f"{kind} (*.{_FORMATS[kind]})")
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(_FORMATS[kind])
            dialog.selectFile(f"{name.replace('/', '-')}.{_FORMATS[kind]}")
            if await answered(dialog):
                await self._sessions.export(name, Path(dialog.selectedFiles()[0]))

        if summary := self._chosen:
            spawn(export(summary.name))

    def _delete(self) -> None:
        async def delete(summary: SessionSummary) -> None:
            detail = (
                f"It holds {counted(summary.turns, 'message')}, and there is no undo. "
                "Your lists, events and contacts stay."
            )
            if await confirm(self, f"Delete the session “{summary.name}”?", detail, "Delete"):
                await self._sessions.delete(summary.name)

        if summary := self._chosen:
            spawn(delete(summary))
