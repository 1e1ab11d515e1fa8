"""Draws a result as what it is: text, a check list, an agenda, mail, music, timers, a table or pictures."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QLabel, QWidget

from app.widgets.controls import Flow, PushButton, column, discard, frame, restyle, row
from app.widgets.markdown import MarkdownView
from app.widgets.pictures import PicturesView
from app.widgets.table import TableView
from app.widgets.text import Line, paragraph, shorten, tooltip
from dispatcher.sdk import Button, Call, Result, Row, describe_time

_FIRST_ROWS = 12
_MORE_ROWS = 40
_WIDEST_LEAD = 150


@dataclass(frozen=True)
class Hooks:
    press: Callable[[Button], object]
    tick: Callable[[Call], object]
    now: Callable[[], datetime]

    def open(self, item: Row) -> None:
        # The label is recorded as the user's words, which a row's title is not.
        self.press(Button(label="Open", call=item.call))


class Countdown(QLabel):
    """Ticks only while it is on the screen and has time left."""

    def __init__(self, ends_at: datetime, now: Callable[[], datetime]) -> None:
        super().__init__()
        self.setProperty("role", "figure")
        self._ends_at, self._now, self._live = ends_at, now, True
        self.timer = QTimer(self, interval=1000)
        self.timer.timeout.connect(self._draw)

    def freeze(self) -> None:
        """For when the timer may since have been paused or cancelled."""
        self._live = False
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        self.timer.start()
        self._draw()

    def hideEvent(self, event: QHideEvent) -> None:
        self.timer.stop()

    def _draw(self) -> None:
        now = self._now()
        end = self._ends_at.astimezone(now.tzinfo) if self._ends_at.tzinfo else self._ends_at
        left = math.ceil(end.replace(tzinfo=now.tzinfo).timestamp() - now.timestamp())
        if left > 0 and self._live:
            hours, minutes, seconds = left // 3600, left // 60 % 60, left % 60
            self.setText(f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}")
        else:
            self.timer.stop()
            restyle(self, "muted")
            self.setText(f"Set for {describe_time(end)}")


class RowView(QFrame):
    def __init__(self, item: Row, view: str, lead_width: int, hooks: Hooks) -> None:
        super().__init__()
        self._item, self._hooks = item, hooks
        self._opens = item.call is not None and item.checked is None
        self.setProperty("role", "link-row" if self._opens else "row")
        self.setAccessibleName(", ".join(filter(None, (item.lead, item.title, item.detail))))
        if self._opens:
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.setCursor(Qt.CursorShape.PointingHandCursor)

        line = row(spacing=10, margins=(6, 3, 6, 3))
        top = Qt.AlignmentFlag.AlignTop
        if item.checked is not None:
            line.addWidget(self._check_box())
        if view == "mail":
            line.addLayout(column(_mark("dot" if item.strong else "", 6, 6), None, margins=(0, 7, 0, 0)))
        if lead_width:
            lead = Line(item.lead, "strong" if view == "mail" and item.strong else "muted")
            lead.setFixedWidth(lead_width)
            lead.setToolTip(tooltip(item.lead))
            line.addWidget(lead, alignment=top)
        if view == "agenda" or (view == "playing" and item.strong):
            line.addWidget(_mark("mark", 3))

        playing = view == "playing" and item.strong
        role = "struck" if item.checked else "figure" if playing else "strong" if item.strong else ""
        words = column(self._text(item.title, role), spacing=0)
        if item.detail and not item.ends_at:  # There it is the time left, for a front end with no countdown.
            words.addWidget(
                Line(item.detail, "small") if view == "mail" else self._text(item.detail, "small")
            )
        line.addLayout(words, 1)
        if item.ends_at:
            line.addWidget(Countdown(item.ends_at, hooks.now))
        self.setLayout(line)

    def _text(self, text: str, role: str) -> QWidget:
        widget = paragraph(text, role)
        widget.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, self._opens)
        return widget

    def _check_box(self) -> QCheckBox:
        box, call, tick = QCheckBox(), self._item.call, self._hooks.tick
        box.setAccessibleName(self._item.title)
        box.setChecked(bool(self._item.checked))
        box.setEnabled(call is not None)
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.clicked.connect(lambda: call and tick(call))
        return box

    def _open(self) -> None:
        self._hooks.open(self._item)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._opens and event.button() == Qt.MouseButton.LeftButton:
            self._open()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The first click has opened it."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._opens and event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return) and not event.isAutoRepeat():
            self._open()
        else:
            super().keyPressEvent(event)


def _mark(role: str, width: int, height: int = 0) -> QFrame:
    mark = QFrame()
    mark.setProperty("role", role)
    mark.setFixedWidth(width)
    if height:
        mark.setFixedHeight(height)
    return mark


class RowsView(QFrame):
    """The first rows of a result, and the rest on request."""

    def __init__(self, result: Result, hooks: Hooks, at_least: int = 0) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._result, self._hooks = result, hooks
        self.drawn = 0
        self._more: QWidget | None = None
        widest = max(self.fontMetrics().horizontalAdvance(item.lead) for item in result.rows[:200])
        self._lead_width = min(int(widest * 1.1) + 2, _WIDEST_LEAD) if widest else 0
        self._layout = column(spacing=0, margins=(6, 6, 6, 6))
        self.setLayout(self._layout)
        self._draw(max(_FIRST_ROWS, at_least))

    def _draw(self, count: int) -> None:
        rows = self._result.rows
        if self._more:
            discard(self._more)
            self._more = None
        end = len(rows) if len(rows) <= self.drawn + count + 3 else self.drawn + count
        for index in range(self.drawn, end):
            item = rows[index]
            if item.group and (index == 0 or item.group != rows[index - 1].group):
                heading = row(Line(item.group, "heading"), margins=(7, 8 if index else 2, 6, 2))
                self._layout.addLayout(heading)
            self._layout.addWidget(RowView(item, self._result.view, self._lead_width, self._hooks))
        self.drawn = end
        if left := len(rows) - end:
            self._more = PushButton(f"Show more ({left:,} left)", lambda: self._draw(_MORE_ROWS), "quiet")
            self._layout.addWidget(self._more, alignment=Qt.AlignmentFlag.AlignLeft)


def result_view(result: Result, hooks: Hooks, role: str = "", rows: int = 0) -> QWidget:
    """`rows` is how many to draw at least."""
    layout = column(spacing=8)
    if result.text:
        layout.addWidget(MarkdownView(result.text) if result.markdown else paragraph(result.text, role))
    if result.rows and result.view == "table":
        layout.addWidget(frame(column(TableView(result, hooks.open), margins=(6, 4, 6, 6)), "card"))
    elif result.rows and result.view == "pictures":
        layout.addWidget(PicturesView(result.rows, hooks.open))
    elif result.rows:
        layout.addWidget(RowsView(result, hooks, rows))
    if result.buttons:
        layout.addLayout(Flow(*(_button(button, hooks) for button in result.buttons)))
    return frame(layout)


def _button(button: Button, hooks: Hooks) -> PushButton:
    return PushButton(shorten(button.label, 60), lambda: hooks.press(button), tip=button.link or "")
