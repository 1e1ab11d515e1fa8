"""The conversation. Only the turns near the visible ones are loaded, so its length costs nothing."""

import asyncio
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget
from shiboken6 import isValid

from app.widgets.cards import BUSY
from app.widgets.controls import discard, icon_button, restyle
from app.widgets.tasks import Job, watch
from app.widgets.turn_view import TurnView
from app.window.main_window import COLUMN_WIDTH
from dispatcher.events import Event, SessionChanged, TextStreamed, TurnChanged
from dispatcher.turns import Status, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

PAGE = 10
MOST_LOADED = 40
_MARGIN = 8


class Transcript(QScrollArea):
    changed = Signal()
    acted = Signal()

    def __init__(self, dispatcher: "Dispatcher") -> None:
        super().__init__()
        self._dispatcher, self._session = dispatcher, 0
        self.views: list[TurnView] = []
        self.loaded = False
        self._more_before = self._more_after = self._placing = False
        self._anchor: tuple[TurnView, int] | None = None
        """A turn that stays where it is on the screen whatever changes around it. None follows the end."""
        self._live: dict[int, Turn] = {}
        """Changes that a page which is being read may not have."""
        self._streamed: dict[int, list[str]] = {}
        self._loading = Job(self)

        self._page = QWidget()
        self._page.installEventFilter(self)
        self.setWidget(self._page)
        self._page.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)
        self.setProperty("role", "page")
        self.setAccessibleName("Conversation")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._latest = icon_button("down", "Go to the latest message", self.show_end, "floating")
        self._latest.setParent(self)
        self._latest.setFixedSize(28, 28)
        self._latest.hide()
        self.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        watch(self, dispatcher, self._on_event)
        self._reload()

    @property
    def current(self) -> TurnView | None:
        """The turn that Enter and Esc are about: the last one that was asked for here."""
        asked = (view for view in reversed(self.views) if view.turn.request and view.turn.surface == "window")
        return None if self._more_after else next(asked, None)

    def show_end(self) -> None:
        self._anchor = None
        if self._more_after:
            self._reload()
        self._arrange()

    def bring_into_sight(self, view: TurnView) -> bool:
        """Whether it was in sight already: all of it, or its end if it is taller than the window."""
        bar = self.verticalScrollBar()
        at_foot = max(view.y() + view.height() - self.viewport().height(), 0)
        if at_foot <= bar.value() <= max(view.y(), at_foot):
            return True
        bar.setValue(at_foot)
        return False

    def reveal(self, turn_id: int) -> None:
        self._loading.start(self._load_around(turn_id))

    def _reload(self) -> None:
        self._loading.start(self._load_end())

    async def _read(self, *, before: int | None = None, after: int | None = None) -> list[Turn]:
        self._live = {}
        self._session = self._dispatcher.session.id
        return await self._dispatcher.transcript.page(self._session, before=before, after=after, limit=PAGE)

    async def _load_end(self) -> None:
        turns = await self._read()
        newer = [turn for turn in self._live.values() if not turns or turn.id > turns[-1].id]
        self._keep({turn.id for turn in (*turns, *newer)})
        self._anchor, self._more_before, self._more_after = None, len(turns) == PAGE, False
        await self._add([*turns, *newer][::-1])

    async def _load_around(self, turn_id: int) -> None:
        earlier = await self._read(before=turn_id + 1)
        if not earlier:
            return await self._load_end()
        self._keep(set())
        self._more_before, self._more_after = len(earlier) == PAGE, True
        found = self._show(earlier[-1])
        restyle(found, "found")
        self._anchor = (found, self.viewport().height() // 4)
        await self._add(earlier[-2::-1])
        return None

    async def _load_before(self) -> None:
        turns = await self._read(before=self.views[0].turn.id)
        self._more_before = len(turns) == PAGE
        await self._add(turns[::-1])

    async def _load_after(self) -> None:
        turns = await self._read(after=self.views[-1].turn.id)
        await self._add(turns, last=len(turns) < PAGE)

    async def _add(self, turns: list[Turn], last: bool = False) -> None:
        """A turn at a time, nearest first, so that typing and drawing go on in between."""
        for turn in turns:
            self._show(self._live.get(turn.id, turn))
            await asyncio.sleep(0)
        if last:
            self._more_after = False
            for turn in self._live.values():
                if turn.id > self.views[-1].turn.id:
                    self._show(turn)
        self.loaded = True
        self._arrange()
        self.changed.emit()
        asyncio.get_running_loop().call_soon(self._load_more_if_open)

    def _load_more_if_open(self) -> None:
        if isValid(self):
            self._load_more()

    def _load_more(self) -> None:
        if self._loading.running or not self.views:
            return
        bar, near = self.verticalScrollBar(), self.viewport().height() // 2
        if self._more_after and bar.maximum() - bar.value() < near:
            self._loading.start(self._load_after())
        elif self._more_before and bar.value() < near:
            self._loading.start(self._load_before())

    def _show(self, turn: Turn, afresh: bool = False) -> TurnView:
        view = self._view(turn.id)
        if view is None:
            view = TurnView(self._dispatcher, turn)
            view.acted.connect(self.acted)
            view.setParent(self._page)
            if streamed := self._streamed.get(turn.id):
                view.stream("".join(streamed))
            self.views.insert(sum(other.turn.id < turn.id for other in self.views), view)
            self._arrange()
            view.show()
            self._trim()
        elif afresh or view.turn != turn:
            view.show_turn(turn)
        self._mark_outdated()
        return view

    def _view(self, turn_id: int) -> TurnView | None:
        return next((view for view in reversed(self.views) if view.turn.id == turn_id), None)

    def _mark_outdated(self) -> None:
        used, current = set[str](), self.current
        for view in reversed(self.views):
            if view is not current:
                view.lose_keys()
            agents = {call.agent for call in view.turn.calls}
            if self._more_after or agents & used:
                view.freeze()
            if view.turn.status in (Status.DONE, Status.UNDONE):
                used |= agents

    def _trim(self) -> None:
        """Drop the turns that are farthest from sight."""
        while len(self.views) > MOST_LOADED:
            top, height = self.verticalScrollBar().value(), self.viewport().height()
            above, below = top - self.views[0].geometry().bottom(), self.views[-1].y() - top - height
            if max(above, below) < 2 * height:
                break
            if above > below:
                self._more_before = True
            else:
                self._more_after = True
            discard(self.views.pop(0 if above > below else -1))
            self._arrange()

    def _keep(self, ids: set[int]) -> None:
        for view in self.views:
            if view.turn.id not in ids:
                discard(view)
        self.views = [view for view in self.views if view.turn.id in ids]
        self._anchor = None

    def _arrange(self) -> None:
        # A layout would move the turns now and the scroll bar later, which the eye sees as a jump.
        if self._placing:
            return
        self._placing = True
        bar = self.verticalScrollBar()
        width = min(self.width() - 2 * bar.sizeHint().width(), COLUMN_WIDTH + 2 * _MARGIN)
        x, y = (self.width() - width) // 2, _MARGIN
        for view in self.views:
            height = view.heightForWidth(width)
            height = height if height >= 0 else view.sizeHint().height()
            view.setGeometry(x, y, width, height)
            y += height
        self._page.resize(x + width, y)
        if self._anchor and self._anchor[0] in self.views:
            bar.setValue(self._anchor[0].y() - self._anchor[1])
        else:
            bar.setValue(bar.maximum())
        self._placing = False
        self._place_button()

    def _place_button(self) -> None:
        bar = self.verticalScrollBar()
        self._latest.move(
            (self.width() - self._latest.width()) // 2, self.height() - self._latest.height() - 8
        )
        self._latest.setVisible(self._more_after or bar.value() < bar.maximum())

    def _on_scrolled(self, value: int) -> None:
        if self._placing:
            return
        first = next((view for view in self.views if view.geometry().bottom() >= value), None)
        following = value == self.verticalScrollBar().maximum() and not self._more_after
        self._anchor = None if following or first is None else (first, first.y() - value)
        self._place_button()
        self._load_more()

    def _on_event(self, event: Event) -> None:
        match event:
            case TurnChanged(turn) if turn.session == self._session:
                self._on_turn(turn)
            case TextStreamed(turn_id, text):
                self._streamed.setdefault(turn_id, []).append(text)
                if view := self._view(turn_id):
                    view.stream(text)
            case SessionChanged():
                self._reload()

    def _on_turn(self, turn: Turn) -> None:
        if turn.status is not Status.RUNNING:
            self._streamed.pop(turn.id, None)
        if self._loading.running:
            self._live[turn.id] = turn
        new = not self.views or turn.id > self.views[-1].turn.id
        if self._view(turn.id) or (new and not self._more_after):
            self._show(turn, afresh=turn.surface != "terminal")  # A terminal's turns are also re-announced.
        if new and turn.request and turn.surface == "window":
            self.show_end()
        if QAccessible.isActive() and turn.status not in BUSY and turn.text:
            # The keyboard stays in the composer, so a screen reader would not notice the reply.
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, turn.text))
        self.changed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._arrange()
        return super().eventFilter(watched, event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        placing, self._placing = self._placing, True
        super().resizeEvent(event)
        self._placing = placing
        self._arrange()
        self._load_more()
