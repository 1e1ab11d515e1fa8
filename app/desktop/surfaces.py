"""The window, the popup and the tray icon: which is showing, and that one of them is always in reach."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon

from app.desktop.focus import bring_forward
from app.desktop.popup import Popup
from app.widgets.theme import icon
from app.window.main_window import MainWindow
from dispatcher.profile import Profile

if TYPE_CHECKING:
    from app.desktop.hotkeys import Hotkey
    from dispatcher.core import Dispatcher

_TRAY_CHECK_MS = 5000
"""Qt does not say when a tray goes. At login, one may also take this long to come."""


class Surfaces(QObject):
    def __init__(self, window: MainWindow, profile: Profile, leave: Callable[[], None]) -> None:
        super().__init__(window)
        self._window, self._leave, self._failed = window, leave, False
        window.closed.connect(self._on_closed)
        window.quit_requested.connect(leave)

        self._menu = QMenu(window)
        self._quick = self._menu.addAction("Quick ask", lambda: self.open("quick"))
        self._menu.addAction("Open Rote", lambda: self.open("window"))
        self._settings = self._menu.addAction("Settings…", self._show_settings)
        self._settings.setEnabled(False)
        self._menu.addSeparator()
        self._menu.addAction("Quit", leave)
        self._tray = QSystemTrayIcon(icon("rote"), self)
        self._tray.setToolTip("Rote" if profile.name == "default" else f"Rote ({profile.name})")
        self._tray.setContextMenu(self._menu)
        self._tray.activated.connect(self._on_tray)
        self._tray.show()
        self._guard = QTimer(self, interval=_TRAY_CHECK_MS, timerType=Qt.TimerType.VeryCoarseTimer)
        self._guard.timeout.connect(self._keep_in_reach)
        self._guard.start()

    @cached_property
    def popup(self) -> Popup:
        popup = Popup()
        popup.continued.connect(self._continue)
        return popup

    def attach(self, dispatcher: "Dispatcher", hotkey: "Hotkey") -> None:
        self._window.attach(dispatcher)
        self.popup.attach(dispatcher)
        self._settings.setEnabled(True)
        hotkey.pressed.connect(self._toggle_popup)
        hotkey.changed.connect(lambda: self._quick.setText(f"Quick ask\t{hotkey.bound}".strip()))

    def fail(self, reason: str) -> None:
        self._failed = True
        self._window.fail(reason)
        self.popup.hide()
        self.open("window")

    def open(self, what: str, token: str = "") -> None:
        if what == "quick" and not self._failed:
            self._keep_in_reach()
            self.popup.present()
            bring_forward(self.popup, token)
        elif what != "tray":
            self._window.present()
            bring_forward(self._window, token)

    def close(self) -> None:
        self._guard.stop()
        self._window.save_state()
        self._tray.hide()
        for widget in QApplication.topLevelWidgets():
            widget.hide()

    def _toggle_popup(self, token: str = "") -> None:
        if self.popup.isVisible():
            self.popup.hide()
        else:
            self.open("quick", token)

    def _on_tray(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            if QApplication.platformName() != "cocoa":  # There, the click has opened the menu.
                self._toggle_popup()
        elif reason != QSystemTrayIcon.ActivationReason.Context:
            self.popup.hide()
            self.open("window")

    def _on_closed(self) -> None:
        if self._failed or not QSystemTrayIcon.isSystemTrayAvailable():
            self._leave()
        else:
            self._guard.start()

    def _keep_in_reach(self) -> None:
        if self._window.isVisible():
            self._guard.stop()
        elif not QSystemTrayIcon.isSystemTrayAvailable():
            self._window.showMinimized()

    def _show_settings(self) -> None:
        self.open("window")
        self._window.open_settings.trigger()

    def _continue(self, text: str, attachment: str) -> None:
        self.open("window")
        composer = self._window.composer
        if not composer.text and not composer.attachment:  # Otherwise each keeps its own draft.
            composer.restore(text, attachment)
            self.popup.composer.set_text("")
            self.popup.composer.attach("")
        if workspace := self._window.workspace:
            workspace.transcript.show_end()
