"""The Learned panel: what Rote knows by heart, what was marked wrong, and what that has saved."""

from collections.abc import Callable
from itertools import groupby
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLabel, QLayout, QTabBar

from app.widgets.controls import PushButton, column, row, search_box
from app.widgets.dialogs import confirm
from app.widgets.tasks import spawn, watch
from app.widgets.text import label
from app.window.chart import Chart
from app.window.entries import Entry, EntryList, Panel
from dispatcher.events import Event, SessionChanged, StateChanged, TurnChanged
from dispatcher.sdk import fold, listed

if TYPE_CHECKING:
    from dispatcher.cache.loaded import ConstructionInfo
    from dispatcher.core import Dispatcher


def _span(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _count(number: int) -> str:
    return (
        f"{number:,}"
        if number < 10_000
        else f"{number / 1e3:.0f}k"
        if number < 1e6
        else f"{number / 1e6:.1f}M"
    )


def _figure(value: QLabel, meaning: str) -> QLayout:
    value.setAccessibleDescription(meaning)
    return column(value, label(meaning, "small"), spacing=0)


class LearnedPanel(Panel):
    def __init__(self, dispatcher: "Dispatcher", suggest: Callable[[str], None]) -> None:
        super().__init__()
        self._dispatcher, self._suggest = dispatcher, suggest
        self._share, self._time, self._tokens = (label("–", "figure") for _ in range(3))
        for saved in (self._time, self._tokens):
            saved.setToolTip("Local answers, valued at the average of your own model translations")
        figures = row(
            _figure(self._share, "local"),
            None,
            _figure(self._time, "time saved"),
            None,
            _figure(self._tokens, "tokens saved"),
        )
        self._chart = Chart()

        self._tabs = QTabBar(drawBase=False, expanding=False)
        self._tabs.setAccessibleName("What to list")
        self._tabs.addTab("Constructions")
        self._tabs.addTab("Marked wrong")
        self._tabs.currentChanged.connect(self._switch)
        self._search = search_box("Search what is learned")
        self._search.textChanged.connect(self.refresh_soon)
        self._list = EntryList("Learned")
        self._list.currentRowChanged.connect(self._draw_buttons)
        self._list.entered.connect(self._try)
        self._list.itemDoubleClicked.connect(self._try)
        self._list.delete_pressed.connect(self._delete)
        self._try_button = PushButton("Try", self._try, tip="Put its example in the request box")
        self._delete_button = PushButton("Delete", self._delete)
        self._take_back = PushButton("Take back", self._forgive, tip="It was not wrong after all")

        buttons = row(self._try_button, self._delete_button, self._take_back, None)
        summary = column(figures, self._chart, spacing=10, margins=(4, 0, 4, 4))
        self.setLayout(column(summary, self._tabs, self._search, self._list, buttons, margins=(8, 0, 8, 8)))
        self.setFocusProxy(self._search)
        self._draw_buttons()
        watch(self, dispatcher, self._on_event)

    @property
    def _lists_wrong(self) -> bool:
        return self._tabs.currentIndex() == 1

    @property
    def _construction(self) -> "ConstructionInfo | None":
        return None if self._lists_wrong else self._list.value

    async def load(self) -> None:
        learner, words = self._dispatcher.learner, self._search.text().strip()
        if self._lists_wrong:
            entries = [
                Entry(
                    example.request, f"Not {listed([call.action for call in example.calls], 'or')}", value=key
                )
                for key, example in await learner.disowned()
                if fold(words) in fold(example.request)
            ]
        else:
            entries = []
            for built_in, group in groupby(await learner.constructions(words), lambda info: info.built_in):
                entries += [Entry("Built in")] * built_in
                entries += [Entry(info.text, info.action, value=info, strong=not built_in) for info in group]
        nothing = "Nothing is marked wrong." if self._lists_wrong else "Nothing is learned yet."
        self._list.fill(entries, "Nothing matches." if words else nothing)
        self._draw_buttons()

        savings = await self._dispatcher.transcript.savings()
        local, total = sum(day[1] for day in savings.days), sum(day[2] for day in savings.days)
        self._share.setText(f"{local / total:.0%}" if total else "–")
        measured = total > local  # Until the model has been used, there is nothing to compare with.
        self._time.setText(_span(savings.seconds_saved) if measured else "–")
        self._tokens.setText(_count(savings.tokens_saved) if measured else "–")
        self._chart.plot(savings.days, self._dispatcher.clock().date())

    def _on_event(self, event: Event) -> None:
        if isinstance(event, StateChanged | SessionChanged | TurnChanged):
            self.refresh_soon()

    def _switch(self) -> None:
        self._list.fill([], "")
        self.refresh()

    def _draw_buttons(self) -> None:
        for button in (self._try_button, self._delete_button, self._take_back):
            button.setVisible(self._lists_wrong == (button is self._take_back))
            button.setEnabled(self._list.value is not None)

    def _try(self) -> None:
        if info := self._construction:
            self._suggest(info.example)

    def _delete(self) -> None:
        async def delete(info: "ConstructionInfo") -> None:
            if await confirm(self, "Delete this construction for good?", info.text, "Delete"):
                await self._dispatcher.learner.delete(info.id)
                self.refresh()

        if info := self._construction:
            spawn(delete(info))

    def _forgive(self) -> None:
        async def take_back(example_id: int) -> None:
            await self._dispatcher.learner.take_back(example_id)
            self.refresh()

        spawn(take_back(self._list.value))
