"""Quick ask: one request and its answer, over whatever the user is doing."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QBitmap, QCursor, QKeyEvent, QKeySequence, QPainter, QResizeEvent, QShortcut
from PySide6.QtWidgets import QApplication, QLabel, QScrollArea, QWidget

from app.widgets.composer import Composer
from app.widgets.controls import PushButton, column, discard, frame, key_name, row
from app.widgets.tasks import watch
from app.widgets.text import label
from app.widgets.theme import icon

if TYPE_CHECKING:
    from app.widgets.prompter import Prompter
    from app.widgets.turn_view import TurnView
    from dispatcher.core import Dispatcher
    from dispatcher.events import Event

_WIDTH, _TALLEST, _RADIUS = 640, 540, 9
_CONTINUE = "Ctrl+O"
_OPEN = ("working", "running", "proposed", "question")


class Popup(QWidget):
    """Like the main window, it can be typed into before there is a dispatcher."""

    continued = Signal(str, str)
    """The user wants the main window. Gives the unsent request and its attachment."""

    def __init__(self) -> None:
        kind = Qt.WindowType
        # A dialog or a tool window would bring the main window forward with it.
        super().__init__(None, kind.Window | kind.FramelessWindowHint | kind.WindowStaysOnTopHint)
        self._masked = QApplication.platformName() == "xcb"  # X11 may have no compositor to blend corners.
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground, not self._masked)
        self.setWindowTitle("Quick ask")
        self.setWindowIcon(icon("rote"))
        self.view: TurnView | None = None
        self._prompter: Prompter | None = None
        self._early: list[tuple[str, str]] = []
        self._newest, self._unseen = 0, False

        self.composer = Composer(Qt.AlignmentFlag.AlignVCenter)
        self.composer.setProperty("role", "quick")
        self._turns = column(margins=(10, 4, 10, 4))
        self._turns.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._page = QScrollArea(widgetResizable=True)
        self._page.setProperty("role", "answer")
        self._page.setWidget(frame(self._turns, "page"))
        self._page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._page.setMinimumHeight(1)
        self._hint = label("Starting…", "small")
        logo = QLabel()
        logo.setPixmap(icon("rote").pixmap(16))
        onward = PushButton(f"Continue in Rote ({key_name(_CONTINUE)})", self._continue, "quiet")
        self._footer = frame(row(logo, self._hint, None, onward, spacing=8, margins=(16, 5, 8, 5)), "footer")
        layout = column(self.composer, self.composer.completions, self._page, self._footer, spacing=0)
        layout.setStretchFactor(self._page, 1)
        self._body = frame(layout, "popup")
        self._body.setParent(self)  # In no layout, so that only `_fit` sizes the window.

        self._fitting = QTimer(self, singleShot=True, interval=0)
        self._fitting.timeout.connect(self._fit)
        for part in filter(None, (self._body, self._page.widget())):
            part.installEventFilter(self)
        bar = self._page.verticalScrollBar()
        self.composer.paged.connect(lambda by: bar.setValue(bar.value() + by * bar.pageStep()))
        self.composer.submitted.connect(self._hold)
        self.composer.confirmed.connect(lambda control: self.view and self.view.confirm(control))
        self.composer.stopped.connect(lambda: self.view and self.view.dismiss())
        self.composer.escaped.connect(self._escape)
        QShortcut(QKeySequence(_CONTINUE), self, self._continue)
        QShortcut(QKeySequence("Ctrl+E"), self, lambda: self.view.edit() if self.view else None)
        self.ensurePolished()
        self.composer.input.fit()  # To its larger font.
        self._fit()
        self.winId()  # Makes the native window now, rather than at the first hotkey.

    def attach(self, dispatcher: "Dispatcher") -> None:
        from app.widgets.prompter import Prompter

        self._dispatcher = dispatcher
        self.composer.submitted.disconnect(self._hold)
        self._prompter = Prompter(self.composer, dispatcher, "popup")
        self._hint.setText("Esc closes")
        watch(self, dispatcher, self._on_event)
        while self._early:
            self._prompter.submit(*self._early.pop(0))

    def present(self) -> None:
        """Starts afresh, unless a turn still needs the user or ended while they were away."""
        if not self.isVisible():
            if self.view and self.view.turn.status not in _OPEN and not self._unseen:
                self._clear()
            elif self.view and self.view.turn.status == "proposed" and not self._editing:
                self.view.show_turn(self.view.turn)  # Restarts the moment in which Enter accepts nothing.
            self._unseen = False
            area = (QApplication.screenAt(QCursor.pos()) or self.screen()).availableGeometry()
            self._fit()
            self.move(area.center().x() - self.width() // 2, area.top() + area.height() // 5)
            self.composer.input.selectAll()
        self.show()
        self.activateWindow()
        self.composer.setFocus()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and not self.isActiveWindow():
            self._leave_unless_asking()
        super().changeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and not event.isAutoRepeat():
            self._escape()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._masked:
            shape = QBitmap(self.size())
            shape.clear()
            with QPainter(shape) as painter:
                painter.setBrush(Qt.GlobalColor.color1)
                painter.drawRoundedRect(self.rect().adjusted(0, 0, -1, -1), _RADIUS, _RADIUS)
            self.setMask(shape)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._fitting.start()
        return False

    @property
    def _editing(self) -> bool:
        from app.widgets.editor import Editor

        return any(editor.isVisibleTo(self) for editor in self.findChildren(Editor))

    def _fit(self) -> None:
        room = self.screen().availableSize()
        width, tallest = min(_WIDTH, room.width()), min(_TALLEST, room.height() * 3 // 4)
        parts = (self.composer, self.composer.completions, self._footer)
        height = 2 + sum(_height(part) for part in parts if not part.isHidden())
        self._page.setVisible(self.view is not None and self.composer.completions.isHidden())
        if not self._page.isHidden():
            height = min(height + self._turns.totalHeightForWidth(width - 2) + 2, tallest)
        self.setFixedSize(width, height)
        self._body.resize(width, height)

    def _clear(self) -> None:
        if self.view:
            discard(self.view)
        self.view = None
        self.composer.set_busy(False)
        self._fitting.start()

    def _leave_unless_asking(self) -> None:
        if not (QApplication.activeModalWidget() or QApplication.activePopupWidget()):
            self.hide()

    def _escape(self) -> None:
        editing = self.view and self._editing
        if self.view:
            self.view.dismiss()
        if editing:
            self.composer.setFocus()
        else:
            self.hide()
            self._clear()

    def _continue(self) -> None:
        self.hide()
        self._clear()
        self.continued.emit(self.composer.text, self.composer.attachment)

    def _hold(self, text: str, attachment: str) -> None:
        self._early.append((text, attachment))

    def _on_event(self, event: "Event") -> None:
        from app.widgets.turn_view import TurnView
        from dispatcher.events import TextStreamed, TurnChanged

        match event:
            case TurnChanged(turn) if self.view and turn.id == self.view.turn.id:
                self._unseen = self.view.busy and not self.isVisible()
                self.view.show_turn(turn)
            case TurnChanged(turn) if turn.surface == "popup" and turn.id > self._newest:
                self._clear()
                self._newest, self.view = turn.id, TurnView(self._dispatcher, turn, "popup")
                self.view.acted.connect(self.composer.setFocus)
                self._turns.addWidget(self.view)
                self.view.show()
            case TextStreamed(turn_id, text) if self.view and turn_id == self.view.turn.id:
                self.view.stream(text)
        self.composer.set_busy(bool(self.view and self.view.busy))


def _height(widget: QWidget) -> int:
    return min(max(widget.sizeHint().height(), widget.minimumHeight()), widget.maximumHeight())
