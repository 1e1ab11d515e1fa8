"""A store in memory: its examples on top of the agents' phrases. All of it blocks."""

import json
from collections.abc import Container, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from dispatcher.cache.align import aligned
from dispatcher.cache.builtin import BuiltIn, parse_all
from dispatcher.cache.cache import Cache
from dispatcher.cache.construction import construction_id
from dispatcher.cache.embedding import load_encoder
from dispatcher.cache.example import Example, Match, Verdict
from dispatcher.cache.index import Record
from dispatcher.cache.judge.files import Judges
from dispatcher.cache.recall import Recall
from dispatcher.cache.snapshot import WORTH_KEEPING, Snapshot, read_snapshot, stamp_of
from dispatcher.cache.stores import News, Position, snapshot_file
from dispatcher.cache.strangers import Shortlist, Strangers
from dispatcher.cache.tokens import request_key
from dispatcher.cache.values import Specs, fault, meaning
from dispatcher.models.install import embedding_folder
from dispatcher.sdk.schema import Names


@dataclass(frozen=True)
class ConstructionInfo:
    id: str
    action: str
    text: str
    example: str
    built_in: bool
    implied: str = ""
    support: int = 0
    against: int = 0

    @classmethod
    def of(cls, record: Record) -> "ConstructionInfo":
        construction = record.construction
        return cls(
            id=construction.id,
            action=", ".join(construction.frame.actions) or "no action",
            text=construction.text,
            example=record.example,
            built_in=record.built_in,
            implied=_in_words(construction.frame.implied),
            support=record.support,
            against=record.against,
        )


def _in_words(implied: str) -> str:
    given = (json.dumps(values, ensure_ascii=False)[1:-1] for values in json.loads(implied) if values)
    return "; ".join(given)


class Loaded:
    def __init__(
        self, built_in: BuiltIn, specs: Specs, extra: Mapping[str, str], whole: News, judge_file: Path
    ) -> None:
        """`extra` holds the phrases of the actions that came at run time."""
        self._specs, self.judge_file = specs, judge_file
        self.embedding = embedding_folder()
        stamp = stamp_of(built_in.version, extra, specs, whole.position.epoch, sorted(whole.deleted))
        with ThreadPoolExecutor(1) as beside:  # Much of the encoder's start is outside Python.
            opening = beside.submit(load_encoder, self.embedding)
            kept = read_snapshot(snapshot_file(judge_file), stamp, whole)
            index = kept.rules if kept else built_in.index(specs)
        index.specs, self._indexed = specs, kept.examples if kept else {}
        self.cache = Cache(specs, index, encoder := opening.result())
        self.judges = Judges(built_in.key, specs, encoder)
        self.index, self.recall, self.position = self.cache.index, Recall(), Position()
        self.index.deletions = set(whole.deleted)
        self.examples: dict[int, Example] = {}
        """By row, oldest first. Those that fit no installed action stay in the database, unused."""
        if not self.index.deletions.isdisjoint(self.index.records):
            gone = (phrase for phrase in built_in.examples() if self.index.deleted(phrase))
            # For the judge alone, which has learned them and must unlearn them.
            self.cache.examples += [replace(phrase, verdict=Verdict.DISOWNED) for phrase in gone]
        frames = (record.construction.frame for record in index.records.values())
        met = kept.met if kept else {action for frame in frames for action in frame.actions}
        self.strangers = Strangers(specs, (name for name in specs if name not in met), encoder)
        for phrase in parse_all(extra, specs):
            if not kept:
                self.index.add(phrase, vouched=True)
            self.strangers.see(phrase)
        self.absorb(whole)
        due = len(self.examples) - len(self._indexed) >= WORTH_KEEPING
        self.snapshot = Snapshot(index, self.examples, met).dump(stamp) if due else b""
        """For the learner to keep, since only it can tell that nothing has been deleted meanwhile."""
        self.cache.judge = self.judges.load(self.cache.examples, judge_file)

    def absorb(self, news: News) -> None:
        """Safe to repeat, as happens when the request that was reading it is cancelled."""
        for number, example in news.examples:
            if number > self.position.example and not fault(example.calls, self._specs):
                self.examples[number] = self._indexed.get(number) or aligned(example, self._specs)
                self.cache.learn(self.examples[number], indexed=number in self._indexed)
                self.recall.add(example)
                self.strangers.see(self.examples[number])
        for confidence, right in news.verdicts if news.position.verdict > self.position.verdict else ():
            self.cache.record(confidence, right)
        self.position = news.position

    def lookup(self, request: str, allowed: Container[str], names: Names) -> Match | None:
        """The judge's word does not count where an action that it has never met fits better."""
        match = self.cache.lookup(request, allowed, names)
        if match is None or match.verbatim or not self.strangers.any_of(allowed):
            return match
        action = match.calls[0].action
        if match.construction is None or self._specs[action].fallback:
            best = self.shortlist(request, allowed, names, 1)[0][0]
            return None if best != action and self.strangers.any_of({best}) else match
        return match

    def shortlist(self, request: str, allowed: Container[str], names: Names, count: int) -> Shortlist:
        return self.strangers.among(
            self.cache.shortlist(request, allowed, names, count), request, allowed, count
        )

    def behind(self, construction: str) -> list[int]:
        """The rows of the examples that taught a construction."""
        taught = ((n, e) for n, e in self.examples.items() if e.verdict is not Verdict.DISOWNED)
        return [number for number, example in taught if construction_id(example, self._specs) == construction]

    def disowned(self) -> list[tuple[int, Example]]:
        """The pairs that stand disowned, each once, newest first."""
        newest = {pair: number for number, pair in self._marks().items()}
        rows = ((number, self.examples[number]) for number in sorted(newest.values(), reverse=True))
        return [(number, e) for number, e in rows if self.recall.refuses(e.request, e.calls)]

    def marks_like(self, number: int) -> list[int]:
        """The rows that disown the same pair as this one."""
        marks = self._marks()
        return [other for other, pair in marks.items() if pair == marks.get(number)]

    def _marks(self) -> dict[int, tuple[str, str]]:
        marked = ((n, e) for n, e in self.examples.items() if e.verdict is Verdict.DISOWNED)
        return {number: (request_key(example.request), meaning(example.calls)) for number, example in marked}

    def live(self) -> list[Record]:
        """The constructions in use: the user's, newest first, and then the built-in ones."""
        records = [r for id, r in self.index.records.items() if r.support and id not in self.index.deletions]
        return [r for r in reversed(records) if not r.built_in] + [r for r in records if r.built_in]

    def constructions(self, search: str, limit: int | None) -> list[ConstructionInfo]:
        """Those with every word of the search in their id, action, text or example."""
        wanted, found = search.casefold().split(), list[ConstructionInfo]()
        for info in map(ConstructionInfo.of, self.live()):
            text = f"{info.id} {info.action} {info.text} {info.example}".casefold()
            if all(word in text for word in wanted):
                found.append(info)
            if len(found) == limit:
                break
        return found
