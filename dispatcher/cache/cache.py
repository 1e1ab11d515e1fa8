"""A local answer: from what was taught word for word, from a construction, or from the judge alone."""

from collections import Counter
from collections.abc import Callable, Container
from functools import cached_property, lru_cache, partial

from dispatcher.cache.embedding import Encoder
from dispatcher.cache.example import Example, Match
from dispatcher.cache.index import Candidate, Index
from dispatcher.cache.judge.calibration import Record, chance, odds
from dispatcher.cache.judge.judge import Answer, Hearing, Judge
from dispatcher.cache.judge.labels import NOTHING, UNSAYABLE
from dispatcher.cache.judge.sentence import Sentence, read_sentence
from dispatcher.cache.recall import Recall
from dispatcher.cache.values import Specs, meaning
from dispatcher.cache.vocabulary import Doubt
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import Names

Allowed = Container[str] | None
Shortlist = list[tuple[str, float, list[Example]]]

ON_TRUST = 0.875
"""The confidence of a construction that the judge does not vouch for. It marks its verdicts, too."""

_AGREEMENT, _DISAGREEMENT = 1.0, -0.4
"""What a construction's same answer, or its different one, adds to the judge's log-odds."""
_NEAR_MISSES = (Doubt.NEGATION, Doubt.SWAPPED, Doubt.GENERAL, Doubt.DISOWNED)
_FEW_PHRASINGS = 12
"""With fewer, the judge has not seen enough of an action to follow it to new values."""
_STRAY_USES = 2
_SURE_OF_ACTION, _CREDIBLE = 0.8, 0.1
_SURELY_TALK = 0.95
"""A new way of asking sounds like talk, and must still reach the model, which may see an action in it."""
_GROWTH = 0.2
_NEAREST = 4


