"""Ties coroutines and dispatcher events to the life of a widget."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

from app.widgets.dialogs import tell

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher
    from dispatcher.events import Event

Work = Coroutine[Any, Any, object]

# The event loop holds its tasks only weakly.
_running: set[asyncio.Task[object]] = set()


def spawn(work: Work) -> asyncio.Task[object]:
    """Run to the end, whatever becomes of the widget that asked. A `Problem` is shown to the user."""
    task = asyncio.ensure_future(work)
    _running.add(task)
    task.add_done_callback(_finished)
    return task


def _finished(task: asyncio.Task[object]) -> None:
    _running.discard(task)
    if task.cancelled() or (error := task.exception()) is None:
        return
    from dispatcher.sdk import Problem  # Slow to import, and the window is shown without it.

    if isinstance(error, Problem):
        tell(None, error.text)
    else:
        sys.excepthook(type(error), error, error.__traceback__)


class Job:
    """Work that redraws a widget. Newer work replaces it, and it ends with the widget."""

    def __init__(self, owner: QWidget) -> None:
        self._task: asyncio.Task[object] | None = None
        owner.destroyed.connect(lambda: self.cancel())

    @property
    def running(self) -> bool:
        return self._task is not None and not self._task.done()

    def start(self, work: Work) -> None:
        self.cancel()
        self._task = spawn(work)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()


def watch(owner: QWidget, dispatcher: "Dispatcher", listener: Callable[["Event"], None]) -> None:
    unsubscribe = dispatcher.events.subscribe(listener)
    owner.destroyed.connect(lambda: unsubscribe())
