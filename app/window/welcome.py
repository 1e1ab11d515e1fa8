"""What an empty session shows: a few requests that work."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea

from app.widgets.controls import PushButton, column, frame
from app.widgets.text import label
from app.widgets.theme import icon

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

_SUGGESTIONS = 4


class Welcome(QScrollArea):
    def __init__(self, dispatcher: "Dispatcher", ask: Callable[[str], None]) -> None:
        super().__init__(widgetResizable=True)
        self.setProperty("role", "page")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._dispatcher, self._ask = dispatcher, ask

    def showEvent(self, event: QShowEvent) -> None:
        logo = label()
        logo.setPixmap(icon("rote").pixmap(48))
        title = label("What shall I do?", "title")
        note = label("You see each change before it is made,\nand what you accept is learned.", "muted")
        for line in (logo, title, note):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = column(None, logo, title, note, spacing=8, margins=(16, 16, 16, 16))
        layout.addSpacing(10)
        roster = self._dispatcher.agents
        offers = [agent.suggestions[0] for agent in roster.loaded.values() if agent.suggestions]
        for text in [text for text in offers if text in roster.suggestions()][:_SUGGESTIONS]:
            button = PushButton(text, partial(self._ask, text))
            button.setMinimumWidth(300)
            layout.addWidget(button, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch(1)
        self.setWidget(frame(layout, "page"))
