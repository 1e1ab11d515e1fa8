"""Where the user types. It knows no dispatcher, so that it can be shown before one is loaded."""

import time

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QFocusEvent, QInputMethodEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from app.widgets.completions import Completions
from app.widgets.controls import column, frame, icon_button, row
from app.widgets.dialogs import tell
from app.widgets.text import Line, shorten, tooltip
from app.widgets.theme import icon

LONG_PASTE = 1000
"""From this many characters, a paste becomes an attachment."""
LONGEST_ATTACHMENT = 200_000
DOUBLED_SECONDS = 0.4
"""An Enter this soon after another, or after a card appears, was not meant for the card."""

_COMMIT_SECONDS = 0.03
_MOST_LINES = 7
_Key, _Modifier = Qt.Key, Qt.KeyboardModifier
_ENTER = (_Key.Key_Return, _Key.Key_Enter)


class _Input(QPlainTextEdit):
    def __init__(self, composer: "Composer") -> None:
        super().__init__(placeholderText="Ask Rote, or type @ for commands", tabChangesFocus=True)
        self.setAccessibleName("Request")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._composer = composer
        self._composing, self._committed_at = False, 0.0
        self.document().documentLayout().documentSizeChanged.connect(self.fit)

    def fit(self) -> None:
        lines = min(max(int(self.document().size().height()), 1), _MOST_LINES)
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 9)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        super().inputMethodEvent(event)  # First, as loading a font for the text can take a while.
        if self._composing and not event.preeditString():
            self._committed_at = time.monotonic()
        self._composing = bool(event.preeditString())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Some input methods commit their text, then pass on the key that did it.
        if self._composing or time.monotonic() - self._committed_at < _COMMIT_SECONDS:
            if event.key() not in (*_ENTER, _Key.Key_Escape):
                super().keyPressEvent(event)
        elif not self._composer.take_key(event):
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        # X11 repeats a held key as a release and a press, and Qt does not always mark them as repeats.
        if event.key() in _ENTER:
            self._composer.entered_at = time.monotonic()
        super().keyReleaseEvent(event)

    def focusNextPrevChild(self, next: bool) -> bool:
        return (next and self._composer.complete()) or super().focusNextPrevChild(next)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._composer.completions.hide()
        super().focusOutEvent(event)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if len(text := source.text()) < LONG_PASTE:
            self.insertPlainText(text)
        else:
            self._composer.attach("\n\n".join(filter(None, (self._composer.attachment, text))))


