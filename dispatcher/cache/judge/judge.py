"""The trained judge, and what it makes of one request."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dispatcher.cache.example import Example, Span
from dispatcher.cache.judge.answers import Values, call_of, with_whole_times
from dispatcher.cache.judge.calibration import Calibration, Signals, chance, odds
from dispatcher.cache.judge.crf import Chain
from dispatcher.cache.judge.labels import NOTHING, UNSAYABLE, Labels, untag
from dispatcher.cache.judge.memory import Memory, Neighbours
from dispatcher.cache.judge.network import Network
from dispatcher.cache.judge.objections import objection
from dispatcher.cache.judge.sentence import Sentence
from dispatcher.cache.tokens import PUNCTUATION
from dispatcher.cache.values import Specs, declared, meaning
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import Kind, Names
from dispatcher.sdk.text import fold

_FRAMES, _TAGGINGS = 2, 6
_LONGEST_NAME = 6
_KNOWN_NAME_BONUS = 2.5


@dataclass
class Judge:
    labels: Labels
    network: Network
    memory: Memory
    calibration: Calibration = field(default_factory=Calibration)
    taught: tuple[Example, ...] = ()
    """The store's examples that it has learned, as against built-in phrases."""


@dataclass(frozen=True)
class Answer:
    calls: tuple[Call, ...]
    """Empty when no action fits."""
    spans: tuple[Span, ...]
    probability: float
    """The network's own, which is too sure of itself."""
    signals: Signals
    confidence: float
    """The chance that it is right."""
    objection: str
    """Why it must not be given, however likely it seems."""
    has_text: bool
    """Some value is words that no type vouches for."""

    @cached_property
    def meaning(self) -> str:
        return meaning(self.calls)


def _ranked(answers: Iterable[Answer]) -> list[Answer]:
    return sorted(answers, key=lambda answer: -answer.probability)


def _largest_first(shares: dict[str, float]) -> dict[str, float]:
    return dict(sorted(shares.items(), key=lambda entry: -entry[1]))


