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
        """The judge's shortlist, each stranger put before the first action less like the request."""
        strangers = [self._judged(name, request) for name in self._phrases if name in allowed]
        if not strangers:
            return known
        strangers.sort(key=lambda stranger: -stranger[1])
        merged: Shortlist = []
        for name, share, nearest in (entry for entry in known if entry[0] not in self._phrases):
            likeness = max((self._likeness(request, example.request) for example in nearest), default=0.0)
            while strangers and strangers[0][1] > max(likeness - _MARGIN, 0):
                stranger, _, phrases = strangers.pop(0)
                merged.append((stranger, share, phrases))
            merged.append((name, share, nearest))
        merged += [(name, 1 / len(self._specs), phrases) for name, _, phrases in strangers]
        total = max(1, sum(share for _, share, _ in merged[:count]))
        return [(name, share / total, nearest) for name, share, nearest in merged[:count]]

    def _judged(self, name: str, request: str) -> tuple[str, float, list[Example]]:
        nearest = sorted(self._phrases[name], key=lambda phrase: -self._likeness(request, phrase.request))
        spelled_out = re.sub(r"(?<=[a-z])(?=[A-Z])|[._-]", " ", name)
        texts = [spelled_out, self._specs[name].description, *(phrase.request for phrase in nearest[:1])]
        return name, max(self._likeness(request, text) for text in texts), nearest[:_NEAREST]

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


def _said(text: str) -> list[str]:
    return [token.text for token in words(text)[:_MOST_WORDS]]
