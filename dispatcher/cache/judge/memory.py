"""The examples that the judge has learned, for finding the nearest and for telling which words are new."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from dispatcher.cache.embedding import WIDTH, Floats
from dispatcher.cache.example import Example, Verdict
from dispatcher.cache.judge.labels import frame_of
from dispatcher.cache.judge.sentence import Ints, Sentence, covering
from dispatcher.cache.tokens import Token
from dispatcher.cache.values import Specs

_SAME = 0.999
_NO_ROWS: Ints = np.zeros(0, np.int64)


class Memory:
    def __init__(
        self, earlier: "Memory | None", read: Sequence[tuple[Example, Sentence]], specs: Specs
    ) -> None:
        """All of the earlier memory, which is left as it is, and these examples."""
        self.examples: list[Example] = [*(earlier.examples if earlier else ()), *(e for e, _ in read)]
        known = earlier.gists if earlier else np.zeros((0, WIDTH), np.float32)
        self.gists: Floats = np.vstack([known, *(sentence.gist for _, sentence in read)])
        self.rows: dict[tuple[str, bool], Ints] = dict(earlier.rows) if earlier else {}
        """Positions in `examples`, by action and by whether they were disowned."""
        self.wording: dict[str, Counter[str]] = {}
        """By action: the words outside its values, and each of them with the word that followed."""
        self.values: dict[str, set[str]] = {}
        """By slot: the words inside its values."""
        if earlier:
            self.wording = {action: words.copy() for action, words in earlier.wording.items()}
            self.values = {slot: words.copy() for slot, words in earlier.values.items()}
        for row, (example, sentence) in enumerate(read, len(known)):
            key = action, disowned = frame_of(example, specs).action, example.verdict is Verdict.DISOWNED
            self.rows[key] = np.append(self.rows.get(key, _NO_ROWS), row)
            if (opposite := (action, not disowned)) in self.rows:  # the newest verdict on a request stands
                rows = self.rows[opposite]
                self.rows[opposite] = rows[self.gists[rows] @ sentence.gist < _SAME]
            if not disowned:
                self.see(action, example, sentence.tokens)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"gists": self.gists.astype(np.float16)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, gists=state["gists"].astype(np.float32))

    def standing(self) -> list[Example]:
        """The examples that have not been disowned."""
        return [
            self.examples[row] for (_, disowned), rows in self.rows.items() if not disowned for row in rows
        ]

    def see(self, action: str, example: Example, tokens: Sequence[Token]) -> None:
        slots = {at: s.parameter for s in example.spans or () for at in covering(tokens, s.start, s.end)}
        wording = self.wording.setdefault(action, Counter())
        for at, (word, following) in enumerate(pairwise([*(token.text for token in tokens), ""])):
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
        """No two from one line of phrases, which would say the same thing twice."""
        rows = self._rows(action, disowned=False)
        distinct: dict[object, Example] = {}
        for row in rows[np.argsort(-self._likeness[rows])][: 10 * count]:
            example = self._memory.examples[row]
            distinct.setdefault(example.line or example.request, example)
        return list(distinct.values())[:count]

    def compare(self, action: str) -> tuple[float, float, float]:
        """The likeness of the action's nearest example, of any other's, and of its nearest disowned one."""
        own, disowned = self._rows(action, disowned=False), self._rows(action, disowned=True)
        others = self._likeness.copy()
        others[own] = others[disowned] = 0
        return _most(self._likeness[own]), _most(others), _most(self._likeness[disowned])

    def _rows(self, action: str, *, disowned: bool) -> Ints:
        return self._memory.rows.get((action, disowned), _NO_ROWS)


def _most(likeness: Floats) -> float:
    return float(likeness.max(initial=0))
