"""The cache as the dispatcher sees it: the session's store, kept in step with the database."""

import asyncio
import logging
from collections.abc import Callable, Container, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from dispatcher.cache.builtin import BuiltIn
from dispatcher.cache.completion import complete
from dispatcher.cache.example import Example, Match, Verdict
from dispatcher.cache.explainers.backlog import Backlog
from dispatcher.cache.explainers.checks import Standing
from dispatcher.cache.explainers.explainer import ALIGN, Explainer
from dispatcher.cache.explanation import Explanation
from dispatcher.cache.judging import Judging
from dispatcher.cache.loaded import ConstructionInfo, Loaded
from dispatcher.cache.store_file import Saved
from dispatcher.cache.stores import News, Position, Store
from dispatcher.cache.strangers import Shortlist
from dispatcher.cache.values import Specs
from dispatcher.models.install import embedding_folder
from dispatcher.models.service import Models
from dispatcher.sdk import Problem
from dispatcher.sdk.context import Progress
from dispatcher.sdk.schema import Names
from dispatcher.settings import SessionSettings
from dispatcher.storage.database import Database

__all__ = ["ConstructionInfo", "Learner"]

T = TypeVar("T")

log = logging.getLogger("rote.cache")


class Learner:
    """Every change is written to the database and read back, so this process learns as any other does."""

    def __init__(
        self,
        database: Database,
        models: Models,
        specs: Specs,
        phrases: Mapping[str, str],
        on_change: Callable[[], None],
        progress: Progress | None = None,
    ) -> None:
        self._progress = progress
        self._database, self._specs, self._on_change = database, specs, on_change
        self._built_in = BuiltIn(specs, phrases)
        self._judging: Judging | None = None
        self._settings = SessionSettings()
        self._extra: Mapping[str, str] = {}
        self._loaded: Loaded | None = None
        self._reading = asyncio.Lock()
        # The cache is not thread-safe, and too slow for the event loop: it has one thread to itself.
        self._thread = ThreadPoolExecutor(1, "rote-cache")
        self._warming: asyncio.Task[None] | None = None
        self.explainer = Explainer(models, specs, self.standing)
        self._backlog = Backlog(database, self.explainer, self.change)
        self.mirror_trouble = ""
        """Why the store's file could not be written, the last time that it was tried."""

    async def start(self, settings: SessionSettings) -> None:
        """Returns at once. The store loads meanwhile, and whatever needs it waits."""
        async with self._reading:
            if settings.store != self._settings.store:
                self._loaded = None
            self._settings = settings
        if self._warming is None or self._warming.done():
            self._warming = asyncio.create_task(self._warm())
        self._backlog.resume(self.require_store() if settings.store and settings.bot else None)

    async def extend(self, phrases: Mapping[str, str]) -> None:
        """Take in the actions that have come or gone since the start, with all such agents' phrases."""
        async with self._reading:
            if phrases != self._extra or (self._loaded and self._loaded.index.specs != self._specs):
                self._extra, self._loaded = dict(phrases), None

    async def close(self) -> None:
        await self._backlog.close()
        if self._warming:
            self._warming.cancel()
            await asyncio.gather(self._warming, return_exceptions=True)
        if self._judging:
            await self._judging.close()
        await asyncio.to_thread(self._thread.shutdown)

    def require_store(self) -> Store:
        if self._settings.store is None:
            raise Problem("Constructions are off in this session. @const load turns them on again.")
        return Store(self._settings.store)

    async def refresh(self) -> None:
        """Pick up what other processes have learned."""
        await self._current()

    async def prepare(self) -> None:
        """Wait until the judge is there, training it if this is the first start."""
        await self._judged()

    async def lookup(self, request: str, allowed: Container[str], names: Names) -> Match | None:
        """Only a request that no construction answers waits for the judge's first training."""
        if self._settings.store is None:
            return None
        loaded = self._loaded or await self._current()
        had_judge = loaded.cache.judge is not None
        match = await self._run(lambda: loaded.lookup(request, allowed, names))
        if match or had_judge:
            return match
        judged = await self._judged()
        return await self._run(lambda: judged.lookup(request, allowed, names))

    async def guesses(
        self, request: str, allowed: Container[str], names: Names, count: int = 8
    ) -> list[Match]:
        loaded = await self._judged()
        return await self._run(lambda: loaded.cache.guesses(request, allowed, names, count))

    async def shortlist(self, request: str, allowed: Container[str], names: Names, count: int) -> Shortlist:
        loaded = await self._judged()
        return await self._run(lambda: loaded.shortlist(request, allowed, names, count))

    async def complete(self, prefix: str, allowed: Container[str], names: Names) -> list[str]:
        if self._settings.store is None:
            return []
        return await self.inspect(lambda loaded: complete(prefix, loaded.live(), self._specs, allowed, names))

    async def learn(self, example: Example, *, explain: bool = True) -> None:
        """Recalled from now on. A model's explanation follows in the background."""
        if self._settings.store is None or (not explain and await self._is_known(example)):
            return
        store, explainer = self.require_store(), self._settings.explainer
        explain = explain and example.verdict is not Verdict.DISOWNED
        awaits = None
        if explain and example.explanation is None:
            awaits = explainer if explainer != ALIGN and self._settings.bot else None
            example = replace(example, explanation=Explanation(explainer=ALIGN))
        await self.change(store, lambda db: store.add(db, [Saved.of(example)], awaits))
        if awaits:
            self._backlog.work_on(store)

    async def record(self, confidence: float, right: bool) -> None:
        if self._settings.store is not None and confidence < 1:
            store = self.require_store()
            await self._database.write(lambda db: store.record(db, confidence, right))
            await self._current()

    async def constructions(self, search: str = "", limit: int | None = 200) -> list[ConstructionInfo]:
        if self._settings.store is None:
            return []
        return await self.inspect(lambda loaded: loaded.constructions(search, limit))

    async def delete(self, id: str) -> ConstructionInfo:
        """Delete a construction for good, with the examples that taught it."""
        store = self.require_store()
        found = [info for info in await self.constructions(id) if info.id == id]
        if not found:
            raise Problem(f"There is no construction {id}. @const list shows the ids.")
        rows = await self.inspect(lambda loaded: loaded.behind(id))

        def work(db: Connection) -> None:
            store.remove(db, rows)
            store.bury(db, [id])

        await self.change(store, work)
        return found[0]

    async def disowned(self) -> list[tuple[int, Example]]:
        """The pairs that stand disowned, newest first."""
        return await self.inspect(Loaded.disowned)

    async def take_back(self, example_id: int) -> None:
        """Withdraw a "That's wrong", however many times it was said."""
        store, numbers = (
            self.require_store(),
            await self.inspect(lambda loaded: loaded.marks_like(example_id)),
        )
        await self.change(store, lambda db: store.remove(db, numbers))

    async def count(self) -> int:
        return (await self._database.read(Store.sizes)).get(self._settings.store or "", 0)

    async def clear(self) -> None:
        if self._settings.store is not None:
            store = self.require_store()
            await self.change(store, store.clear)

    async def change(self, store: Store, work: Callable[[Connection], None]) -> None:
        """Change a store, mirror it to its file, and take the change in."""

        def both(db: Connection) -> str:
            work(db)
            try:
                store.mirror(db)
            except Problem as problem:
                log.warning("%s", problem)
                return problem.text
            return ""

        self.mirror_trouble = await self._database.write(both)
        await self._current()
        self._on_change()

    async def inspect(self, work: Callable[[Loaded], T]) -> T:
        loaded = await self._current()
        return await self._run(lambda: work(loaded))

    async def standing(self) -> Standing:
        """What a new explanation must not contradict."""
        taught = await self.inspect(lambda loaded: list(loaded.examples.values()))
        return await asyncio.to_thread(lambda: Standing([*self._built_in.examples(), *taught]))

    async def _current(self) -> Loaded:
        async with self._reading:
            name, loaded = self._settings.store, self._loaded
            if loaded and loaded.embedding is None and embedding_folder():
                loaded = None
            since = loaded.position if loaded else Position()
            if name is None:
                news = News(Position(), afresh=loaded is None)
            else:
                news = await self._database.read(lambda db: Store(name).news(db, since))
            if loaded is None or news.afresh:
                store = Store(name or "")
                specs, file = dict(self._specs), store.judge_file(self._database.path.parent)
                loaded = await self._run(lambda: Loaded(self._built_in, specs, self._extra, news, file))
                if snapshot := loaded.snapshot:
                    loaded.snapshot, epoch = b"", news.position.epoch
                    with suppress(Problem):  # Without it, the next start is just slower.
                        await self._database.rehearse(lambda db: store.keep_snapshot(db, epoch, snapshot))
                judging = Judging(
                    self._built_in, loaded, partial(self._stands, store, news.position.epoch), self._progress
                )
                former, self._loaded, self._judging = self._judging, loaded, judging
                if former:
                    await former.close()
            elif news.position != since:
                await self._run(lambda: loaded.absorb(news))
            loaded.index.merge, loaded.index.wildcard = self._settings.merge, self._settings.wildcard
            if self._judging:
                self._judging.keep_up()
            return loaded

    async def _judged(self) -> Loaded:
        while True:
            loaded = self._loaded or await self._current()
            if self._judging:
                await self._judging.ready()
            if loaded is self._loaded:  # or else the store was read afresh meanwhile
                return loaded

    async def _warm(self) -> None:
        try:
            await self._current()
        except Problem as problem:  # The first request meets it again, and shows it.
            log.warning("%s", problem)

    async def _is_known(self, example: Example) -> bool:
        known = await self.inspect(lambda loaded: loaded.recall.get(example.request))
        return example.verdict is Verdict.ACCEPTED and known is not None and known.calls == example.calls

    async def _stands(self, store: Store, epoch: int) -> bool:
        """Asked under the write lock, so that a deletion under way is seen."""
        return (await self._database.rehearse(store.standing)).epoch == epoch

    async def _run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)
