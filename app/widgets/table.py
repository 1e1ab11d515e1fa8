"""A result's rows as a table. Only the cells in sight are drawn, and always as plain text."""

import re
from collections.abc import Callable

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QTableView

from app.widgets.text import shorten, tooltip
from dispatcher.sdk import Result, Row

_ROWS_IN_SIGHT = 12
_ROWS_MEASURED = 200
_NARROWEST = 90
"""Below this, the table scrolls sideways and squeezes a column no further."""
_PADDING = 22
_NUMBER = re.compile(r"[-+]?[\d.,]*")
_Role = Qt.ItemDataRole
Index = QModelIndex | QPersistentModelIndex


def _line(cell: str) -> str:
    return " ".join(shorten(cell, 300).split())


class _Cells(QAbstractTableModel):
    def __init__(self, result: Result, parent: QTableView) -> None:
        super().__init__(parent)
        self.headings, *self.rows = result.grid()
        self._alignments = [
            Qt.AlignmentFlag.AlignVCenter
            | (
                Qt.AlignmentFlag.AlignRight
                if all(map(_NUMBER.fullmatch, cells))
                else Qt.AlignmentFlag.AlignLeft
            )
            for cells in zip(*self.rows[:_ROWS_MEASURED], strict=True)
        ]

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        cell = self.rows[index.row()][index.column()]
        if role == _Role.TextAlignmentRole:
            return self._alignments[index.column()]
        if role == _Role.ToolTipRole:
            return tooltip(cell)
        return _line(cell) if role == _Role.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _Role.TextAlignmentRole:
            return self._alignments[section]
        return _line(self.headings[section]) if role == _Role.DisplayRole else None


class TableView(QTableView):
    """Ctrl+C copies the selected cells. A double click or Enter runs a row's call."""

    def __init__(self, result: Result, open_row: Callable[[Row], object]) -> None:
        super().__init__()
        self.setProperty("role", "table")
        self.setAccessibleName(shorten(result.text, 200) or "Table")
        self._rows, self._open_row, self._cells = result.rows, open_row, _Cells(result, self)
        self.setModel(self._cells)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.doubleClicked.connect(self._open)
        advance = self.fontMetrics().horizontalAdvance
        self._wanted = [
            max(advance(_line(cell)) for cell in cells) + _PADDING
            for cells in zip(self._cells.headings, *self._cells.rows[:_ROWS_MEASURED], strict=True)
        ]
        self.ensurePolished()
        self._fit_height(scrolls_sideways=False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.viewport().width()
        widths = _shared(self._wanted, room)
        for number, width in enumerate(widths):
            self.setColumnWidth(number, width)
        self._fit_height(scrolls_sideways=sum(widths) > room)
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            lines: dict[int, list[str]] = {}
            for number, place in sorted((index.row(), index.column()) for index in self.selectedIndexes()):
                lines.setdefault(number, []).append(self._cells.rows[number][place])
            QApplication.clipboard().setText("\n".join("\t".join(cells) for cells in lines.values()))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            self._open(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _open(self, index: QModelIndex) -> None:
        if index.isValid() and (item := self._rows[index.row()]).call:
            self._open_row(item)

    def _fit_height(self, scrolls_sideways: bool) -> None:
        rows = min(len(self._rows), _ROWS_IN_SIGHT) * self.verticalHeader().defaultSectionSize()
        bar = self.horizontalScrollBar().sizeHint().height() if scrolls_sideways else 0
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows + bar)


def _shared(wanted: list[int], room: int) -> list[int]:
    """Narrow columns get what they want, and the wide ones share the rest. The widest takes any spare."""
    widths, order = list(wanted), sorted(range(len(wanted)), key=wanted.__getitem__)
    for done, number in enumerate(order):
        least = min(wanted[number], _NARROWEST)
        share = room // (len(order) - done)
        widths[number] = max(least, share if number == order[-1] else min(wanted[number], share))
        room -= widths[number]
    return widths