class Hearing:
    """One request before the judge."""

    def __init__(self, judge: Judge, sentence: Sentence, specs: Specs, names: Names) -> None:
        self._judge, self._sentence, self._specs, self._names = judge, sentence, specs, names
        opinions, self._states = judge.network.read(sentence)
        self._weaker = np.exp(opinions.min(axis=0))
        self._likely = np.exp(opinions).mean(axis=0)
        self._frames = list(judge.labels.frames)
        self.neighbours = Neighbours(judge.memory, sentence.gist)

    def actions(self) -> dict[str, float]:
        """The probability of each action, likeliest first."""
        totals: dict[str, float] = defaultdict(float)
        for frame, probability in zip(self._frames, self._likely.tolist(), strict=True):
            totals[frame.action] += probability
        return _largest_first(totals)

    @cached_property
    def answers(self) -> list[Answer]:
        """The best answer of each likely frame, best first."""
        ranked = np.argsort(-self._likely)[:_FRAMES].tolist()
        likely = [number for number in ranked if self._likely[number] > self._likely[ranked[0]] / 4]
        return _ranked(answer for number in likely for answer in self._readings(number, 1))

    def alternatives(self) -> list[Answer]:
        """Also the less likely ones, for a language model to choose among."""
        frames = np.argsort(-self._likely)[:_TAGGINGS].tolist()
        return _ranked(answer for number in frames for answer in self._readings(number, _TAGGINGS))

    def _readings(self, number: int, count: int) -> list[Answer]:
        """Taggings that mean the same, such as "[at 5]" and "at [5]", pool their probability."""
        frame = self._frames[number]
        if frame.action == UNSAYABLE:
            return []
        if frame.action == NOTHING:
            return [self._answer(number, (), [], 1.0)]
        kinds = self._judge.labels.kinds[frame.action]
        found: dict[str, tuple[Call, Values]] = {}
        shares: dict[str, float] = defaultdict(float)
        possible = 1.0
        for probability, tags in self._chain(frame.action).best(_TAGGINGS):
            if found and probability < 1e-4:
                break
            values = with_whole_times(untag(tags, list(kinds)), self._sentence, kinds)
            if call := call_of(frame, values, self._sentence, kinds):
                found.setdefault(key := meaning([call]), (call, values))
                shares[key] += probability
            else:
                # Only some of it: what does not parse may be right, and in words that the parser lacks.
                possible -= 0.8 * probability
        best = list(_largest_first(shares).items())[:count]
        return [self._answer(number, found[key][:1], found[key][1], share / possible) for key, share in best]

    def _chain(self, action: str) -> Chain:
        labels = self._judge.labels
        scores, moves = self._judge.network.scores(
            self._states, labels.facets[action], labels.tags_of(action)
        )
        for number, slot in enumerate(labels.kinds[action]):
            for tokens in self._known(action, slot):
                # Its first word may also go on from another: knowing "milk" must not cut "oat milk" short.
                scores[tokens.start, 2 * number + 1 : 2 * number + 3] += _KNOWN_NAME_BONUS
                scores[tokens.start + 1 : tokens.stop, 2 * number + 2] += 3 * _KNOWN_NAME_BONUS
        return Chain(scores, moves)

    def _known(self, action: str, slot: str) -> list[range]:
        """Where the request says one of the user's names that would suit the slot."""
        parameter = declared(self._specs, action, slot)
        names = self._names.get(parameter.known or "") if parameter else None
        return [tokens for tokens, name in self._runs if name in names] if names else []

    @cached_property
    def _runs(self) -> list[tuple[range, str]]:
        text, tokens = self._sentence.text, self._sentence.tokens
        return [
            (range(start, end + 1), fold(text[tokens[start].start : tokens[end].end]))
            for start in range(len(tokens))
            for end in range(start, min(start + _LONGEST_NAME, len(tokens)))
            if PUNCTUATION.isdisjoint((tokens[start].text, tokens[end].text))
        ]

    def _answer(self, number: int, calls: tuple[Call, ...], values: Values, share: float) -> Answer:
        action, likely = self._frames[number].action, float(self._likely[number])
        memory, words, tokens = self._judge.memory, self._sentence.words, self._sentence.tokens
        inside = {at: slot for slot, run in values for at in run}
        known = {at for slot, run in values if run in self._known(action, slot) for at in run}
        wording = memory.wording.get(action, ())
        new = [
            at
            for at, word in enumerate(words)
            if at not in inside and word not in wording and word not in PUNCTUATION
        ]
        new_values = [
            at
            for at, slot in inside.items()
            if at not in known and words[at] not in memory.values.get(slot, ())
        ]
        own, other, disowned = self.neighbours.compare(action)
        signals = Signals(
            constant=1,
            frame=odds(likely),
            weaker_opinion=min(odds(float(self._weaker[number])), 3),
            values=odds(share),
            joint=odds(likely * share),
            likeness=4 * (own - 0.7),
            lead=4 * (own - other),
            new_wording=math.log1p(len(new)) if calls else 0,
            new_values=math.log1p(len(new_values)),
            value_words=math.log1p(len(inside)),
            no_values=not values,
            nothing=not calls,
        )
        against = objection(self._sentence, action, inside, memory, self._specs) if calls else ""
        if disowned >= own > 0:
            against = "is most like a disowned example"
        spans = tuple(Span(slot, tokens[run[0]].start, tokens[run[-1]].end) for slot, run in values)
        confidence = chance(self._judge.calibration.log_odds(signals))
        kinds = self._judge.labels.kinds[action]
        has_text = any(kinds[slot] in (Kind.TEXT, Kind.TEXTS) for slot, _ in values)
        return Answer(calls, spans, likely * share, signals, confidence, against, has_text)
