"""The side panels' lists, and the way that those panels keep up to date."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFont, QKeyEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from app.widgets.tasks import Job
from app.widgets.text import tooltip

Index = QModelIndex | QPersistentModelIndex
_SETTLE_MS = 120


@dataclass(frozen=True)
class Entry:
    title: str
    detail: str = ""
    aside: str = ""
    value: Any = None
    """None makes the entry a heading."""
    strong: bool = False


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "EntryList") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        lines = 1 if self._view.entries[index.row()].value is None else 2
        return QSize(1, lines * self._view.fontMetrics().height() + 12)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, palette = self._view.entries[index.row()], self._view.window().palette()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        selected = option.state & QStyle.StateFlag.State_Selected
        if entry.value is not None and (selected or option.state & QStyle.StateFlag.State_MouseOver):
            painter.setPen(
                palette.link().color() if selected and self._view.hasFocus() else Qt.PenStyle.NoPen
            )
            painter.setBrush(palette.midlight() if selected else palette.alternateBase())
            painter.drawRoundedRect(option.rect.toRectF().adjusted(0.5, 1.5, -0.5, -1.5), 7, 7)

        def write(text: str, area: QRect, *, small: bool, bold: bool = False, right: bool = False) -> int:
            font = QFont(self._view.font())
            font.setPointSizeF(font.pointSizeF() - small)
            font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
            painter.setFont(font)
            painter.setPen((palette.placeholderText() if small else palette.text()).color())
            fitted = painter.fontMetrics().elidedText(
                " ".join(text.split()), Qt.TextElideMode.ElideRight, area.width()
            )
            side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
            painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter, fitted)
            return painter.fontMetrics().horizontalAdvance(fitted)

        line = option.rect.adjusted(9, 6, -9, 0)
        line.setHeight(self._view.fontMetrics().height())
        if entry.value is None:
            write(entry.title, line.translated(0, 3), small=True, bold=True)
        else:
            taken = write(entry.aside, line, small=True, right=True)
            write(entry.title, line.adjusted(0, 0, -taken - 6, 0), small=False, bold=entry.strong)
            write(entry.detail, line.translated(0, line.height()), small=True)
        painter.restore()


class EntryList(QListWidget):
    entered = Signal()
    delete_pressed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self._empty = "Loading…"
        self.setProperty("role", "entries")
        self.setAccessibleName(name)
        self.setItemDelegate(_Delegate(self))
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def value(self) -> Any:
        return self.entries[self.currentRow()].value if self.currentRow() >= 0 else None

    def fill(self, entries: Sequence[Entry], empty: str) -> None:
        self._empty = empty
        if entries != self.entries:
            chosen, scrolled = self.value, self.verticalScrollBar().value()
            self.clear()
            self.entries = list(entries)
            for entry in entries:
                item = QListWidgetItem(
                    ", ".join(filter(None, (entry.title, entry.detail, entry.aside))), self
                )
                if entry.value is None:
                    item.setFlags(Qt.ItemFlag.NoItemFlags)
                else:
                    item.setToolTip(tooltip(f"{entry.title}\n{entry.detail}".strip()))
            self.choose(chosen)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
        self.viewport().update()

    def choose(self, value: Any) -> None:
        rows = (n for n, entry in enumerate(self.entries) if value is not None and entry.value == value)
        self.setCurrentRow(next(rows, -1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered.emit()
        elif event.key() == Qt.Key.Key_Delete and not event.isAutoRepeat():
            self.delete_pressed.emit()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.entries:
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.window().palette().placeholderText().color())
                area = self.viewport().rect().adjusted(12, 24, -12, 0)
                painter.drawText(area, Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap, self._empty)


class Panel(QWidget):
    """Loads its content only while it is in sight, and once for a burst of changes."""

    def __init__(self) -> None:
        super().__init__()
        self._loading = Job(self)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self.refresh)

    async def load(self) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        self._loading.start(self.load())

    def refresh_soon(self) -> None:
        if self.isVisible():
            self._settling.start()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
