"""Buttons and layouts, in the few shapes that Rote uses."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QLayoutItem,
    QLineEdit,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from app.widgets.text import literal, tooltip
from app.widgets.theme import icon

Box = TypeVar("Box", bound=QBoxLayout)
Part = QWidget | QLayout | None
"""None is stretch."""
Margins = tuple[int, int, int, int]


class PushButton(QPushButton):
    def __init__(self, text: str, pressed: Callable[[], object], role: str = "", tip: str = "") -> None:
        super().__init__(literal(text))
        self.setProperty("role", role)
        self.setToolTip(tooltip(tip))
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(lambda: pressed())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click would land on whichever button the first one put here."""


def icon_button(name: str, meaning: str, pressed: Callable[[], object], role: str = "") -> QToolButton:
    button = QToolButton()
    button.setIcon(icon(name))
    button.setProperty("role", role)
    button.setAccessibleName(meaning)
    button.setToolTip(tooltip(meaning))
    button.clicked.connect(lambda: pressed())
    return button


def search_box(meaning: str) -> QLineEdit:
    box = QLineEdit(placeholderText=meaning, clearButtonEnabled=True)
    box.setAccessibleName(meaning)
    box.findChild(QToolButton).setIcon(icon("close"))  # type: ignore[union-attr]
    return box


def key_name(keys: str) -> str:
    """As this platform writes it: "Ctrl+N" is ⌘N on macOS."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")


def restyle(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def _filled(layout: Box, parts: tuple[Part, ...], spacing: int, margins: Margins) -> Box:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def column(*parts: Part, spacing: int = 6, margins: Margins = (0, 0, 0, 0)) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margins)


def row(*parts: Part, spacing: int = 6, margins: Margins = (0, 0, 0, 0)) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margins)


def frame(layout: QLayout, role: str = "") -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


class Flow(QLayout):
    """Widgets side by side, wrapping like words."""

    def __init__(self, *widgets: QWidget, spacing: int = 6) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self.setSpacing(spacing)
        self.setContentsMargins(0, 0, 0, 0)
        for widget in widgets:
            self.addWidget(widget)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if index < len(self._items) else None

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for place in self._places(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(1, self.heightForWidth(10_000))

    def setGeometry(self, area: QRect) -> None:
        super().setGeometry(area)
        for item, place in zip(self._items, self._places(area.width()), strict=True):
            item.setGeometry(place.translated(area.topLeft()))

    def _places(self, width: int) -> list[QRect]:
        sizes = [item.sizeHint() for item in self._items]
        height, gap = max((size.height() for size in sizes), default=0), self.spacing()
        places, x, y = [], 0, 0
        for size in sizes:
            if x and x + size.width() > width:
                x, y = 0, y + height + gap
            places.append(QRect(x, y, min(size.width(), width), height))
            x += size.width() + gap if size.width() else 0  # A hidden widget has no size.
        return places
