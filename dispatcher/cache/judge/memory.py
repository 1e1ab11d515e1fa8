"""The examples that the judge has learned, for finding the nearest and for telling which words are new."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from dispatcher.cache.embedding import WIDTH, Floats
from dispatcher.cache.example import Example, Verdict
from dispatcher.cache.judge.labels import frame_of
from dispatcher.cache.judge.sentence import Sentence
from dispatcher.cache.values import Specs


@dataclass
class Memory:
    examples: list[Example] = field(default_factory=list)
    gists: Floats = field(default_factory=lambda: np.zeros((0, WIDTH), np.float32))
    accepted: dict[str, list[int]] = field(default_factory=dict)
    """Positions in `examples`, by action."""
    disowned: dict[str, list[int]] = field(default_factory=dict)
    wording: dict[str, set[str]] = field(default_factory=dict)
    """By action: the words outside its values, and each of them with the word that followed."""
    values: dict[str, set[str]] = field(default_factory=dict)
    """By slot: the words inside its values."""

    def copy(self) -> "Memory":
        rows = deepcopy((self.accepted, self.disowned))
        wording, values = (
            {key: set(words) for key, words in sets.items()} for sets in (self.wording, self.values)
        )
        return Memory(list(self.examples), self.gists, *rows, wording, values)

    def add(self, read: Sequence[tuple[Example, Sentence]], specs: Specs) -> None:
        self.gists = np.vstack([self.gists, *(sentence.gist for _, sentence in read)])
        for example, sentence in read:
            action, disowned = frame_of(example, specs).action, example.verdict is Verdict.DISOWNED
            (self.disowned if disowned else self.accepted).setdefault(action, []).append(len(self.examples))
            self.examples.append(example)
            if not disowned:
                self._add_words(example, sentence, self.wording.setdefault(action, set()))

    def _add_words(self, example: Example, sentence: Sentence, wording: set[str]) -> None:
        slots = {at: s.parameter for s in example.spans or () for at in sentence.covering(s.start, s.end)}
        for at, (word, following) in enumerate(pairwise([*sentence.words, ""])):
            if at in slots:
                self.values.setdefault(slots[at], set()).add(word)
            else:
                wording.update((word, f"{word} {following}"))


class Neighbours:
    """How like one request each remembered example is, from -1 to 1."""

    def __init__(self, memory: Memory, gist: Floats) -> None:
        self._memory = memory
        self._likeness = memory.gists @ gist

    def nearest(self, action: str, count: int) -> list[Example]:
        rows = self._memory.accepted.get(action, [])
        return [self._memory.examples[rows[at]] for at in np.argsort(-self._likeness[rows])[:count]]

    def compare(self, action: str) -> tuple[float, float, float]:
        """The likeness of the action's nearest example, of any other's, and of its nearest disowned one."""
        own, disowned = self._memory.accepted.get(action, []), self._memory.disowned.get(action, [])
        others = np.delete(self._likeness, own + disowned)
        return _most(self._likeness[own]), _most(others), _most(self._likeness[disowned])


def _most(likeness: Floats) -> float:
    return float(likeness.max(initial=0))
