"""Text as text. Qt guesses at markup in labels and tooltips, and reads "&" in menus, unless told not to."""

import html
import math
import re

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import QPainter, QPaintEvent, QTextOption, QWheelEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QTextBrowser, QWidget

_LONG_WORD = re.compile(r"\S{28}")


def tooltip(text: str) -> str:
    wrap = "pre-wrap" if len(text) > 80 else "pre"
    return f'<p style="white-space:{wrap}">{html.escape(text[:2000])}</p>' if text else ""


def literal(text: str) -> str:
    """For a button or a menu item."""
    return " ".join(text.split()).replace("&", "&&")


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    widget.setText(text)
    return widget


def paragraph(text: str, role: str = "") -> QWidget:
    """Wrapped and selectable. A label is the cheaper widget, but would cut off a long address."""
    if _LONG_WORD.search(text):
        document = Document(role)
        document.setPlainText(text)
        return document
    widget = label(text, role, wrap=True)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    widget.setMinimumWidth(1)
    return widget


class Line(QLabel):
    """One line that ends in an ellipsis where there is no room."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(" ".join(text.split()))
        self.setMinimumWidth(1)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        fitted = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), fitted)


class Document(QTextBrowser):
    """Selectable text, as tall as its content, that loads nothing and follows no link by itself."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setOpenLinks(False)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(0)
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.textChanged.connect(self.updateGeometry)

    def loadResource(self, type: int, name: QUrl | str) -> bytes:
        return b""  # Given None, Qt would try the file itself.

    def heightForWidth(self, width: int) -> int:
        document = self.document()
        if (shown := document.textWidth()) == width:
            return math.ceil(document.size().height())
        # Told of a new size, the widget would put its own width back before the height is read.
        with QSignalBlocker(document.documentLayout()):
            document.setTextWidth(width)
            height = math.ceil(document.size().height())
            document.setTextWidth(shown)
        return height

    def sizeHint(self) -> QSize:
        return QSize(400, self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(1, self.fontMetrics().height())

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
