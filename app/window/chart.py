"""A bar for each day: the share of its requests that needed no language model."""

from collections.abc import Sequence
from datetime import date

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

DAYS = 21


class Chart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._days: list[tuple[date, int, int]] = []
        self.setFixedHeight(84)
        self.setMouseTracking(True)
        self.setAccessibleName("Share answered locally, by day")

    def plot(self, days: Sequence[tuple[date, int, int]], today: date) -> None:
        counts = {day: (local, total) for day, local, total in days}
        recent = map(date.fromordinal, range(today.toordinal() - DAYS + 1, today.toordinal() + 1))
        self._days = [(day, *counts.get(day, (0, 0))) for day in recent]
        self.setAccessibleDescription("; ".join(_describe(*day) for day in self._days if day[2]))
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if 0 <= (index := int(event.position().x() * DAYS / self.width())) < len(self._days):
            self.setToolTip(_describe(*self._days[index]))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._days:
            return
        palette, step = self.window().palette(), self.width() / DAYS
        with QPainter(self) as painter:
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() - 2)
            painter.setFont(font)
            height = self.height() - painter.fontMetrics().height() - 3
            painter.setPen(palette.placeholderText().color())
            bottom, first = Qt.AlignmentFlag.AlignBottom, self._days[0][0]
            painter.drawText(self.rect(), bottom | Qt.AlignmentFlag.AlignLeft, f"{first.day} {first:%b}")
            painter.drawText(self.rect(), bottom | Qt.AlignmentFlag.AlignRight, "Today")
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for index, (_, local, total) in enumerate(self._days):
                bars = (
                    [(palette.mid(), height), (palette.accent(), height * local / total)]
                    if total
                    else [(palette.mid(), 2)]
                )
                for brush, length in bars:
                    painter.setBrush(brush)
                    painter.drawRoundedRect(QRectF(index * step + 1, height - length, step - 3, length), 2, 2)


def _describe(day: date, local: int, total: int) -> str:
    return (
        f"{day.day} {day:%b}: {local} of {total} answered locally"
        if total
        else f"{day.day} {day:%b}: no requests"
    )
