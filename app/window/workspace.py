"""All of the window that needs a dispatcher, and how its parts work together."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDockWidget, QWidget

from app.widgets.prompter import Prompter
from app.widgets.tasks import spawn, watch
from app.window.learned import LearnedPanel
from app.window.main_window import MainWindow
from app.window.modes import ModeBanner, ModesMenu
from app.window.sessions import SessionBrowser
from app.window.settings import SettingsDialog
from app.window.status import StatusStrip
from app.window.transcript import Transcript
from app.window.welcome import Welcome
from dispatcher.events import Event, SessionChanged
from dispatcher.turns import Status

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


class Workspace(QObject):
    def __init__(self, window: MainWindow, dispatcher: "Dispatcher") -> None:
        super().__init__(window)
        self._window, self._dispatcher, self._composer = window, dispatcher, window.composer
        self.prompter = Prompter(window.composer, dispatcher, "window")
        self.transcript = Transcript(dispatcher)
        self._welcome = Welcome(dispatcher, self.ask)
        window.body.addWidget(self.transcript)
        window.body.addWidget(self._welcome)
        window.banners.addWidget(ModeBanner(dispatcher, self.ask, window))
        self._modes = ModesMenu(dispatcher, self.ask, window)
        window.statusBar().addWidget(StatusStrip(dispatcher, self.show_settings), 1)
        self._fill_when_shown(window.sessions, lambda: SessionBrowser(dispatcher, self.transcript.reveal))
        self._fill_when_shown(window.learned, lambda: LearnedPanel(dispatcher, self._suggest))

        self.transcript.changed.connect(self._on_transcript)
        self.transcript.acted.connect(window.composer.setFocus)
        window.composer.confirmed.connect(self._confirm)
        window.composer.escaped.connect(self._dismiss)
        window.composer.stopped.connect(self._stop)
        window.new_session.triggered.connect(lambda: spawn(dispatcher.sessions.new()))
        window.open_settings.triggered.connect(self.show_settings)
        window.open_modes.triggered.connect(self._offer_modes)
        window.escaped.connect(self._leave)
        bar = self.transcript.verticalScrollBar()
        window.add_action("Search", "Ctrl+F", lambda: self._focus(window.sessions))
        window.add_action("Edit the card", "Ctrl+E", self._edit)
        window.composer.paged.connect(lambda by: bar.setValue(bar.value() + by * bar.pageStep()))
        watch(window, dispatcher, self._on_event)
        self._on_event(SessionChanged())

    def ask(self, text: str) -> None:
        self._composer.setFocus()
        self.prompter.submit(text)

    @cached_property
    def settings(self) -> SettingsDialog:
        return SettingsDialog(self._window, self._dispatcher, self.ask)

    def show_settings(self) -> None:
        self.settings.show()
        self.settings.raise_()
        self.settings.activateWindow()

    def order_tabs(self) -> None:
        parts: list[QWidget] = [self._welcome, *self.transcript.views]
        stops = [
            widget
            for part in parts
            for widget in part.findChildren(QWidget)
            if widget.isVisible()
            and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
            and not widget.focusProxy()
        ]
        for first, second in pairwise([*stops, self._composer.input]):
            QWidget.setTabOrder(first, second)

    def _fill_when_shown(self, dock: QDockWidget, make: Callable[[], QWidget]) -> None:
        def fill(visible: bool) -> None:
            if visible and dock.widget() is None:
                dock.setWidget(make())
                dock.widget().show()

        dock.visibilityChanged.connect(fill)
        dock.toggleViewAction().triggered.connect(
            lambda shown: self._focus(dock) if shown else self._composer.setFocus()
        )
        fill(dock.isVisible())

    def _focus(self, dock: QDockWidget) -> None:
        dock.show()
        dock.widget().setFocus()

    def _offer_modes(self) -> None:
        button = self._window.toolbar.widgetForAction(self._window.open_modes)
        self._modes.popup(button.mapToGlobal(button.rect().bottomLeft()))

    def _suggest(self, text: str) -> None:
        self._composer.set_text(text)
        self._window.present()

    def _confirm(self, with_control: bool) -> None:
        view = self.transcript.current
        if not view or view.turn.status is not Status.PROPOSED:
            self.transcript.show_end()
        elif self.transcript.bring_into_sight(view):  # Nothing is accepted unseen.
            view.confirm(with_control)

    def _dismiss(self) -> None:
        if view := self.transcript.current:
            view.dismiss()

    def _leave(self) -> None:
        """Esc from outside the composer: in a card it dismisses, and from a panel it only comes back."""
        if (focused := self._window.focusWidget()) and self.transcript.isAncestorOf(focused):
            self._dismiss()
        self._composer.setFocus()

    def _stop(self) -> None:
        if view := next((view for view in reversed(self.transcript.views) if view.busy), None):
            view.dismiss()

    def _edit(self) -> None:
        if view := self.transcript.current:
            self.transcript.show_end()
            view.edit()

    def _on_transcript(self) -> None:
        empty = self.transcript.loaded and not self.transcript.views
        self._window.body.setCurrentWidget(self._welcome if empty else self.transcript)
        self._composer.set_busy(any(view.busy for view in self.transcript.views))

    def _on_event(self, event: Event) -> None:
        if isinstance(event, SessionChanged):
            self._window.session_name.setText(self._dispatcher.session.name)
            self.prompter.load_history()
