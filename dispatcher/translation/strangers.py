"""Ranks by their descriptions the actions that the cache left out, as it does for a very long request."""

import math
from collections import Counter

from dispatcher.sdk.text import fold
from dispatcher.translation.notation import words_of
from dispatcher.translation.task import Shortlist, Task

UNMATCHED = 0.01
"""Enough for a hosted model to be shown the action, and to see a likeness that the words do not have."""
STEM_LETTERS = 5


def _stems(words: list[str]) -> set[str]:
    return {word.removesuffix("s")[:STEM_LETTERS] for word in words}


def with_strangers(task: Task) -> Shortlist:
    ranked = {name for name, _, _ in task.shortlist}
    strangers = [name for name in task.specs if task.offers(name) and name not in ranked]
    if not strangers:
        return task.shortlist
    stems = {
        name: _stems(words_of(name) + fold(spec.description).split()) for name, spec in task.specs.items()
    }
    users = Counter(stem for some in stems.values() for stem in some)
    said = _stems([word for word in fold(task.request).split() if len(word) > 2])

    def probability(name: str) -> float:
        """A shared word counts for less the more actions use it."""
        return max(UNMATCHED, 1 - math.exp(-sum(1 / users[stem] for stem in said & stems[name])))

    found: Shortlist = [*task.shortlist, *((name, probability(name), ()) for name in strangers)]
    return sorted(found, key=lambda entry: -entry[1])
