"""The settings that are about the desktop: the hotkey, and starting at login."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence, QShowEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QKeySequenceEdit, QLineEdit, QWidget

from app.desktop import launcher
from app.desktop.hotkeys import Hotkey
from app.widgets.controls import PushButton, column, frame, icon_button, row
from app.widgets.dialogs import tell
from app.widgets.text import label

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


class DesktopPreferences(QWidget):
    def __init__(self, dispatcher: "Dispatcher") -> None:
        super().__init__()
        self._profile = dispatcher.profile
        self._login = QCheckBox()
        self._login.setAccessibleName("Start at login")
        self._login.clicked.connect(self._set_login)
        layout = column(row(label("Start at login, in the tray"), None, self._login), spacing=10)
        if hotkey := getattr(dispatcher.host, "hotkey", None):
            layout.insertWidget(0, _HotkeyRows(hotkey, launcher.command_line(self._profile, "quick")))
        self.setLayout(layout)

    def showEvent(self, event: QShowEvent) -> None:
        self._login.setChecked(launcher.starts_at_login(self._profile))

    def _set_login(self, wanted: bool) -> None:
        try:
            launcher.set_start_at_login(self._profile, wanted)
        except OSError as error:
            self._login.setChecked(not wanted)
            tell(self, f"That could not be changed: {error}")


class _HotkeyRows(QWidget):
    def __init__(self, hotkey: Hotkey, command: str) -> None:
        super().__init__()
        self._hotkey = hotkey
        self._keys = QKeySequenceEdit(maximumSequenceLength=1)
        self._keys.setAccessibleName("Quick-ask hotkey")
        self._keys.setFixedWidth(150)
        self._keys.keySequenceChanged.connect(self._choose)
        off = icon_button("close", "Use no hotkey", lambda: hotkey.choose(""))
        self._note = label(role="small", wrap=True)
        shown = QLineEdit(command, readOnly=True, cursorPosition=0)
        shown.setAccessibleName("Command to bind")
        copy = PushButton("Copy", lambda: QApplication.clipboard().setText(command))
        advice = label("You can bind a key to this command in your desktop's settings:", "small", wrap=True)
        self._instead = frame(column(advice, row(shown, copy)))
        self.setLayout(
            column(row(label("Quick-ask hotkey"), None, off, self._keys), self._note, self._instead)
        )
        hotkey.changed.connect(self._draw)
        self._draw()

    def _choose(self, keys: QKeySequence) -> None:
        if not keys.isEmpty():  # It is also emptied as recording starts.
            self._hotkey.choose(keys.toString())

    def _draw(self) -> None:
        hotkey = self._hotkey
        self._keys.blockSignals(True)
        self._keys.setKeySequence(QKeySequence(hotkey.keys))
        self._keys.blockSignals(False)
        self._note.setText(hotkey.note)
        self._note.setVisible(bool(hotkey.note))
        self._instead.setVisible(not hotkey.bound)
