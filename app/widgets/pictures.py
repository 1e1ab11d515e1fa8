"""A result's rows as thumbnails, each read and scaled on another thread."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QImageIOHandler,
    QImageReader,
    QKeyEvent,
    QMouseEvent,
    QPixmap,
    QShowEvent,
)
from PySide6.QtWidgets import QFrame
from shiboken6 import isValid

from app.widgets.controls import Flow, PushButton, column
from app.widgets.tasks import spawn
from app.widgets.text import Line, label, tooltip
from dispatcher.sdk import Row

_AT_A_TIME = 12
_TILE, _ALONE = QSize(148, 111), QSize(360, 240)
_SUFFIXES = {".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".avif"}
_FORMATS = {suffix[1:] for suffix in _SUFFIXES}
"""Not SVG or PDF, which can refer to other files."""
_READERS = ThreadPoolExecutor(2, thread_name_prefix="pictures")


def thumbnail(path: Path, box: QSize) -> QImage | str:
    """The picture, upright and no larger than the box, or why there is none."""
    if not path.is_absolute() or str(path).startswith(("//", "\\\\")):  # Windows would call that server.
        return "Not on this computer"
    try:
        if not path.is_file():
            return "Moved or deleted"
    except OSError:
        return "Cannot be read"
    reader = QImageReader(str(path))
    reader.setDecideFormatFromContent(True)
    if path.suffix.lower() not in _SUFFIXES or reader.format().toStdString() not in _FORMATS:
        return "No preview"
    reader.setAutoTransform(True)
    if reader.transformation() & QImageIOHandler.Transformation.TransformationRotate90:
        box = box.transposed()  # Scaling comes before turning.
    size = reader.size()
    fitted = size.scaled(box.boundedTo(size), Qt.AspectRatioMode.KeepAspectRatio)
    reader.setScaledSize(fitted.expandedTo(QSize(1, 1)))
    image = reader.read()
    return "No preview" if image.isNull() else image


class Tile(QFrame):
    """A click runs the row's call, or else opens the picture in the system's viewer."""

    def __init__(self, item: Row, size: QSize, open_row: Callable[[Row], object]) -> None:
        super().__init__()
        self._item, self._open_row, self._asked = item, open_row, False
        self.setProperty("role", "link-row")
        self.setAccessibleName(", ".join(filter(None, (item.title, item.detail))))
        self.setToolTip(tooltip(str(item.picture or "")))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.image = label(role="picture")
        self.image.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.image.setFixedSize(size)
        lines = [Line(text, role) for text, role in ((item.title, ""), (item.detail, "small")) if text]
        for line in lines:
            line.setFixedWidth(size.width())
        self.setLayout(column(self.image, *lines, None, spacing=2, margins=(3, 3, 3, 3)))

    def showEvent(self, event: QShowEvent) -> None:
        if not self._asked:
            self._asked = True
            spawn(self._load())

    async def _load(self) -> None:
        ratio, path = self.devicePixelRatioF(), self._item.picture or Path()
        loop = asyncio.get_running_loop()
        image = await loop.run_in_executor(_READERS, thumbnail, path, self.image.size() * ratio)
        if not isValid(self):
            return
        if isinstance(image, str):
            self.image.setText(image)
        else:
            image.setDevicePixelRatio(ratio)
            self.image.setPixmap(QPixmap.fromImage(image))

    def _open(self) -> None:
        if self._item.call:
            self._open_row(self._item)
        elif not self.image.pixmap().isNull():  # What is no picture might be a program.
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._item.picture)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._open()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The first click has opened it."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return) and not event.isAutoRepeat():
            self._open()
        else:
            super().keyPressEvent(event)


class PicturesView(QFrame):
    """The first pictures of a result, and the rest on request."""

    def __init__(self, rows: Sequence[Row], open_row: Callable[[Row], object]) -> None:
        super().__init__()
        self._rows, self._open_row, self._tiles = rows, open_row, Flow(spacing=2)
        self._more = PushButton("", self._draw, "quiet")
        layout = column(self._tiles, spacing=2)
        layout.addWidget(self._more, alignment=Qt.AlignmentFlag.AlignLeft)
        self.setLayout(layout)
        self._draw()

    def _draw(self) -> None:
        drawn, size = self._tiles.count(), _ALONE if len(self._rows) == 1 else _TILE
        for item in self._rows[drawn : drawn + _AT_A_TIME]:
            self._tiles.addWidget(Tile(item, size, self._open_row))
        left = len(self._rows) - self._tiles.count()
        self._more.setText(f"Show more ({left:,} left)")
        self._more.setVisible(left > 0)