class Composer(QFrame):
    submitted = Signal(str, str)
    """The request and its attachment."""
    confirmed = Signal(bool)
    """A deliberate Enter with nothing typed. True when Ctrl was down."""
    escaped = Signal()
    stopped = Signal()
    paged = Signal(int)
    typed = Signal(str)
    """The user changed the text, which may now be completed."""
    changed = Signal()

    def __init__(self, button_at: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignBottom) -> None:
        super().__init__()
        self.setProperty("role", "composer")
        self.attachment = ""
        self.history: list[str] = []
        """What Up recalls, oldest first."""
        self._recalled, self._unsent = 0, ""
        self.entered_at, self._busy, self._setting = 0.0, False, False

        self.completions = Completions(self)
        self.completions.itemClicked.connect(self.complete)
        self.input = _Input(self)
        self.input.textChanged.connect(self._on_text)
        self._send = icon_button("send", "Send", self._press_button, "send")
        self._send.setFixedSize(28, 28)
        self._send.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._summary = Line(role="small")
        remove = icon_button("close", "Remove the attachment", lambda: self.attach(""))
        self._chip = frame(row(self._summary, None, remove, margins=(10, 2, 2, 2)), "sunken")

        line = row(self.input, self._send)
        line.setAlignment(self._send, button_at)
        self.setLayout(column(self._chip, line, margins=(10, 7, 7, 7)))
        self.setFocusProxy(self.input)
        self.attach("")
        self.input.fit()

    @property
    def text(self) -> str:
        return self.input.toPlainText()

    def set_text(self, text: str) -> None:
        self._setting = True
        self.input.setPlainText(text)
        self._setting = False
        self.input.moveCursor(QTextCursor.MoveOperation.End)
        self.completions.hide()

    def restore(self, text: str, attachment: str) -> None:
        """Give back a request that could not be sent, unless another is being written."""
        if not self.text and not self.attachment:
            self.set_text(text)
            self.attach(attachment)

    def attach(self, text: str) -> None:
        if len(text) > LONGEST_ATTACHMENT:
            tell(self, f"That is too long to attach. The limit is {LONGEST_ATTACHMENT:,} characters.")
            return
        self.attachment = text
        self._summary.setText(describe_attachment(text))
        self._chip.setToolTip(tooltip(shorten(text, 600)))
        self._chip.setVisible(bool(text))
        self._refresh()

    def set_busy(self, busy: bool) -> None:
        """While a request runs and nothing is typed, the button stops it."""
        self._busy = busy
        self._draw_button()

    def complete(self) -> bool:
        if self.completions.isHidden():
            return False
        self.set_text(self.completions.item(max(self.completions.currentRow(), 0)).text())
        self.typed.emit(self.text)
        return True

    def take_key(self, event: QKeyEvent) -> bool:
        offering = not self.completions.isHidden()
        match event.key():
            case _Key.Key_Return | _Key.Key_Enter if event.modifiers() & _Modifier.ShiftModifier:
                self.input.insertPlainText("\n")
            case _Key.Key_Return | _Key.Key_Enter:
                self._enter(event, offering and self.completions.currentRow() >= 0)
            case _Key.Key_Escape if offering:
                self.completions.hide()
            case _Key.Key_Escape:
                if not event.isAutoRepeat():
                    self.escaped.emit()
            case _Key.Key_Up | _Key.Key_Down if not event.modifiers() & ~_Modifier.KeypadModifier:
                by = -1 if event.key() == _Key.Key_Up else 1
                if not offering:
                    return self._recall(by)
                self.completions.step(by)
            case _Key.Key_PageUp | _Key.Key_PageDown:
                self.paged.emit(-1 if event.key() == _Key.Key_PageUp else 1)
            case _:
                return False
        return True

    def _enter(self, event: QKeyEvent, chosen: bool) -> None:
        before, self.entered_at = self.entered_at, time.monotonic()
        if event.isAutoRepeat():
            return
        if chosen:
            self.complete()
        elif self.text.strip():
            self._submit()
        elif self.entered_at - before > DOUBLED_SECONDS and not self.attachment:
            self.confirmed.emit(bool(event.modifiers() & _Modifier.ControlModifier))

    def _submit(self) -> None:
        text, attachment = self.text.strip(), self.attachment
        self._recalled = 0
        self.set_text("")
        self.attach("")
        self.submitted.emit(text, attachment)

    def _recall(self, by: int) -> bool:
        move = QTextCursor.MoveOperation.Up if by < 0 else QTextCursor.MoveOperation.Down
        back = self._recalled - by
        if self.input.textCursor().movePosition(move) or not 0 <= back <= len(self.history):
            return False
        if not self._recalled:
            self._unsent = self.text
        self._recalled = back
        self.set_text(self.history[-back] if back else self._unsent)
        return True

    def _press_button(self) -> None:
        if self.text.strip():
            self._submit()
        else:
            self.stopped.emit()

    def _on_text(self) -> None:
        self._refresh()
        if not self._setting:
            self.completions.setCurrentRow(-1)
            self.typed.emit(self.text)

    def _refresh(self) -> None:
        self._draw_button()
        self.changed.emit()

    def _draw_button(self) -> None:
        typed = bool(self.text.strip())
        meaning = "Stop" if self._busy and not typed else "Send"
        self._send.setEnabled(typed or self._busy)
        if meaning != self._send.accessibleName():
            self._send.setIcon(icon(meaning.lower()))
            self._send.setAccessibleName(meaning)
            self._send.setToolTip(meaning)


def describe_attachment(text: str) -> str:
    return f"Pasted text, {len(text):,} characters: {' '.join(text[:200].split())}"
