"""Judges on disk, and training them in a child process, so that learning never stalls the window."""

import asyncio
import gc
import hashlib
import logging
import pickle
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from dispatcher.cache.embedding import Encoder, load_encoder
from dispatcher.cache.example import Example
from dispatcher.cache.judge.judge import Judge
from dispatcher.cache.judge.sentence import read_sentence
from dispatcher.cache.judge.training import train_further, train_on_phrases
from dispatcher.cache.judge.variants import Samples
from dispatcher.cache.values import Specs
from dispatcher.models.child import Child, receive_orders
from dispatcher.models.errors import ModelError
from dispatcher.profile import cache_folder
from dispatcher.sdk.files import write_file

_KEPT = 6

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

    async def train_built_in(self, phrases: Sequence[Example], samples: Samples) -> Judge | None:
        """None if there is nothing to learn from, or training failed: constructions then answer alone."""
        judge = await self._train(partial(train_on_phrases, phrases, samples), self._path)
        await asyncio.to_thread(self._tidy)
        return judge

    async def train_store(self, judge: Judge | None, examples: Sequence[Example], path: Path) -> Judge | None:
        """The judge, trained further on the store's examples. Its file holds the user's words."""
        if judge is None or not _learned_from(judge, examples):
            judge = await asyncio.to_thread(self.load)
        if len(examples) == len(judge.taught if judge else ()):
            return judge
        return await self._train(partial(train_further, judge, list(examples)), path) or judge

    async def _train(self, train: Callable[..., Judge | None], path: Path) -> Judge | None:
        job = (train, self._specs, self._folder, self._origin, path, path == self._path)
        with tempfile.TemporaryDirectory(prefix="rote-") as folder:
            file = Path(folder, "job")
            await asyncio.to_thread(lambda: file.write_bytes(pickle.dumps(job)))
            child = Child(__name__, {"job": str(file)}, OPENBLAS_NUM_THREADS="1")
            try:
                async for _ in child.reports("Training the judge failed"):
                    pass
            except ModelError as error:
                log.warning("%s", error)
                return None
            finally:
                await child.stop()
        return await asyncio.to_thread(self._read, path)

    def _read(self, path: Path) -> Judge | None:
        return _read(path, self._origin)

    def _tidy(self) -> None:
        """Every change of agents or of version leaves a judge behind."""
        by_age = sorted(self._path.parent.glob("*.judge"), key=lambda path: -path.stat().st_mtime)
        for path in by_age[_KEPT:]:
            path.unlink(missing_ok=True)
            path.with_suffix(".lock").unlink(missing_ok=True)


def _learned_from(judge: Judge, examples: Sequence[Example]) -> bool:
    def essence(some: Sequence[Example]) -> list[object]:
        return [(example.request, example.calls, example.verdict) for example in some]

    return essence(judge.taught) == essence(examples[: len(judge.taught)])


def _read(path: Path, origin: str) -> Judge | None:
    gc.disable()  # collecting while thousands of examples are made takes longer than making them
    try:
        with path.open("rb") as file:
            judge: Judge | None = pickle.load(file) if file.read(len(origin)) == origin.encode() else None
    except Exception:  # missing or damaged, and unpickling can raise anything: it is trained again
        return None
    finally:
        gc.enable()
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
    from filelock import FileLock

    train, specs, folder, origin, path, once = pickle.loads(Path(receive_orders()["job"]).read_bytes())
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not (once and _read(path, origin)):  # another process may just have trained it
            judge = train(specs, cache(partial(read_sentence, encoder=load_encoder(folder))))
            write_file(path, origin.encode() + pickle.dumps(judge))


if __name__ == "__main__":
    _work()
