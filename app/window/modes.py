"""Shows which mode or flow the user is in, and offers the others."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QWidget

from app.widgets.controls import PushButton, row
from app.widgets.tasks import watch
from app.widgets.text import Line, label, literal, tooltip
from dispatcher.events import Event, SessionChanged, StateChanged

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

_TINT = 0.16


class ModeBanner(QWidget):
    def __init__(self, dispatcher: "Dispatcher", ask: Callable[[str], None], parent: QWidget) -> None:
        super().__init__(parent)
        self._dispatcher, self._colour = dispatcher, ""
        self._name, self._detail = label(role="strong"), Line(role="muted")
        leave = PushButton("Leave", partial(ask, "@mode leave"))
        layout = row(self._name, self._detail, leave, spacing=10, margins=(16, 6, 12, 6))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        watch(self, dispatcher, self._on_event)
        self._on_event(StateChanged())

    def _on_event(self, event: Event) -> None:
        if not isinstance(event, StateChanged | SessionChanged):
            return
        if place := self._dispatcher.modes.place:
            mode, self._colour = place.mode, place.mode.colour
            self._name.setText(f"{mode.emoji}  {mode.name}")
            self._detail.setText(
                "Step {} of {}".format(*place.progress) if place.progress else mode.description
            )
            self.update()
        self.setVisible(place is not None)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Thin enough that text stays readable on any colour, in either theme.
        colour = QColor(self._colour or self.window().palette().accent().color())
        colour.setAlphaF(_TINT)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour)


class ModesMenu(QMenu):
    def __init__(self, dispatcher: "Dispatcher", ask: Callable[[str], None], parent: QWidget) -> None:
        super().__init__(parent, toolTipsVisible=True)
        self._dispatcher, self._ask = dispatcher, ask
        self.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        self.clear()
        for mode in self._dispatcher.library.modes.values():
            enter = partial(self._ask, f"@mode {mode.name}")
            self.addAction(literal(f"{mode.emoji} {mode.name}"), enter).setToolTip(tooltip(mode.description))
        if self.isEmpty():
            self.addAction("No modes are installed").setEnabled(False)
