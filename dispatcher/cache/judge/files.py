"""Judges on disk, and training them in a child process, so that learning never stalls the window."""

import asyncio
import hashlib
import logging
import pickle
import shutil
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from dispatcher.cache.embedding import Encoder, load_encoder
from dispatcher.cache.example import Example
from dispatcher.cache.judge.judge import Judge
from dispatcher.cache.judge.sentence import read_sentence
from dispatcher.cache.judge.training import STAGES, train_further, train_on_phrases
from dispatcher.cache.judge.variants import Samples
from dispatcher.cache.pickles import unpickle
from dispatcher.cache.values import Specs
from dispatcher.models.child import Child, receive_orders, report
from dispatcher.profile import cache_folder
from dispatcher.sdk import Problem, write_file
from dispatcher.sdk.context import Progress

Check = Callable[[], Awaitable[bool]]

_KEPT = 6
_LEARNING, _STEPS = "Learning the example phrases", 20
_ABANDONED_SECONDS = 86400

log = logging.getLogger(__name__)


class Judges:
    """The judge of one set of built-in phrases, which `key` names, and those that stores make of it."""

    def __init__(self, key: str, specs: Specs, encoder: Encoder | None) -> None:
        self._specs, self._folder = _without_classes(specs), encoder and encoder.folder
        self._origin = hashlib.sha256(f"{key} {_code()} {encoder is None}".encode()).hexdigest()[:20]
        self._path = cache_folder() / "judges" / f"{self._origin}.judge"

    def load(self, examples: Sequence[Example] = (), path: Path | None = None) -> Judge | None:
        """The best judge that needs no training. Blocks briefly.

        The store's own, at `path`, serves only while all that it learned is still among the examples.
        """
        own = self._read(path) if path and examples else None
        return own if own and _learned_from(own, examples) else self._read(self._path)

    async def train_built_in(
        self, phrases: Sequence[Example], samples: Samples, progress: Progress | None = None
    ) -> Judge | None:
        """None if there is nothing to learn from, or training failed: constructions then answer alone."""
        train = partial(train_on_phrases, phrases, samples, track=_Tracker())
        judge = await self._train(train, self._path, progress=progress)
        await asyncio.to_thread(self._tidy)
        return judge

    async def train_store(
        self, judge: Judge | None, examples: Sequence[Example], path: Path, stands: Check | None = None
    ) -> Judge | None:
        """The judge, trained further on the store's examples. Its file holds the user's words.

        `stands` says whether none of them has been deleted since it was read.
        """
        if judge is None or not _learned_from(judge, examples):
            judge = await asyncio.to_thread(self.load)
        if len(examples) == len(judge.taught if judge else ()):
            return judge
        return await self._train(partial(train_further, judge, list(examples)), path, stands) or judge

    async def _train(
        self,
        train: Callable[..., Judge | None],
        path: Path,
        stands: Check | None = None,
        progress: Progress | None = None,
    ) -> Judge | None:
        """All is done in a folder beside the judge, so that `erase` also thwarts a training under way."""
        job = (train, self._specs, self._folder, self._origin, path, path == self._path)
        try:
            with await asyncio.to_thread(_work_folder, path) as folder:
                if stands and not await stands():
                    return None
                file = Path(folder, "job")
                await asyncio.to_thread(_write_job, file, job)
                child = Child(__name__, {"job": str(file)}, OPENBLAS_NUM_THREADS="1")
                try:
                    async for news in child.reports("Its process stopped"):
                        if progress:
                            progress(_LEARNING, news["done"], _STEPS * STAGES)
                finally:
                    await child.stop()
        except FileNotFoundError:  # erased meanwhile
            return None
        except (Problem, OSError) as error:
            log.warning("Training the judge failed. %s", error)
            return None
        return await asyncio.to_thread(self._read, path)

    def _read(self, path: Path) -> Judge | None:
        return _read(path, self._origin)

    def _tidy(self) -> None:
        """Every change of agents or of version leaves a judge behind."""
        by_age = sorted(self._path.parent.glob("*.judge"), key=lambda path: -path.stat().st_mtime)
        for path in by_age[_KEPT:]:
            path.unlink(missing_ok=True)
            path.with_suffix(".lock").unlink(missing_ok=True)


def erase(path: Path) -> None:
    """Remove a store's judge, and whatever any process has under way to replace it. Blocks."""
    for folder in path.parent.glob(f".rote-{path.stem}-*"):
        shutil.rmtree(folder, ignore_errors=True)
    path.unlink(missing_ok=True)


def _write_job(path: Path, job: object) -> None:
    with path.open("wb") as file:  # Unlike dumps, this lets the window run between its frames.
        pickle.dump(job, file, pickle.HIGHEST_PROTOCOL)


def _work_folder(path: Path) -> tempfile.TemporaryDirectory[str]:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    for left in path.parent.glob(".rote-*-*"):
        with suppress(OSError):
            if abs(time.time() - left.stat().st_mtime) > _ABANDONED_SECONDS:
                shutil.rmtree(left)
    return tempfile.TemporaryDirectory("", f".rote-{path.stem}-", path.parent, ignore_cleanup_errors=True)


class _Tracker:
    """Reports from the child process, a few times in each stage."""

    def __init__(self) -> None:
        self._done = 0

    def __call__(self, work: Sequence[Any]) -> Iterator[Any]:
        for step in range(_STEPS):
            yield from work[len(work) * step // _STEPS : len(work) * (step + 1) // _STEPS]
            self._done += 1
            report(done=self._done)


def _learned_from(judge: Judge, examples: Sequence[Example]) -> bool:
    def essence(some: Sequence[Example]) -> list[object]:
        return [(example.request, example.calls, example.verdict) for example in some]

    return essence(judge.taught) == essence(examples[: len(judge.taught)])


def _read(path: Path, origin: str) -> Judge | None:
    judge: Judge | None = unpickle(path, origin.encode())
    return judge


@cache
def _code() -> str:
    """A judge is of no use to any other code than that which trained it."""
    here = Path(__file__).parent
    sources = [*sorted(here.glob("*.py")), *here.parent.glob("embedding.py"), *here.parent.glob("tokens.py")]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


def _without_classes(specs: Specs) -> Specs:
    """The child needs only kinds, and may not be able to import an agent's types."""
    return {
        name: replace(
            spec, parameters={key: replace(p, annotation=Any) for key, p in spec.parameters.items()}
        )
        for name, spec in specs.items()
    }


def _work() -> None:
    job = Path(receive_orders()["job"])
    with suppress(FileNotFoundError):  # erased meanwhile
        train, specs, folder, origin, path, once = pickle.loads(job.read_bytes())
        with FileLock(path.with_suffix(".lock")):
            if not (once and _read(path, origin)):  # another process may just have trained it
                judge = train(specs, cache(partial(read_sentence, encoder=load_encoder(folder))))
                if job.exists():
                    write_file(draft := job.with_name("judge"), origin.encode() + pickle.dumps(judge))
                    draft.replace(path)


if __name__ == "__main__":
    _work()
