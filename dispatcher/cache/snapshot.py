"""A store's index as it stood, so that a start indexes only the examples that have come since."""

import hashlib
import pickle
from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import NamedTuple

from dispatcher.cache.example import Example
from dispatcher.cache.index import Index
from dispatcher.cache.pickles import unpickle
from dispatcher.cache.stores import News

WORTH_KEEPING = 200
"""Fewer new examples are indexed faster than a snapshot is written."""


class Snapshot(NamedTuple):
    rules: Index
    examples: Mapping[int, Example]
    """Those in the index, aligned, by row."""
    met: set[str]
    """The actions that have built-in phrases."""

    def dump(self, stamp: bytes) -> bytes:
        rules = copy(self.rules)
        rules.specs = {}  # They hold the agents' classes, which need not be picklable.
        return stamp + pickle.dumps(self._replace(rules=rules), pickle.HIGHEST_PROTOCOL)


def stamp_of(*origins: object) -> bytes:
    return hashlib.sha256(ascii(origins).encode()).digest()


def read_snapshot(path: Path, stamp: bytes, store: News) -> Snapshot | None:
    """None unless all that it holds is still in the store."""
    kept: Snapshot | None = unpickle(path, stamp)
    requests = {number: example.request for number, example in store.examples}
    stands = kept and all(requests.get(row) == example.request for row, example in kept.examples.items())
    return kept if stands else None
