"""The status bar: an emoji for each agent, work in progress, the model, and whether Rote is learning."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QIcon, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from app.widgets.controls import PushButton, discard, restyle, row
from app.widgets.progress import Progress
from app.widgets.tasks import Job, spawn, watch
from app.widgets.text import literal, shorten, tooltip
from dispatcher.events import Event, Progressed, SessionChanged, StateChanged
from dispatcher.roster import AgentState
from dispatcher.settings import SessionSettings

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

_EMOJI_SIZE, _BUTTON_WIDTH, _TIGHT_WIDTH = 20, 28, 23
_OPACITY = (0.25, 0.55, 1.0)
"""With none, one or both of translation and actions on."""
_STALLED_MS = 15_000
"""Work that was cancelled never reports its end, so a bar that stands still for this long is put away."""


def describe(state: AgentState) -> str:
    if state.working:
        return "working"
    if state.translates == state.acts:
        return "on" if state.acts else "off"
    return "actions off" if state.translates else "translation off"


def _emoji_icon(emoji: str, opacity: float) -> QIcon:
    side = _EMOJI_SIZE * 4
    picture = QPixmap(side, side)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        font = painter.font()
        font.setPixelSize(side * 4 // 5)
        painter.setFont(font)
        painter.setOpacity(opacity)
        painter.drawText(picture.rect(), Qt.AlignmentFlag.AlignCenter, emoji)
    return QIcon(picture)


class AgentButton(QToolButton):
    """An agent's emoji. Its sub-agents are in its menu."""

    def __init__(self, dispatcher: "Dispatcher", name: str) -> None:
        super().__init__()
        self._dispatcher = dispatcher
        self._family: list[AgentState] = []
        self.setIconSize(QSize(_EMOJI_SIZE, _EMOJI_SIZE))
        self.setMinimumWidth(1)  # In a narrow window they close ranks.
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setAccessibleName(f"{name} agent")
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._fill_menu)
        self.setMenu(self._menu)

    def sizeHint(self) -> QSize:
        return QSize(_BUTTON_WIDTH, super().sizeHint().height())

    def draw(self, family: list[AgentState]) -> None:
        if family == self._family:
            return
        self._family, state = family, family[0]
        errors = [member.error for member in family if member.error]
        self.setIcon(_emoji_icon(state.emoji, 1.0 if errors else _OPACITY[state.translates + state.acts]))
        restyle(self, "working" if any(member.working for member in family) else "broken" if errors else "")
        members = (f"{member.emoji} {member.name}: {describe(member)}" for member in family[1:])
        needs = dict.fromkeys(member.needs for member in family)
        lines = (f"{state.name}: {describe(state)}", state.description, *members, *errors, *needs)
        self.setToolTip(tooltip("\n".join(filter(None, lines))))
        self.setAccessibleDescription(" ".join(errors) or describe(state))

    def _fill_menu(self) -> None:
        for submenu in self._menu.findChildren(QMenu):
            submenu.deleteLater()
        self._menu.clear()
        state, *members = self._family
        self._menu.addAction(literal(state.name)).setEnabled(False)
        self._add_switches(self._menu, state)
        self._menu.addSeparator()
        for member in members:
            self._add_switches(self._menu.addMenu(literal(f"{member.emoji} {member.name}")), member)

    def _add_switches(self, menu: QMenu, state: AgentState) -> None:
        if state.needs:
            menu.addAction(literal(shorten(state.needs, 100))).setEnabled(False)
            return
        for text, setting in (("Translate requests", "translates"), ("Run actions", "acts")):
            action = menu.addAction(text)
            action.setCheckable(True)
            action.setChecked(getattr(state, setting))
            action.triggered.connect(
                lambda on, setting=setting: spawn(self._dispatcher.switch(state.name, **{setting: on}))
            )


def _families(states: list[AgentState]) -> dict[str, list[AgentState]]:
    """By the agent at the head of each, which comes first."""
    names = {state.name for state in states}
    families: dict[str, list[AgentState]] = {}
    for state in sorted(states, key=lambda state: state.name):
        head = state.name.partition(".")[0]
        families.setdefault(head if head in names else state.name, []).append(state)
    return families


class StatusStrip(QWidget):
    def __init__(self, dispatcher: "Dispatcher", show_settings: Callable[[], None]) -> None:
        super().__init__()
        self._dispatcher = dispatcher
        self._agents: dict[str, AgentButton] = {}
        self._emojis = row(spacing=0)
        self._work: dict[str, Progressed] = {}
        self._progress = Progress()
        self._progress.hide()
        self._stalled = QTimer(self, singleShot=True, interval=_STALLED_MS)
        self._stalled.timeout.connect(self._forget_work)
        self._model = PushButton("", show_settings, "quiet")
        self._learning = PushButton(
            "", self._switch_learning, "quiet", "Whether accepted requests are learned"
        )
        self._checking = Job(self)
        self._ready = True
        layout = row(self._emojis, spacing=0, margins=(6, 0, 6, 0))
        layout.addSpacing(8)
        layout.addWidget(self._progress, 1000)
        layout.addStretch(1)
        layout.addWidget(self._model)
        layout.addWidget(self._learning)
        self.setLayout(layout)
        self.setMinimumWidth(1)
        watch(self, dispatcher, self._on_event)
        self._on_event(StateChanged())

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Progressed):
            self._on_progress(event)
        elif isinstance(event, StateChanged | SessionChanged):
            self._draw()
            if not self._checking.running:
                self._checking.start(self._check_model())

    def _on_progress(self, event: Progressed) -> None:
        self._work[event.label] = event
        if event.done >= event.total:
            del self._work[event.label]
        if first := next(iter(self._work.values()), None):
            self._progress.report(first.label, first.done, first.total)
        if first is event:
            self._stalled.start()
        elif first is None:
            self._stalled.stop()
        self._progress.setVisible(first is not None)
        self._fit()

    def _forget_work(self) -> None:
        self._work.clear()
        self._progress.hide()
        self._fit()

    async def _check_model(self) -> None:
        self._ready = await self._dispatcher.models.ready()
        self._draw()

    def _draw(self) -> None:
        families = _families(self._dispatcher.agents.states())
        for gone in self._agents.keys() - families.keys():
            discard(self._agents.pop(gone))
        for agent, family in families.items():
            if agent not in self._agents:
                self._agents[agent] = AgentButton(self._dispatcher, agent)
                self._emojis.addWidget(self._agents[agent])
            self._agents[agent].draw(family)
        settings, name = self._dispatcher.session.settings, self._dispatcher.models.label
        model = "Model off" if not settings.bot else name if self._ready else "No model yet"
        self._model.setText(literal(shorten(model, 36)))
        self._model.setToolTip(tooltip(f"Language model: {name}"))
        learning = "Learning on" if settings.explanation and settings.store else "Learning off"
        if settings.explainer != SessionSettings().explainer:
            learning += f" · {settings.explainer} explainer"
        self._learning.setText(literal(learning))
        self._learning.setEnabled(settings.store is not None)
        self._fit()

    def _fit(self) -> None:
        """In a narrow window the emojis close up, then the model's name gives way, then the switch."""
        room = self.width() - 20 - _TIGHT_WIDTH * len(self._agents)
        room -= 200 if self._work else 0
        for button in (self._learning, self._model):
            room -= button.sizeHint().width()
            button.setVisible(room >= 0)

    def _switch_learning(self) -> None:
        spawn(self._dispatcher.configure(explanation=not self._dispatcher.session.settings.explanation))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
