"""What is derived from the agents' example phrases: built once, and kept in the cache folder."""

import hashlib
import logging
import pickle
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from dispatcher.cache.example import Example
from dispatcher.cache.index import Index
from dispatcher.cache.markup import MarkupError, parse_phrases, sample_values
from dispatcher.cache.pickles import unpickle
from dispatcher.cache.values import Specs
from dispatcher.profile import cache_folder
from dispatcher.sdk import Problem, times, write_file

T = TypeVar("T")

_FILES_KEPT = 12

log = logging.getLogger("rote.cache")


def _code_version() -> str:
    """A pickle is of no use to other code than that which wrote it. A bundle has no sources, only itself."""
    folders = (Path(module).parent for module in (__file__, times.__file__))
    sources = sorted(path for folder in folders for path in folder.glob("*.py"))
    code = b"".join(map(Path.read_bytes, sources)) or str(Path(sys.executable).stat().st_mtime_ns).encode()
    return hashlib.sha256(code).hexdigest()[:8]


# Taken on import: an upgrade may replace the files under a running program.
_CODE = _code_version()


def parse_all(phrases: Mapping[str, str], specs: Specs) -> list[Example]:
    """A mistake in one agent's phrases is logged, and costs no other agent its own."""
    examples: list[Example] = []
    for agent, text in phrases.items():
        try:
            examples += parse_phrases(agent, text, specs)
        except MarkupError as error:
            log.warning("%s", error)
    return examples


class BuiltIn:
    """All of it blocks."""

    def __init__(self, specs: Specs, phrases: Mapping[str, str]) -> None:
        self._specs, self._phrases = dict(specs), dict(sorted(phrases.items()))
        self._folder = cache_folder() / "phrases"

    @cached_property
    def key(self) -> str:
        """Changes with the phrases, and with the parameters that they are read by."""
        shapes = [
            (name, spec.fallback, [(p.name, p.kind.value, p.choices, p.known) for p in spec.visible])
            for name, spec in sorted(self._specs.items())
        ]
        return hashlib.sha256(ascii((self._phrases, shapes)).encode()).hexdigest()[:16]

    @property
    def version(self) -> str:
        return f"{self.key}-{_CODE}"

    @cached_property
    def samples(self) -> dict[str, dict[str, list[str]]]:
        """By agent, then by parameter."""
        return {agent: sample_values(text) for agent, text in self._phrases.items()}

    def examples(self) -> list[Example]:
        return self._kept("examples", lambda: parse_all(self._phrases, self._specs))

    def index(self, specs: Specs) -> Index:
        """A new copy each time, for a store's own examples to be added to."""
        index = self._kept("index", self._build_index)
        index.specs = specs
        return index

    def _build_index(self) -> Index:
        index = Index(self._specs)
        for example in self.examples():
            index.add(example)
        for action, by_path in index.vocabulary.habits.items():
            for path, habits in by_path.items():
                for value in self.samples.get(action.rpartition(".")[0], {}).get(path, ()):
                    habits.see(value)
        index.specs = {}  # They hold the agents' classes, which need not be picklable.
        return index

    def _kept(self, name: str, build: Callable[[], T]) -> T:
        """Processes that meet here each build the same thing, and each writes it whole."""
        path = self._folder / f"{name}-{self.version}.pickle"
        kept: T | None = unpickle(path)
        if kept is not None:
            return kept
        built = build()
        with suppress(OSError, Problem):  # Without a cache folder, every start is just slower.
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            write_file(path, pickle.dumps(built, pickle.HIGHEST_PROTOCOL))
            for old in sorted(self._folder.glob("*.pickle"), key=lambda p: p.stat().st_mtime)[:-_FILES_KEPT]:
                old.unlink()
        return built
