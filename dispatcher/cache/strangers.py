"""Shortlisting the actions that the judge has not met: those added at run time, or with no phrases."""

import math
import re
from collections.abc import Container, Iterable
from functools import lru_cache

from dispatcher.cache.embedding import Encoder, Floats
from dispatcher.cache.example import Example, Verdict
from dispatcher.cache.tokens import words
from dispatcher.cache.values import Specs
from dispatcher.cache.wording import FUNCTION_WORDS

Shortlist = list[tuple[str, float, list[Example]]]

_NEAREST = 4
_MOST_WORDS = 48
_MARGIN = 0.1
"""A description is less like a request than a phrase is, so a stranger may trail by this much."""
_STEP = 0.1
"""The difference in likeness that multiplies a stranger's odds by e."""
_FAINT = 0.4
"""Unrelated requests are often this alike."""
_NOTHING_KNOWN = 4
"""How much more a stranger gains from chat, whose share only says that no known action fits."""
_LUCK = 0.025
"""The nearest of many phrases is nearer by chance alone: by this much for each e-fold of their number."""
_RIVAL = 0.005
"""A known action with a smaller share is not worth comparing."""


class Strangers:
    """A stranger takes its place by how like the request its name, description or phrases are."""

    def __init__(self, specs: Specs, actions: Iterable[str], encoder: Encoder | None) -> None:
        self._specs, self._encoder = specs, encoder
        self._phrases: dict[str, list[Example]] = {name: [] for name in actions}
        self._vector = lru_cache(maxsize=8192)(self._embed)

    def see(self, example: Example) -> None:
        if len(example.calls) == 1 and example.verdict is not Verdict.DISOWNED:
            self._phrases.get(example.calls[0].action, []).append(example)

    def any_of(self, actions: Container[str]) -> bool:
        return any(name in actions for name in self._phrases)

    def among(self, known: Shortlist, request: str, allowed: Container[str], count: int) -> Shortlist:
        """The judge's shortlist with the strangers added. They take no share away, so the sum may pass 1."""
        strangers = [self._judged(name, request) for name in self._phrases if name in allowed]
        if not strangers:
            return known
        known = [entry for entry in known if entry[0] not in self._phrases]
        rivals = [
            (
                share * (_NOTHING_KNOWN if self._specs[name].fallback else 1),
                max((self._likeness(request, example.request) for example in nearest), default=0.0),
            )
            for name, share, nearest in known
            if share >= _RIVAL
        ]
        best = max(likeness for _, likeness, _ in strangers)
        known += [(name, _share(likeness, best, rivals), phrases) for name, likeness, phrases in strangers]
        return sorted(known, key=lambda entry: -entry[1])[:count]

    def _judged(self, name: str, request: str) -> tuple[str, float, list[Example]]:
        nearest = sorted(self._phrases[name], key=lambda phrase: -self._likeness(request, phrase.request))
        spelled_out = re.sub(r"(?<=[a-z])(?=[A-Z])|[._-]", " ", name)
        likenesses = [self._likeness(request, text) for text in (spelled_out, self._specs[name].description)]
        if nearest:
            likenesses.append(self._likeness(request, nearest[0].request) - _LUCK * math.log(len(nearest)))
        return name, max(likenesses), nearest[:_NEAREST]

    def _likeness(self, one: str, other: str) -> float:
        """A cosine: of embeddings, or with no embedding model, of the words that carry meaning."""
        if (first := self._vector(one)) is not None and (second := self._vector(other)) is not None:
            return float(first @ second)
        these, those = (
            {word[:5] for word in _said(text) if word not in FUNCTION_WORDS} for text in (one, other)
        )
        return len(these & those) / math.sqrt(len(these) * len(those) or 1)

    def _embed(self, text: str) -> Floats | None:
        return self._encoder.encode(said)[0] if self._encoder and (said := _said(text)) else None


def _share(likeness: float, best: float, rivals: list[tuple[float, float]]) -> float:
    """As much as each rival that is equally like the request, and less behind a better stranger."""
    matched = sum(
        share * (1 + math.tanh((likeness + _MARGIN - other) / _STEP / 2)) for share, other in rivals
    )
    believed = min(max(likeness, 0) / _FAINT, 1) ** 2 * math.exp((likeness - best) / _STEP)
    return max(matched if rivals else likeness, _RIVAL) * believed


def _said(text: str) -> list[str]:
    return [token.text for token in words(text)[:_MOST_WORDS]]