class Cache:
    """In memory and synchronous. Training is the caller's job: see `stale`."""

    def __init__(self, specs: Specs, index: Index, encoder: Encoder | None = None) -> None:
        self.specs, self.index = specs, index
        self.read: Callable[[str], Sentence | None] = lru_cache(8)(partial(read_sentence, encoder=encoder))
        self.judge: Judge | None = None
        self.examples: list[Example] = []
        self._recall, self._record = Recall(), Record()
        self._fallback = next(((Call(action=name),) for name, spec in specs.items() if spec.fallback), ())

    def learn(self, example: Example, *, indexed: bool = False) -> None:
        """Takes an aligned example of the store's. Its phrasing is answered from now on."""
        self.examples.append(example)
        self._recall.add(example)
        if not indexed:
            self.index.add(example)

    def record(self, confidence: float, right: bool) -> None:
        """An explicit verdict. One on an answer that was certain says nothing about any threshold."""
        if confidence == ON_TRUST:
            self._record.add_on_trust(right)
        elif confidence < 1:
            self._record.add(right)

    @property
    def stale(self) -> bool:
        """Enough has been learned since the judge was trained to train it further."""
        known = len(self.judge.taught) if self.judge else 0
        return len(self.examples) - known > known * _GROWTH

    def lookup(self, request: str, allowed: Allowed, names: Names) -> Match | None:
        """The answer, if there is a sure one."""
        if recalled := self._recall.get(request):
            return self._offer(Match(recalled.calls, verbatim=True), allowed)
        candidates = self._candidates(request, allowed, names)
        best = candidates[0] if candidates and not candidates[0].doubt else None
        if best and not (best.taught or best.free or best.merged) and (best.exact or not self.judge):
            return self._offer(Match(best.calls, construction=best.construction), allowed)

        hearing = self._hear(request, names)
        if best and len(best.calls) > 1 and not best.taught:
            several = not best.free or (hearing and hearing.actions().get(UNSAYABLE, 0) > 0.5)
            return (
                self._offer(Match(best.calls, construction=best.construction), allowed) if several else None
            )
        sure = self._sure(request, hearing, candidates)
        if best and self._is_trusted(best, request, hearing, sure, names):
            return self._offer(Match(best.calls, ON_TRUST, best.construction), allowed)
        return sure and self._offer(sure, allowed)

    def guesses(self, request: str, allowed: Allowed, names: Names, count: int = 8) -> list[Match]:
        """Possible answers, however unsure, best first. Their confidence is the network's probability."""
        hearing = self._hear(request, names)
        answers = hearing.alternatives() if hearing else []
        found = [Match(a.calls, a.probability) for a in answers if not self._refuses(request, a)]
        least = min((match.confidence for match in found[: count // 2]), default=0.5)
        candidates = self._candidates(request, allowed, names)
        found += [Match(c.calls, least, c.construction) for c in candidates if not c.doubt]
        distinct: dict[str, Match] = {}
        for match in sorted(found, key=lambda match: -match.confidence):
            if offered := self._offer(match, allowed):
                distinct.setdefault(meaning(offered.calls), offered)
        return list(distinct.values())[:count]

    def shortlist(self, request: str, allowed: Allowed, names: Names, count: int) -> Shortlist:
        """The likeliest actions that the judge knows, each with its probability and its nearest examples."""
        hearing = self._hear(request, names)
        if hearing is None:
            return []
        found: Shortlist = []
        for label, probability in hearing.actions().items():
            name = self._fallback[0].action if label == NOTHING and self._fallback else label
            if len(found) < count and name in self.specs and (allowed is None or name in allowed):
                found.append((name, probability, hearing.neighbours.nearest(label, _NEAREST)))
        return found

    def _hear(self, request: str, names: Names) -> Hearing | None:
        sentence = self.read(request) if self.judge else None
        return Hearing(self.judge, sentence, self.specs, names) if self.judge and sentence else None

    def _candidates(self, request: str, allowed: Allowed, names: Names) -> list[Candidate]:
        found = self.index.match(request, allowed, names)
        return [candidate for candidate in found if not self._recall.refuses(request, candidate.calls)]

    def _sure(self, request: str, hearing: Hearing | None, candidates: list[Candidate]) -> Match | None:
        """The judge's answer, if with what the constructions say it reaches the threshold."""
        if not (self.judge and hearing and hearing.answers):
            return None
        answer = hearing.answers[0]
        same = next(
            (c for c in candidates if meaning(c.calls or self._fallback) == self._meant(answer)), None
        )
        if (same and same.doubt in _NEAR_MISSES) or self._refuses(request, answer):
            return None
        if answer.has_text and not (self.index.wildcard or same):
            return None
        shift = _AGREEMENT if same else _DISAGREEMENT if candidates and not candidates[0].doubt else 0
        confidence = chance(odds(answer.confidence) + shift)
        if confidence < max(
            self._record.threshold(self.judge.calibration), 0 if answer.calls else _SURELY_TALK
        ):
            return None
        return Match(answer.calls, confidence, same.construction if same else None)

    def _meant(self, answer: Answer) -> str:
        return answer.meaning if answer.calls else meaning(self._fallback)

    def _is_trusted(
        self, best: Candidate, request: str, hearing: Hearing | None, sure: Match | None, names: Names
    ) -> bool:
        if best.taught:
            return self._prevails(best, request, sure, names)
        if hearing is None or not self._record.trusts:
            return False
        return self._stands_in(best, request, sure) or (not sure and self._seconded(best, request, hearing))

    def _prevails(self, taught: Candidate, request: str, sure: Match | None, names: Names) -> bool:
        """Whether a taught construction answers although the judge does not vouch for it."""
        if sure and meaning(sure.calls) == meaning(taught.calls):
            return False
        if self.judge is None or taught.corrected:
            return True
        if not (self._record.trusts or self._has_words_of_its_own(self.judge, taught, request)):
            return False
        # A judge that is sure of something else counts only if it understands the example that taught this.
        source, hearing = self._recall.get(taught.example), sure and self._hear(taught.example, names)
        return not (
            source and hearing and [a.meaning for a in hearing.answers[:1]] == [meaning(source.calls)]
        )

    def _has_words_of_its_own(self, judge: Judge, taught: Candidate, request: str) -> bool:
        """Anchored by a word that no other phrasing has, it seldom matches by accident."""
        wordings, anchors = judge.memory.wording.values(), self._anchors(taught, request)
        return any(sum(uses[word] for uses in wordings) <= taught.support for word in anchors)

    def _stands_in(self, phrase: Candidate, request: str, sure: Match | None) -> bool:
        """Whether an agent's phrase answers for a judge that has hardly met its action.

        It needs a word that other actions do not use. To such a judge the request is likely to sound like
        chat, so only its being sure of a real action counts.
        """
        if self.judge is None or (sure and sure.calls not in ((), self._fallback)):
            return False
        anchors = self._anchors(phrase, request)
        if len(anchors) < 2 or self._phrasings[action := phrase.calls[0].action] >= _FEW_PHRASINGS:
            return False
        others = [uses for other, uses in self.judge.memory.wording.items() if other != action]
        return any(sum(uses[word] for uses in others) <= _STRAY_USES for word in anchors)

    def _seconded(self, phrase: Candidate, request: str, hearing: Hearing) -> bool:
        """Whether an agent's phrase says where the values are, for a judge that is sure of the action."""
        if phrase.merged or len(self._anchors(phrase, request)) < 3:
            return False
        if hearing.actions().get(phrase.calls[0].action, 0) < _SURE_OF_ACTION:
            return False
        return any(
            answer.meaning == meaning(phrase.calls) and not self._refuses(request, answer)
            for answer in hearing.alternatives()
            if answer.probability > _CREDIBLE
        )

    @cached_property
    def _phrasings(self) -> Counter[str]:
        built_in = (record for record in self.index.records.values() if record.built_in)
        return Counter(action for record in built_in for action in record.construction.frame.actions)

    def _anchors(self, candidate: Candidate, request: str) -> list[str]:
        """The words around its values, if they are just those of its example."""
        sentence = self.read(request)
        if sentence is None or not candidate.calls or not candidate.exact:
            return []
        inside = {at for span in candidate.spans for at in sentence.covering(span.start, span.end)}
        return [word for at, word in enumerate(sentence.words) if at not in inside and word.isalpha()]

    def _refuses(self, request: str, answer: Answer) -> bool:
        return bool(
            answer.objection
            or self._recall.refuses(request, answer.calls or self._fallback)
            or self.index.deleted(Example(request, answer.calls or self._fallback, spans=answer.spans))
        )

    def _offer(self, match: Match, allowed: Allowed) -> Match | None:
        """What no action fits goes to the fallback. An action that is switched off goes to no other."""
        calls = match.calls or self._fallback
        if not calls or (allowed is not None and any(call.action not in allowed for call in calls)):
            return None
        return Match(calls, match.confidence, match.construction, match.verbatim)
