"""A local answer: from what was taught word for word, from a construction, or from the judge alone."""

from collections.abc import Callable, Container
from functools import partial

from dispatcher.cache.embedding import Encoder
from dispatcher.cache.example import Example, Match
from dispatcher.cache.index import Candidate, Index
from dispatcher.cache.judge.calibration import Record, chance, odds
from dispatcher.cache.judge.judge import Answer, Hearing, Judge
from dispatcher.cache.judge.labels import NOTHING
from dispatcher.cache.judge.sentence import Sentence, read_sentence
from dispatcher.cache.recall import Recall
from dispatcher.cache.values import Specs, meaning
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import Names

Allowed = Container[str] | None

_AGREEMENT, _DISAGREEMENT = 0.7, -0.7
"""What a construction's support, or its different answer, adds to the judge's log-odds."""
_GROWTH = 0.12
_NEAREST = 4


class Cache:
    """In memory and synchronous. Training is the caller's job: see `stale`."""

    def __init__(self, specs: Specs, index: Index, encoder: Encoder | None = None) -> None:
        self.specs, self.index = specs, index
        self.read: Callable[[str], Sentence | None] = partial(read_sentence, encoder=encoder)
        self.judge: Judge | None = None
        self.examples: list[Example] = []
        self._recall, self._record = Recall(), Record()
        self._fallback = next(((Call(action=name),) for name, spec in specs.items() if spec.fallback), ())

    def learn(self, example: Example) -> None:
        """Takes an aligned example of the store's. Its phrasing is answered from now on."""
        self.examples.append(example)
        self._recall.add(example)
        self.index.add(example)

    def record(self, confidence: float, right: bool) -> None:
        """An explicit verdict. One on an answer that was certain says nothing about the threshold."""
        if confidence < 1:
            self._record.add(right)

    @property
    def stale(self) -> bool:
        """Enough has been learned since the judge was trained to train it further."""
        known = len(self.judge.taught) if self.judge else 0
        return len(self.examples) - known > known * _GROWTH

    def lookup(self, request: str, allowed: Allowed, names: Names) -> Match | None:
        """The answer if there is a sure one."""
        if recalled := self._recall.get(request):
            return self._offer(Match(recalled.calls, verbatim=True), allowed)
        candidates = self._candidates(request, allowed, names)
        best = candidates[0] if candidates and not (candidates[0].doubt or candidates[0].against) else None
        if best and not (best.free or best.merged):
            return self._offer(Match(best.calls, construction=best.construction), allowed)
        hearing = self._hear(request, names)
        if best and best.taught and not best.merged and self._trusts(best, hearing):
            return self._offer(Match(best.calls, construction=best.construction), allowed)
        if not (self.judge and hearing and hearing.answers):
            return None
        answer = hearing.answers[0]
        match = self._weighed(answer, candidates)
        if match.confidence < self._record.threshold(self.judge.calibration) or self._refuses(
            request, answer
        ):
            return None
        return self._offer(match, allowed)

    def guesses(self, request: str, allowed: Allowed, names: Names, count: int = 8) -> list[Match]:
        """Possible answers, however unsure, best first. Their confidence is the network's probability."""
        hearing = self._hear(request, names)
        found = [
            Match(answer.calls, answer.probability)
            for answer in (hearing.alternatives() if hearing else ())
            if not self._refuses(request, answer)
        ]
        least = min((match.confidence for match in found[: count // 2]), default=0.5)
        found += [
            Match(c.calls, least, c.construction)
            for c in self._candidates(request, allowed, names)
            if not c.doubt
        ]
        distinct: dict[str, Match] = {}
        for match in sorted(found, key=lambda match: -match.confidence):
            if offered := self._offer(match, allowed):
                distinct.setdefault(meaning(offered.calls), offered)
        return list(distinct.values())[:count]

    def shortlist(
        self, request: str, allowed: Allowed, names: Names, count: int
    ) -> list[tuple[str, float, list[Example]]]:
        """The likeliest actions, each with its probability and its nearest examples. Empty with no judge."""
        hearing = self._hear(request, names)
        if hearing is None:
            return []
        ranked = [
            (
                self._fallback[0].action if action == NOTHING and self._fallback else action,
                probability,
                action,
            )
            for action, probability in hearing.actions().most_common()
        ]
        usable = [
            entry for entry in ranked if entry[0] in self.specs and (allowed is None or entry[0] in allowed)
        ]
        return [
            (name, share, hearing.neighbours.nearest(action, _NEAREST))
            for name, share, action in usable[:count]
        ]

    def _hear(self, request: str, names: Names) -> Hearing | None:
        sentence = self.read(request) if self.judge else None
        return Hearing(self.judge, sentence, self.specs, names) if self.judge and sentence else None

    def _candidates(self, request: str, allowed: Allowed, names: Names) -> list[Candidate]:
        return [
            c for c in self.index.match(request, allowed, names) if not self._recall.refuses(request, c.calls)
        ]

    def _trusts(self, candidate: Candidate, hearing: Hearing | None) -> bool:
        return hearing is None

    def _weighed(self, answer: Answer, candidates: list[Candidate]) -> Match:
        same = next((c for c in candidates if meaning(c.calls) == answer.meaning), None)
        if same and same.against:
            return Match(answer.calls, 0.0)
        shift = _AGREEMENT if same and not same.doubt else 0
        return Match(answer.calls, chance(odds(answer.confidence) + shift), same and same.construction)

    def _refuses(self, request: str, answer: Answer) -> bool:
        return bool(
            answer.objection
            or self._recall.refuses(request, answer.calls or self._fallback)
            or self.index.deleted(Example(request, answer.calls, spans=answer.spans))
        )

    def _offer(self, match: Match, allowed: Allowed) -> Match | None:
        """What no action fits goes to the fallback. An action that is switched off goes to no other."""
        calls = match.calls or self._fallback
        if not calls or (allowed is not None and any(call.action not in allowed for call in calls)):
            return None
        return Match(calls, match.confidence, match.construction, match.verbatim)
