"""The window's frame. It imports nothing but Qt, so it can be typed into while the rest of Rote loads."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDockWidget, QMainWindow, QSizePolicy, QStackedWidget, QToolBar

from app.widgets.composer import Composer
from app.widgets.controls import column, frame, icon_button, key_name, row
from app.widgets.text import Line, label, paragraph
from app.widgets.theme import Theme, icon

if TYPE_CHECKING:
    from app.window.workspace import Workspace
    from dispatcher.core import Dispatcher

COLUMN_WIDTH = 720
_DRAFT_DELAY_MS = 700


class MainWindow(QMainWindow):
    closed = Signal()
    escaped = Signal()
    quit_requested = Signal()

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._state = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat, self)
        self.theme = Theme(self._stored("theme"), self)
        self.workspace: Workspace | None = None
        self._early: list[tuple[str, str]] = []
        self.setWindowTitle("Rote")
        self.setWindowIcon(icon("rote"))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)

        self.body = QStackedWidget()
        self.composer = Composer()
        self.composer.setMaximumWidth(COLUMN_WIDTH)
        bottom = row(None, self.composer, None, spacing=0, margins=(16, 4, 16, 12))
        bottom.setStretch(1, 1000)
        self.banners = column()
        layout = column(self.banners, self.body, bottom, spacing=0)
        layout.setStretch(1, 1)
        page = frame(layout, "page")
        page.setMinimumSize(340, 240)
        self.setCentralWidget(page)
        self.composer.completions.float_above(self.composer)

        self.sessions = self._dock("Sessions", "Ctrl+B", Qt.DockWidgetArea.LeftDockWidgetArea)
        self.learned = self._dock("Learned", "Ctrl+L", Qt.DockWidgetArea.RightDockWidgetArea)
        self.new_session = self.add_action("New session", "Ctrl+N", picture="new")
        self.open_modes = self.add_action("Modes", "Ctrl+Shift+M", picture="modes")
        self.open_settings = self.add_action("Settings", "Ctrl+,", picture="settings")
        self.add_action("Close", "Ctrl+W", self.close)
        self.add_action("Quit", "Ctrl+Q", self.quit_requested.emit)
        self.session_name = Line(role="muted")
        self.toolbar = self._build_toolbar()
        self.starting = label("Starting…", "small")
        self.starting.setContentsMargins(10, 0, 0, 0)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().setFixedHeight(self.fontMetrics().height() + 16)
        self.statusBar().addWidget(self.starting)

        self._saving = QTimer(self, singleShot=True, interval=_DRAFT_DELAY_MS)
        self._saving.timeout.connect(self._save_draft)
        self.composer.restore(self._stored("draft"), self._stored("attachment"))
        self.composer.changed.connect(self._saving.start)
        self.composer.submitted.connect(self._hold)
        self.resize(860, 680)
        self.restoreGeometry(QByteArray.fromBase64(self._stored("geometry").encode()))
        self.restoreState(QByteArray.fromBase64(self._stored("docks").encode()))
        self.composer.setFocus()

    def attach(self, dispatcher: "Dispatcher") -> None:
        """Bring the window to life, and send whatever was entered meanwhile."""
        from app.window.workspace import Workspace

        self.composer.submitted.disconnect(self._hold)
        self.statusBar().removeWidget(self.starting)
        self.workspace = Workspace(self, dispatcher)
        while self._early:
            self.workspace.prompter.submit(*self._early.pop(0))

    def fail(self, reason: str) -> None:
        self.starting.setText("Not running")
        parts = (paragraph("Rote could not start", "figure"), paragraph(reason, "error"))
        self.body.addWidget(frame(column(None, *parts, None, margins=(32, 16, 32, 16))))
        self.composer.submitted.disconnect(self._hold)
        self.composer.submitted.connect(self.composer.restore)
        if self._early:
            self.composer.restore(*self._early[-1])

    def present(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.composer.setFocus()

    def set_theme(self, choice: str) -> None:
        self.theme.choose(choice)
        self._state.setValue("theme", choice)

    def save_state(self) -> None:
        self._save_draft()
        for key, value in (("geometry", self.saveGeometry()), ("docks", self.saveState())):
            self._state.setValue(key, value.toBase64().toStdString())
        self._state.sync()

    def add_action(
        self, name: str, keys: str, act: Callable[[], object] | None = None, picture: str = ""
    ) -> QAction:
        action = _dress(QAction(name, self), keys, picture)
        if act:
            action.triggered.connect(lambda: act())
        self.addAction(action)
        return action

    def closeEvent(self, event: QCloseEvent) -> None:
        self.save_state()
        self.closed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and not event.isAutoRepeat():
            self.escaped.emit()

    def focusNextPrevChild(self, next: bool) -> bool:
        # Qt tabs through widgets in the order they were made, which would put the newest card last.
        if self.workspace:
            self.workspace.order_tabs()
        return super().focusNextPrevChild(next)

    def _dock(self, name: str, keys: str, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(name, self)
        dock.setObjectName(name)
        dock.setAllowedAreas(Qt.DockWidgetArea.LeftDockWidgetArea | Qt.DockWidgetArea.RightDockWidgetArea)
        dock.setMinimumWidth(280)
        close = icon_button("close", f"Close {name}", dock.close)
        dock.setTitleBarWidget(frame(row(label(name, "strong"), None, close, margins=(12, 8, 8, 6))))
        self.addDockWidget(area, dock)
        dock.hide()
        self.addAction(_dress(dock.toggleViewAction(), keys, name.lower()))
        return dock

    def _build_toolbar(self) -> QToolBar:
        bar = self.addToolBar("Main")
        bar.setObjectName("Main")
        bar.setMovable(False)
        bar.setIconSize(QSize(20, 20))
        self.session_name.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.session_name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        title = frame(row(self.session_name, margins=(32, 0, 0, 0)))  # Offsets the third button on the right.
        title.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addActions([self.sessions.toggleViewAction(), self.new_session])
        bar.addWidget(title)
        bar.addActions([self.open_modes, self.learned.toggleViewAction(), self.open_settings])
        for action in bar.actions():
            if action.text():
                bar.widgetForAction(action).setAccessibleName(action.text())
        return bar

    def _hold(self, text: str, attachment: str) -> None:
        self._early.append((text, attachment))

    def _stored(self, key: str) -> str:
        return value if isinstance(value := self._state.value(key), str) else ""

    def _save_draft(self) -> None:
        unsent = self._early[-1] if self._early and not self.composer.text else None
        text, attachment = unsent or (self.composer.text, self.composer.attachment)
        self._state.setValue("draft", text)
        self._state.setValue("attachment", attachment)


def _dress(action: QAction, keys: str, picture: str) -> QAction:
    action.setShortcut(QKeySequence(keys))
    action.setAutoRepeat(False)
    action.setToolTip(f"{action.text()} ({key_name(keys)})")
    if picture:
        action.setIcon(icon(picture))
    return action
