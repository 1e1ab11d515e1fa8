"""Merging constructions that mean the same and differ in one phrase.

"add … to …", "put … to …" and "add … onto …" make `{add|put} … {to|onto} …`, which covers "put … onto …".
"""

import math
from collections.abc import Iterator
from itertools import product

from dispatcher.cache.construction import Construction, Frame

Gaps = tuple[str, ...]
Family = tuple[dict[str, str], ...]
"""For each gap, its alternative phrases, each with the id of the construction that brought it."""

MOST_PHRASINGS = 48


class Families:
    def __init__(self) -> None:
        self._around: dict[Frame, dict[str, Family]] = {}

    def merge(self, construction: Construction) -> list[tuple[Gaps, tuple[str, ...]]]:
        """The new phrasings that follow from it, each with the other constructions that it rests on."""
        gaps = construction.gaps
        # With nothing before its first slot, a rule would lend that slot the other rules' verbs to swallow.
        if len(gaps) == 1 or not gaps[0]:
            return []
        around = self._around.setdefault(construction.frame, {})
        for gap, context in _contexts(gaps):
            if (family := around.get(context)) is None:
                continue
            if gaps[gap] in family[gap]:
                return []
            options = [[gaps[gap]] if n == gap else list(phrases) for n, phrases in enumerate(family)]
            if math.prod(map(len, options)) * (len(family[gap]) + 1) <= MOST_PHRASINGS:
                family[gap][gaps[gap]] = construction.id
                break
        else:
            family = tuple({phrase: construction.id} for phrase in gaps)
            options = [[phrase] for phrase in gaps]
        new = list(product(*options))
        around.update({context: family for phrasing in new for _, context in _contexts(phrasing)})
        return [
            (phrasing, tuple(family[n][phrase] for n, phrase in enumerate(phrasing) if phrase != gaps[n]))
            for phrasing in new
            if phrasing != gaps
        ]


def _contexts(gaps: Gaps) -> Iterator[tuple[int, str]]:
    for gap in range(len(gaps)):
        yield gap, "\t".join((*gaps[:gap], "\n", *gaps[gap + 1 :]))
