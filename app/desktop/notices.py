"""Notifications, in a corner of the screen until they are answered.

Rote draws them itself: a desktop's own may be missing, time out, drop buttons or read text as markup.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAccessible, QAccessibleEvent, QCloseEvent
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from app.widgets.controls import PushButton, column, discard, frame, row
from app.widgets.text import Line, label, paragraph, shorten
from app.widgets.theme import icon
from dispatcher.events import Event, TurnChanged
from dispatcher.sdk import Button, Call
from dispatcher.turns import Status

MOST_SHOWN = 3
_WIDTH, _MARGIN, _LONGEST_TEXT = 360, 16, 240


@dataclass(eq=False)
class _Notice:
    title: str
    text: str
    buttons: Sequence[Button]

    def offers(self, call: Call) -> bool:
        """A call that does not say which one, such as a typed "snooze", fits any."""
        return any(
            offer.action == call.action
            and all(call.parameters.get(k, v) == v for k, v in offer.parameters.items())
            for button in self.buttons
            if (offer := button.call)
        )


class Notices(QWidget):
    answered = Signal()

    def __init__(self, press: Callable[[Button], object]) -> None:
        kind = Qt.WindowType
        flags = kind.Tool | kind.FramelessWindowHint | kind.WindowStaysOnTopHint
        if QApplication.platformName() == "xcb":  # On every workspace, and not minimised with the window.
            flags |= kind.X11BypassWindowManagerHint
        super().__init__(None, flags | kind.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.setAttribute(Qt.WidgetAttribute.WA_X11NetWmWindowTypeNotification)
        self.setWindowTitle("Notifications")
        self._press = press
        self._waiting: list[_Notice] = []
        self._answering: set[int] = set()
        self._body: QWidget | None = None

    def add(self, title: str, text: str, buttons: Sequence[Button]) -> None:
        self._waiting.append(_Notice(title, shorten(" ".join(text.split()), _LONGEST_TEXT), buttons))
        self._draw()
        self.setAccessibleName(f"{title}: {self._waiting[-1].text}")
        QAccessible.updateAccessibility(QAccessibleEvent(self, QAccessible.Event.Alert))

    def on_event(self, event: Event) -> None:
        """A notice goes when what it offers is done some other way."""
        match event:
            case TurnChanged(turn) if turn.status is Status.DONE and turn.id not in self._answering:
                for call in turn.calls:
                    if notice := next((n for n in reversed(self._waiting) if n.offers(call)), None):
                        self._answering.add(turn.id)  # A turn can be announced twice.
                        self._remove(notice)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._remove(*self._waiting)

    def _remove(self, *notices: _Notice) -> None:
        self._waiting = [notice for notice in self._waiting if notice not in notices]
        self.answered.emit()
        self._draw()

    def _choose(self, notice: _Notice, button: Button) -> None:
        self._remove(notice)
        self._press(button)

    def _draw(self) -> None:
        if self._body:
            discard(self._body)
        self._body = None
        if not self._waiting:
            self.hide()
            return
        layout = column(*map(self._card, self._waiting[:MOST_SHOWN]), spacing=0)
        if more := len(self._waiting[MOST_SHOWN:]):
            everything = PushButton("Dismiss all", lambda: self._remove(*self._waiting), "quiet")
            layout.addLayout(row(label(f"{more:,} more", "small"), None, everything, margins=(14, 4, 8, 4)))
        self._body = frame(layout)
        self._body.setParent(self)
        self._body.show()
        self.setFixedSize(_WIDTH, layout.totalHeightForWidth(_WIDTH))
        self._body.resize(self.size())
        area = QApplication.primaryScreen().availableGeometry()
        self.move(area.right() - _WIDTH - _MARGIN, area.top() + _MARGIN)
        self.show()
        self.raise_()

    def _card(self, notice: _Notice) -> QWidget:
        logo = QLabel(alignment=Qt.AlignmentFlag.AlignTop)
        logo.setPixmap(icon("rote").pixmap(32))
        buttons = [PushButton(b.label, partial(self._choose, notice, b)) for b in notice.buttons]
        buttons.append(PushButton("Dismiss", partial(self._remove, notice)))
        words = column(Line(notice.title, "strong"), paragraph(notice.text), spacing=2)
        words.addLayout(row(None, *buttons, margins=(0, 8, 0, 0)))
        layout = row(logo, words, spacing=12, margins=(14, 12, 12, 12))
        layout.setStretch(1, 1)
        return frame(layout, "notice")
