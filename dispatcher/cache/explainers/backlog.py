"""The background queue of examples to explain. It lives in the database, so it outlasts the process."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from sqlalchemy import Connection

from dispatcher.cache.explainers.explainer import Explainer
from dispatcher.cache.stores import Store
from dispatcher.sdk import Problem
from dispatcher.storage.database import Database

DRAIN_SECONDS = 5.0
"""How long closing waits for explanations. What is left is taken up by a later process."""
RESUME_SECONDS = 15.0
"""Leftovers wait this long, so that a one-shot command starts no model for them."""

Change = Callable[[Store, Callable[[Connection], None]], Awaitable[None]]

log = logging.getLogger("rote.cache")


class Backlog:
    def __init__(self, database: Database, explainer: Explainer, change: Change) -> None:
        self._database, self._explainer, self._change = database, explainer, change
        self._turn = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None

    def resume(self, store: Store | None) -> None:
        """Take up this store's leftovers in a while, instead of any other's. With none, stop asking."""
        if self._timer:
            self._timer.cancel()
        if store:
            self._timer = asyncio.get_running_loop().call_later(RESUME_SECONDS, self.work_on, store)
        else:
            for task in self._tasks:
                task.cancel()

    def work_on(self, store: Store) -> None:
        task = asyncio.create_task(self._drain(store))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._tasks:
            _, unfinished = await asyncio.wait(self._tasks, timeout=DRAIN_SECONDS)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)

    async def _drain(self, store: Store) -> None:
        async with self._turn:
            while waiting := await self._database.read(store.awaiting):
                number, example, name = waiting
                try:
                    explanation = await self._explainer.explain(name, example)
                except Problem as problem:
                    log.warning("Example %d stays as it was aligned: %s", number, type(problem).__name__)
                    explanation = None
                await self._change(store, partial(store.settle, number=number, explanation=explanation))
