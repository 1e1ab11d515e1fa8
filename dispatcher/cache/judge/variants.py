"""More examples from few: other values in the same phrasing, and the ways that people wrap and type it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from dispatcher.cache.example import Example, Span
from dispatcher.cache.judge.labels import NOTHING, frame_of
from dispatcher.cache.values import Specs, declared, kind_of, leaves, nest, number_in
from dispatcher.cache.wording import ARTICLES, CONNECTIVES, FUNCTION_WORDS
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import Kind
from dispatcher.sdk.times import find_times

Samples = Mapping[str, Mapping[str, Sequence[str]]]
"""More values, by agent and parameter."""

_GREETINGS = ("hey ", "hey, ", "ok ", "okay, ", "hi, ", "so ", "um ", "rote, ", "please ")
_OPENINGS = (
    *("please ", "please ", "please, ", "kindly ", "just ", "now ", "go ahead and ", "let's ", "hey ", "ok "),
    *("can you ", "could you ", "will you ", "would you ", "can you please ", "could you please "),
    *(
        "i want you to ",
        "i need you to ",
        "i'd like you to ",
        "i would like you to ",
        "i want to ",
        "i need to ",
    ),
    *("would you be able to ", "is it possible to ", "do me a favor and ", "help me ", "be sure to "),
)
_CLOSINGS = (" please", ", please", " please", " for me", " for me please", " thanks", ", thank you", " pls")
_JOINTS = (" and ", " and ", " and then ", ", then ", " and also ", ". ")
_PROSE_WORDS = 2.8


class _Pool(NamedTuple):
    """Values that can stand in for each other."""

    agent: str
    parameter: str
    after: str
    """The kind of word before: "at [5]" cannot take "on Friday", nor "remind me to [pay]" a noun."""


class Variants:
    def __init__(self, examples: Sequence[Example], samples: Samples, specs: Specs, random: Random) -> None:
        self._examples, self._samples, self._specs, self._random = examples, samples, specs, random
        seen: dict[_Pool, dict[str, None]] = defaultdict(dict)
        for example in examples:
            for span in self._swappable(example):
                seen[self._pool(example, span)][example.request[span.start : span.end]] = None
        self._seen = {pool: list(values) for pool, values in seen.items()}
        self._prose = {
            pool
            for pool, values in seen.items()
            if sum(len(value.split()) for value in values) > _PROSE_WORDS * (len(values) + 1)
        }

    def of(self, example: Example) -> Example:
        if len(example.calls) > 1 or not example.request.strip():
            return example
        roll, choice = self._random.random, self._random.choice
        is_order = example.request.lower().replace("'", " ").split(" ")[0] not in FUNCTION_WORDS
        request = (
            choice(_OPENINGS if is_order else _GREETINGS) if roll() < (0.3 if is_order else 0.08) else ""
        )
        spans, done, swappable = [], 0, self._swappable(example)
        for span in example.spans or ():
            request += self._retyped(example.request[done : span.start])
            said = example.request[span.start : span.end]
            value = self._other(example, span) if span in swappable and roll() < 0.85 else said
            spans.append(replace(span, start=len(request), end=len(request) + len(value)))
            request, done = request + value, span.end
        request += self._retyped(example.request[done:].rstrip(".?!"))
        if roll() < 0.08:
            request += choice(_CLOSINGS)
        if roll() < 0.4 and request.isascii():
            request = request.lower()
        calls = tuple(self._resaid(call, request, spans) for call in example.calls)
        return replace(example, request=request, calls=calls, spans=tuple(spans))

    def joined(self, examples: Sequence[Example], share: float) -> list[Example]:
        """Two requests in one, which the judge must learn not to take for one action."""
        both = []
        for _ in range(int(len(examples) * share)):
            first, second = self._random.choices(examples, k=2)
            if len({frame_of(example, self._specs).action for example in (first, second)} - {NOTHING}) == 2:
                request = first.request.rstrip(".?!") + self._random.choice(_JOINTS) + second.request
                both.append(replace(first, request=request, calls=first.calls + second.calls, spans=()))
        return both

    def _resaid(self, call: Call, request: str, spans: list[Span]) -> Call:
        values = dict(leaves(call.parameters))
        for path in dict.fromkeys(span.parameter for span in spans):
            pieces = [request[span.start : span.end] for span in spans if span.parameter == path]
            kind = kind_of(self._specs, call.action, path, values.get(path))
            if kind is Kind.NUMBER:
                sign = -1 if isinstance(was := values.get(path), int | float) and was < 0 else 1
                values[path] = sign * abs(number_in(pieces[0]) or 0)
            else:
                values[path] = list(pieces) if kind is Kind.TEXTS else " ".join(pieces)
        return Call(action=call.action, parameters=nest(values))

    def _swappable(self, example: Example) -> list[Span]:
        """Not the pieces of a time, which make sense only together."""
        spans = (example.spans or ()) if len(example.calls) == 1 else ()
        slots = [span.parameter for span in spans]
        return [
            span for span in spans if slots.count(span.parameter) == 1 or not self._is_time(example, span)
        ]

    def _is_time(self, example: Example, span: Span) -> bool:
        parameter = declared(self._specs, example.calls[0].action, span.parameter)
        return parameter is not None and parameter.kind in (Kind.WHEN, Kind.DURATION)

    def _pool(self, example: Example, span: Span) -> _Pool:
        before = "".join(example.request[: span.start].lower().split()[-1:])
        if not self._is_time(example, span):
            after = before if before in ("to", "that") else ""
        elif before in ARTICLES or example.request.startswith("'", span.end):
            after = "article"
        else:
            after = "link" if before in CONNECTIVES else "time"
        return _Pool(example.calls[0].agent, span.parameter, after)

    def _other(self, example: Example, span: Span) -> str:
        pool, roll, choice = self._pool(example, span), self._random.random, self._random.choice
        is_time = self._is_time(example, span)
        # What is to be remembered or sent may itself read like a request: "remind me to [cancel the party]".
        if pool in self._prose and pool.after and not is_time and roll() < 0.15:
            quoted = choice(self._examples).request
            if len(quoted.split()) < 8 and not find_times(quoted) and quoted[:1].isalpha():
                return quoted.rstrip(".?!")
        if (samples := self._samples.get(pool.agent, {}).get(span.parameter)) and roll() < 0.55:
            value = choice(samples)
            if not (is_time and pool.after != "time" and value.lower().split()[0] in CONNECTIVES):
                return value
        return choice(self._seen.get(pool) or [example.request[span.start : span.end]])

    def _retyped(self, text: str) -> str:
        """Now and then an article changes or goes, or a word loses a letter or doubles one."""
        words = []
        for word in text.split(" "):
            roll = self._random.random()
            if word in ("the", "my") and roll < 0.2:
                words += self._random.choice((["the"], ["my"], []))
            elif len(word) > 4 and roll < 0.03:
                cut = self._random.randrange(2, len(word))
                words.append(word[:cut] + word[cut + self._random.choice((-1, 1)) :])
            else:
                words.append(word)
        return " ".join(words)
