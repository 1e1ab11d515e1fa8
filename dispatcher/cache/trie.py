"""A trie of words and slots, so that matching costs the same however many constructions there are."""

from collections.abc import Collection, Sequence
from typing import Generic, TypeVar

from dispatcher.cache.sentence import READERS, Sentence
from dispatcher.sdk.schema import Kind

T = TypeVar("T")
Places = tuple[tuple[int, int], ...]
"""The words that each slot took."""
Part = Kind | Collection[str]
"""A slot, or a set of alternative phrases, of which "" makes the rest optional."""

_SAME_EDGE = {Kind.TEXTS: Kind.TEXT, Kind.FLAG: Kind.CHOICE}
_LONGEST = {Kind.WHEN: 16, Kind.DURATION: 10, Kind.NUMBER: 6, Kind.CHOICE: 2}
_BUDGET = 8000
"""Steps that one request may take, which bounds the time whatever the request."""
_COST_OF_PARSING_A_WORD = 6
_COST_OF_FINDING = 20


class Trie(Generic[T]):
    """A node is the text of the path to it. Flat tables of strings load fast and spare the collector."""

    def __init__(self) -> None:
        self.slots: dict[str, tuple[Kind, ...]] = {"": ()}
        """Every node, with the kinds of slot that lead on from it."""
        self.joints: dict[str, list[str]] = {}
        """From the end of an alternative phrase to the node where its set meets again."""
        self.ends: dict[str, list[T]] = {}

    def insert(self, parts: Sequence[Part], entry: T) -> None:
        node = ""
        for part in parts:
            if isinstance(part, Kind):
                kind = _SAME_EDGE.get(part, part)
                if kind not in self.slots[node]:
                    self.slots[node] += (kind,)
                node = self._extend(node, f"<{kind}>")
            elif len(part) == 1:
                node = self._extend(node, *part)
            else:
                joint = f"{node} {{{'|'.join(sorted(part))}}}"
                if joint not in self.slots:
                    self.slots[joint] = ()
                    for phrase in part:
                        self.joints.setdefault(self._extend(node, phrase), []).append(joint)
                node = joint
        if entry not in (entries := self.ends.setdefault(node, [])):
            entries.append(entry)

    def _extend(self, node: str, phrase: str) -> str:
        for word in phrase.split():
            node = f"{node} {word}"
            self.slots.setdefault(node, ())
        return node

    def find(self, sentence: Sentence) -> list[tuple[T, Places]]:
        """Every way to read the whole sentence; none at all if there are too many to weigh quickly."""
        walk = _Walk(self, sentence)
        walk.visit("", sentence.start, ())
        return walk.found if walk.budget > 0 else []


class _Walk(Generic[T]):
    def __init__(self, trie: Trie[T], sentence: Sentence) -> None:
        self.trie, self.sentence = trie, sentence
        self.found: list[tuple[T, Places]] = []
        self.budget = _BUDGET
        self._typed: dict[tuple[Kind, int, int], bool] = {}
        # From each position: the next word that can't be left out, and the position after it.
        self._steps = [(" ", 0)] * (len(sentence.symbols) + 1)
        for position, symbol in reversed(list(enumerate(sentence.symbols))):
            self._steps[position] = (f" {symbol}", position + 1) if symbol else self._steps[position + 1]

    def visit(self, node: str, position: int, places: Places) -> None:
        self.budget -= 1
        if self.budget <= 0:
            return
        trie = self.trie
        if position >= self.sentence.end and (entries := trie.ends.get(node)):
            self.budget -= _COST_OF_FINDING * len(entries)
            self.found += [(entry, places) for entry in entries]
        for joint in trie.joints.get(node, ()):
            self.visit(joint, position, places)
        word, after = self._steps[position]
        if (child := node + word) in trie.slots:
            self.visit(child, after, places)
        for kind in trie.slots[node]:
            self._fill(f"{node} <{kind}>", kind, position, places)

    def _fill(self, node: str, kind: Kind, start: int, places: Places) -> None:
        trie, size = self.trie, len(self.sentence.symbols)
        always_on = bool(trie.slots[node]) or node in trie.joints
        ends_from = self.sentence.end if node in trie.ends else size + 1
        last = min(size, start + _LONGEST.get(kind, size))
        self.budget -= (last - start) // 8
        for end in range(start + 1, last + 1):
            # Looking one word ahead spares most of the parsing of times.
            leads_on = always_on or end >= ends_from or node + self._steps[end][0] in trie.slots
            if leads_on and self.budget > 0 and self._fits(kind, start, end):
                self.visit(node, end, (*places, (start, end)))

    def _fits(self, kind: Kind, start: int, end: int) -> bool:
        if kind not in READERS:
            return bool(self.sentence.symbols[end - 1]) or end > self.sentence.end
        if (key := (kind, start, end)) not in self._typed:
            self.budget -= _COST_OF_PARSING_A_WORD * (end - start)
            self._typed[key] = self.sentence.typed_start(*key) is not None
        return self._typed[key]
