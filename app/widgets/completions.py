"""The lines that what is typed could become."""

from collections.abc import Mapping

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem, QWidget

_COMPLETION_ROWS = 6
_NOTE = Qt.ItemDataRole.AccessibleDescriptionRole
_NOTES_START = 200


class _Delegate(QStyledItemDelegate):
    """Draws a line's note after it, as far as there is room."""

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        metrics = option.fontMetrics
        area = option.rect.adjusted(max(metrics.horizontalAdvance(index.data()) + 28, _NOTES_START), 0, -8, 0)
        note = metrics.elidedText(index.data(_NOTE) or "", Qt.TextElideMode.ElideRight, area.width())
        painter.save()
        painter.setPen(option.widget.window().palette().placeholderText().color())
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, note)
        painter.restore()


class Completions(QListWidget):
    """Put it in a layout, or have it `float_above` the composer."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._above: QWidget | None = None
        self.setProperty("role", "completions")
        self.setAccessibleName("Completions")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_Delegate(self))
        self.hide()

    def float_above(self, widget: QWidget) -> None:
        self._above = widget
        self.setParent(widget.window())

    def offer(self, lines: list[str], notes: Mapping[str, str] | None = None) -> None:
        self.clear()
        for line in lines:
            QListWidgetItem(line, self).setData(_NOTE, (notes or {}).get(line, ""))
        self.setVisible(bool(lines))
        self.setFixedHeight(
            min(self.count(), _COMPLETION_ROWS) * self.sizeHintForRow(0) + 2 * self.frameWidth()
        )
        if self._above:
            self.resize(self._above.width(), self.height())
            self.move(self._above.mapTo(self.window(), QPoint(0, -self.height() - 6)))
            self.raise_()

    def step(self, by: int) -> None:
        """Past either end, nothing is chosen and Enter sends what was typed."""
        self.setCurrentRow((self.currentRow() + 1 + by) % (self.count() + 1) - 1)
