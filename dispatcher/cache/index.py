"""Every construction, with its record, and the ranking of those that match a request."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dispatcher.cache.align import aligned
from dispatcher.cache.candidate import CLEAR_LEAD, Candidate
from dispatcher.cache.construction import Construction, Frame, construct, construction_id
from dispatcher.cache.example import Example, Verdict
from dispatcher.cache.filling import Filling, Misfit
from dispatcher.cache.merging import Families
from dispatcher.cache.phrasings import explained_parts, plain_parts
from dispatcher.cache.sentence import Sentence
from dispatcher.cache.tokens import request_key
from dispatcher.cache.trie import Trie
from dispatcher.cache.values import Specs, meaning
from dispatcher.cache.vocabulary import Doubt, Vocabulary
from dispatcher.sdk.schema import Names

__all__ = ["LONGEST_REQUEST", "Candidate", "Index", "Record"]

LONGEST_REQUEST = 600
"""In characters. A longer one is recalled word for word, but no construction is made of it or tried on it."""
MOST_WORDS = 100
_MOST_SPLITS = 3
_MOST_JOINED = 4
_MOST_CANDIDATES = 10


@dataclass(slots=True)
class Record:
    """A construction, and how it has fared."""

    construction: Construction
    example: str
    built_in: bool
    wordings: list[str] = field(default_factory=list)
    support: int = 0
    taught: int = 0
    against: int = 0
    corrected: int = 0
    """Higher for a later correction; 0 if it never was one."""


class _Entry(NamedTuple):
    id: str
    frame: Frame
    rests_on: tuple[str, ...] = ()
    """The other constructions that a merged phrasing takes words from."""


class Index:
    """`merge` and `wildcard` apply when matching, so they can be switched at any time."""

    def __init__(self, specs: Specs, *, merge: bool = True, wildcard: bool = True) -> None:
        self.specs, self.merge, self.wildcard = specs, merge, wildcard
        self.records: dict[str, Record] = {}
        self.deletions: set[str] = set()
        self.vocabulary = Vocabulary()
        self._trie: Trie[_Entry] = Trie()
        self._families = Families()
        self._frames: dict[Frame, Frame] = {}
        self._taught: dict[str, Record] = {}
        self._corrections = 0

    def add(self, example: Example, *, vouched: bool = False) -> Construction | None:
        """Learn from any example. A disowned one counts against the rule that would give it.

        A phrase that is `vouched` for counts as taught, for no judge has learned it.
        """
        if len(example.request) > LONGEST_REQUEST:
            return None
        example = aligned(example, self.specs)
        construction = construct(example, self.specs)
        taught = example.verdict is not Verdict.PHRASE
        corrects = taught and self._hold_against_others(example, construction)
        if example.verdict is Verdict.DISOWNED or construction is None:
            return None
        self.vocabulary.see_values(example)
        record = self.records.get(construction.id) or self._insert(construction, example)
        record.support += 1
        if construction.wording not in record.wordings:
            record.wordings.append(construction.wording)
        record.taught += taught or vouched
        if taught:
            self._taught[request_key(example.request)] = record
        if corrects or example.verdict is Verdict.EDITED:
            self._corrections += 1
            record.corrected, record.against = self._corrections, 0
        self.widen(example)
        return construction

    def widen(self, example: Example) -> None:
        """Add the phrasings that the explanation of an example allows."""
        explanation = example.explanation
        if not explanation or not (explanation.phrases or explanation.alternatives):
            return
        if (construction := construct(example, self.specs)) and construction.id in self.records:
            for frame, parts in explained_parts(construction, explanation):
                self._trie.insert(parts, _Entry(construction.id, frame))
            for other in explanation.alternatives:
                if other.value == other.words and other.call in range(len(example.calls)):
                    self.vocabulary.habits[example.calls[other.call].action][other.parameter].see(other.words)

    def _insert(self, construction: Construction, example: Example) -> Record:
        frame = self._frames.setdefault(construction.frame, construction.frame)
        construction = construction._replace(frame=frame)
        self.vocabulary.see_construction(construction)
        self._trie.insert(plain_parts(frame, construction.gaps), _Entry(construction.id, frame))
        for gaps, others in self._families.merge(construction):
            self._trie.insert(plain_parts(frame, gaps), _Entry(construction.id, frame, others))
        record = Record(construction, example.request, example.verdict is Verdict.PHRASE)
        return self.records.setdefault(construction.id, record)

    def _hold_against_others(self, example: Example, construction: Construction | None) -> bool:
        """Note which rule this example proves wrong. True if it replaces what the same words were taught."""
        disowned, key = example.verdict is Verdict.DISOWNED, request_key(example.request)
        earlier = self._taught.get(key)
        same = bool(earlier and construction and earlier.construction.id == construction.id)
        replaces = earlier is not None and same == disowned
        if earlier and replaces:
            del self._taught[key]
            earlier.support -= 1
            earlier.taught -= 1
            earlier.corrected = 0
        for best in self._ranked(Sentence(example.request), None, {})[:1]:
            if not best.doubt and (meaning(best.calls) == meaning(example.calls)) == disowned:
                self.records[best.construction].against += 1
        return replaces and not disowned

    def match(
        self, request: str, allowed: Container[str] | None = None, names: Names | None = None
    ) -> list[Candidate]:
        """The distinct answers that constructions give, best first."""
        if len(request) > LONGEST_REQUEST:
            return []
        sentence = Sentence(request)
        found = self._ranked(sentence, allowed, names or {})
        if (not found or found[0].doubt or found[0].free) and (
            both := self._joined(sentence, allowed, names or {})
        ):
            return sorted([both, *found], key=lambda candidate: candidate.rank)
        return found

    def deleted(self, example: Example) -> bool:
        """Whether the example's construction is a deleted one, which nothing may answer in place of."""
        return bool(self.deletions) and construction_id(example, self.specs) in self.deletions

    def _ranked(self, sentence: Sentence, allowed: Container[str] | None, names: Names) -> list[Candidate]:
        def standing(candidate: Candidate) -> tuple[int, ...]:
            return (*candidate.rank, candidate.example.lower() != sentence.request.lower())

        found = sorted(self._candidates(sentence, allowed, names), key=lambda c: (standing(c), -c.support))
        found = [
            c
            for c in found
            if (self.wildcard or not c.free)
            and not self.deleted(Example(sentence.request, c.calls, spans=c.spans))
        ]
        if len(found) < 2:
            return found
        distinct: dict[str, Candidate] = {}
        for candidate in found[:_MOST_CANDIDATES]:
            distinct.setdefault(meaning(candidate.calls), candidate)
        best, *rest = distinct.values()
        # How many phrases an agent's author wrote is no evidence; how often the user agreed is.
        lead = self.records[best.construction].taught / CLEAR_LEAD
        rivals = [c for c in rest if standing(c) == standing(best) and c.support > lead]
        if rivals and not best.doubt:
            return [replace(c, doubt=Doubt.AMBIGUOUS) for c in (best, *rivals)] + rest[len(rivals) :]
        return [best, *rest]

    def _candidates(
        self, sentence: Sentence, allowed: Container[str] | None, names: Names
    ) -> Iterator[Candidate]:
        if len(sentence.said) > MOST_WORDS:
            return
        for entry, places in self._trie.find(sentence):
            record = self.records[entry.id]
            if (
                not record.support
                or entry.id in self.deletions
                or (entry.rests_on and not self._may_merge(entry))
            ):
                continue
            if allowed is not None and not all(action in allowed for action in entry.frame.actions):
                continue
            try:
                filling = Filling(sentence, entry.frame, places, self.specs, self.vocabulary, names)
            except Misfit:
                continue
            yield Candidate(
                calls=filling.calls,
                spans=tuple(filling.spans),
                construction=entry.id,
                example=record.example,
                literals=filling.literals,
                free=filling.free,
                support=record.support,
                against=record.against,
                taught=record.taught > 0,
                merged=bool(entry.rests_on),
                exact=filling.wording in record.wordings,
                doubt=Doubt.DISOWNED if record.against >= record.support else filling.doubt,
                named=filling.named,
                corrected=record.corrected,
                ends_open=filling.ends_open,
            )

    def _may_merge(self, entry: _Entry) -> bool:
        return self.merge and all(
            self.records[id].support and id not in self.deletions for id in entry.rests_on
        )

    def _joined(
        self, sentence: Sentence, allowed: Container[str] | None, names: Names, most: int = _MOST_JOINED
    ) -> Candidate | None:
        """Requests in a row, each with a rule of its own: "pause the music and set a timer for an hour"."""
        joiners = [token for token in sentence.tokens[1:-1] if token.text in ("and", "then")]
        for joiner in joiners[:_MOST_SPLITS]:
            first = self._sure(sentence.request[: joiner.start], allowed, names)
            # After an open value, "and" may only continue it: "remind me to stretch and play tennis".
            if not first or first.ends_open:
                continue
            offset = joiner.end + len(" then") * sentence.request.lower().startswith(" then ", joiner.end)
            rest = self._sure(sentence.request[offset:], allowed, names)
            if most > 2 and (not rest or rest.free):
                further = self._joined(Sentence(sentence.request[offset:]), allowed, names, most - 1)
                rest = min(filter(None, (further, rest)), key=lambda c: c.rank, default=None)
                most = 2  # Going further from every joint would take exponential time.
            if rest:
                return first.followed_by(rest, offset)
        return None

    def _sure(self, request: str, allowed: Container[str] | None, names: Names) -> Candidate | None:
        found = self._ranked(Sentence(request), allowed, names)
        if not found or found[0].doubt or not found[0].calls:
            return None
        specs = (self.specs.get(call.action) for call in found[0].calls)
        return None if any(spec and spec.fallback for spec in specs) else found[0]
