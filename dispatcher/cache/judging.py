"""When the judge is trained: only as something needs it, or once the program has shown that it is staying."""

import asyncio

from dispatcher.cache.builtin import BuiltIn
from dispatcher.cache.judge.files import Check
from dispatcher.cache.loaded import Loaded
from dispatcher.sdk.context import Progress

QUIET_SECONDS = 5.0
"""Background training waits this long, which a one-shot command does not, and a run of lessons shares."""


class Judging:
    """Trains the judge of one loaded store, in child processes."""

    def __init__(self, built_in: BuiltIn, loaded: Loaded, stands: Check, progress: Progress | None) -> None:
        self._built_in, self._loaded, self._stands = built_in, loaded, stands
        self._progress = progress
        self._first: asyncio.Task[None] | None = None
        self._background: asyncio.Task[None] | None = None

    async def ready(self) -> None:
        """Wait for the built-in judge, if this is the first start."""
        if self._loaded.cache.judge is None:
            self._first = self._first or asyncio.create_task(self._train_built_in())
            await asyncio.wait([self._first])

    def keep_up(self) -> None:
        cache = self._loaded.cache
        due = cache.stale or (cache.judge is None and self._first is None)
        if due and (self._background is None or self._background.done()):
            self._background = asyncio.create_task(self._train_store())

    async def close(self) -> None:
        tasks = [task for task in (self._first, self._background) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _train_built_in(self) -> None:
        phrases = await asyncio.to_thread(self._built_in.examples)
        if phrases:
            self._loaded.cache.judge = await self._loaded.judges.train_built_in(
                phrases, self._built_in.samples, self._progress
            )

    async def _train_store(self) -> None:
        await asyncio.sleep(QUIET_SECONDS)
        await self.ready()
        cache, judges = self._loaded.cache, self._loaded.judges
        if cache.stale:
            cache.judge = await judges.train_store(
                cache.judge, list(cache.examples), self._loaded.judge_file, self._stands
            )
