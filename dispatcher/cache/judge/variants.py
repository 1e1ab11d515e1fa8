"""More examples from few: other values in the same phrasing, and the ways that people wrap and type it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random

from dispatcher.cache.example import Example, Span
from dispatcher.cache.judge.answers import value_of
from dispatcher.cache.judge.labels import NOTHING, frame_of
from dispatcher.cache.values import Specs, declared, kind_of, leaves, nest
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import Kind

Samples = Mapping[str, Mapping[str, Sequence[str]]]
"""More values, by agent and parameter."""

_OPENINGS = ["please ", "please ", "please, ", "can you ", "could you ", "can you please ", "could you please ", "will you ", "would you ", "would you please ", "hey ", "hey, ", "ok ", "okay, ", "hi, ", "just ", "now ", "kindly ", "go ahead and ", "i want you to ", "i need you to ", "i'd like you to ", "i would like to ", "i want to ", "i need to ", "can i ", "let's ", "rote, ", "um "]
_CLOSINGS = [" please", ", please", " please", " for me", " for me please", " thanks", ", thank you", " pls"]
_NOT_ORDERS = frozenset(
    ["what", "what's", "whats", "when", "where", "who", "which", "why", "how", "is", "are", "am", "do", "does", "did", "have", "has", "was", "were", "can", "could", "will", "would", "should", "i", "i'm", "i'd", "i've", "my", "the", "any", "please", "hey"]
)
_PREPOSITIONS = frozenset(["at", "on", "in", "for", "from", "to", "by", "until", "between", "after", "before"])
_JOINTS = (" and ", " and ", " and then ", ", then ", " and also ", ". ")


class Variants:
    def __init__(self, examples: Iterable[Example], samples: Samples, specs: Specs, random: Random) -> None:
        self._samples, self._specs, self._random = samples, specs, random
        seen: dict[tuple[object, ...], dict[str, None]] = defaultdict(dict)
        for example in examples:
            for span in self._swappable(example):
                seen[self._pool(example, span)][example.request[span.start : span.end]] = None
        self._seen = {pool: list(values) for pool, values in seen.items()}

    def of(self, example: Example) -> Example:
        if len(example.calls) > 1:
            return example
        roll = self._random.random
        opening = closing = ""
        if roll() < 0.25:
            plain = example.request.lower().split()[0] not in _NOT_ORDERS
            opening = self._random.choice(_OPENINGS if plain else ("hey ", "ok ", "so ", "hi, "))
        if roll() < 0.08:
            closing = self._random.choice(_CLOSINGS)
        request, spans, done = opening, [], 0
        swappable = self._swappable(example)
        for span in example.spans or ():
            request += self._mistyped(example.request[done : span.start])
            said = example.request[span.start : span.end]
            value = self._other(example, span) if span in swappable and roll() < 0.85 else said
            spans.append(replace(span, start=len(request), end=len(request) + len(value)))
            request, done = request + value, span.end
        request += self._mistyped(example.request[done:].rstrip(".?!")) + closing
        if roll() < 0.4 and request.isascii():
            request = request.lower()
        calls = tuple(self._resaid(call, request, spans) for call in example.calls)
        return replace(example, request=request, calls=calls, spans=tuple(spans))

    def _resaid(self, call: Call, request: str, spans: list[Span]) -> Call:
        values = dict(leaves(call.parameters))
        for path in dict.fromkeys(span.parameter for span in spans):
            pieces = [request[span.start : span.end] for span in spans if span.parameter == path]
            kind = kind_of(self._specs, call.action, path, values.get(path))
            values[path] = value_of(kind, pieces) if kind in (Kind.TEXTS, Kind.NUMBER) else " ".join(pieces)
        return Call(action=call.action, parameters=nest(values))

    def joined(self, first: Example, second: Example) -> Example | None:
        """Two requests in one, which the judge must learn not to take for one action."""
        frames = {frame_of(example, self._specs).action for example in (first, second)}
        if NOTHING in frames or len(frames) < 2:
            return None
        request = self.of(first).request + self._random.choice(_JOINTS) + second.request
        return replace(first, request=request, calls=first.calls + second.calls, spans=())

    def _swappable(self, example: Example) -> list[Span]:
        """Not the pieces of a time, which make sense only together."""
        spans = example.spans or ()
        slots = [span.parameter for span in spans]
        if len(example.calls) != 1:
            return []
        return [
            span for span in spans if slots.count(span.parameter) == 1 or not self._is_time(example, span)
        ]

    def _is_time(self, example: Example, span: Span) -> bool:
        parameter = declared(self._specs, example.calls[0].action, span.parameter)
        return parameter is not None and parameter.kind in (Kind.WHEN, Kind.DURATION)

    def _pool(self, example: Example, span: Span) -> tuple[object, ...]:
        """A time that follows a preposition cannot swap with one that brings its own."""
        before = example.request[: span.start].lower().split()[-1:]
        link = before[0] if self._is_time(example, span) and _PREPOSITIONS.intersection(before) else ""
        return example.calls[0].action, span.parameter, link

    def _other(self, example: Example, span: Span) -> str:
        pool = self._pool(example, span)
        samples = self._samples.get(example.calls[0].agent, {}).get(span.parameter)
        if samples and self._random.random() < 0.5:
            value = self._random.choice(samples)
            if not (pool[-1] and value.lower().split()[0] in _PREPOSITIONS):
                return value
        return self._random.choice(self._seen.get(pool) or [example.request[span.start : span.end]])

    def _mistyped(self, text: str) -> str:
        """Now and then a word loses a letter or doubles one."""
        words = text.split(" ")
        for at, word in enumerate(words):
            if len(word) > 4 and self._random.random() < 0.02:
                cut = self._random.randrange(2, len(word))
                words[at] = word[:cut] + word[cut + self._random.choice((-1, 1)) :]
        return " ".join(words)
