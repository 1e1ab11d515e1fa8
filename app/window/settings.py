"""Settings: the model, accounts, the look, and Rote's place on the desktop."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QLayout, QScrollArea, QWidget

from app.desktop.preferences import DesktopPreferences
from app.widgets.controls import PushButton, column, frame, row
from app.widgets.model_chooser import SERVER_COMMAND, ModelChooser
from app.widgets.tasks import Job, watch
from app.widgets.text import label
from app.widgets.theme import THEMES
from app.window.main_window import MainWindow
from dispatcher.events import Event, StateChanged

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


def _section(title: str, *parts: QWidget | QLayout) -> QLayout:
    return column(label(title, "heading"), frame(column(*parts, margins=(14, 10, 14, 10)), "card"), spacing=4)


class SettingsDialog(QDialog):
    def __init__(self, window: MainWindow, dispatcher: "Dispatcher", ask: Callable[[str], None]) -> None:
        super().__init__(window)
        self.setWindowTitle("Settings")
        self._dispatcher, self._ask = dispatcher, ask
        self._checking = Job(self)
        self._model = label(role="strong", wrap=True)

        accounts = []
        for command in dispatcher.commands:
            if command.setup and command.name != SERVER_COMMAND:
                button = PushButton("Set up…", partial(self._set_up, command.name), tip=command.help)
                button.setAccessibleName(command.setup)
                accounts.append(row(label(command.setup), None, button))

        theme = QComboBox()
        theme.setAccessibleName("Theme")
        theme.addItems([name.capitalize() for name in THEMES])
        theme.setCurrentIndex(THEMES.index(window.theme.choice))
        theme.currentIndexChanged.connect(lambda index: window.set_theme(THEMES[index]))
        theme.setMinimumWidth(120)

        sections = column(
            _section("Language model", self._model, ModelChooser(dispatcher)),
            *([_section("Accounts and folders", *accounts)] if accounts else []),
            _section("Desktop", row(label("Theme"), None, theme), DesktopPreferences(dispatcher)),
            None,
            spacing=14,
            margins=(20, 16, 20, 4),
        )
        page = QScrollArea(widgetResizable=True)
        page.setFrameShape(QScrollArea.Shape.NoFrame)
        page.setWidget(frame(sections))
        page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        buttons = QDialogButtonBox()
        self._close = PushButton("Close", self.reject)
        buttons.addButton(self._close, QDialogButtonBox.ButtonRole.RejectRole)
        self.setLayout(column(page, row(buttons, margins=(20, 0, 20, 14))))
        self.resize(
            500, min(sections.totalHeightForWidth(500) + 110, self.screen().availableSize().height() - 60)
        )
        watch(self, dispatcher, self._on_event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._close.setFocus()  # Qt would choose Download, which a stray key would then start.
        self._on_event(StateChanged())

    def _on_event(self, event: Event) -> None:
        if isinstance(event, StateChanged) and self.isVisible():
            self._checking.start(self._describe_model())

    async def _describe_model(self) -> None:
        models = self._dispatcher.models
        self._model.setText(f"Using {models.label}" if await models.ready() else "No model is set up yet")

    def _set_up(self, command: str) -> None:
        """The command asks its own questions, and reports in the conversation."""
        self.hide()
        self._ask(f"@{command}")
