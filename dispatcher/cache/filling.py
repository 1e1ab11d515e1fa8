"""Turning the words that slots took into calls, and noting what speaks against that reading."""

import json
from typing import Any

from dispatcher.cache.construction import SWITCH, Frame, Slot
from dispatcher.cache.example import Span
from dispatcher.cache.sentence import READERS, Sentence
from dispatcher.cache.trie import Places
from dispatcher.cache.values import Specs, declared, nest, number_in
from dispatcher.cache.vocabulary import Doubt, Vocabulary
from dispatcher.cache.wording import ARTICLES, FUNCTION_WORDS
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import Kind, Names
from dispatcher.sdk.text import fold, split_items


class Misfit(Exception):
    """The words are no value of their slot."""


class Filling:
    """One reading of a sentence by one frame. Raises `Misfit`."""

    def __init__(
        self, sentence: Sentence, frame: Frame, places: Places, specs: Specs, seen: Vocabulary, names: Names
    ) -> None:
        self._sentence, self._frame, self._specs, self._seen, self._names = (
            sentence,
            frame,
            specs,
            seen,
            names,
        )
        self._values: list[dict[str, Any]] = json.loads(frame.implied)
        self.spans: list[Span] = []
        self.free = 0
        """Words in values that neither a type nor a known name vouches for."""
        self.named = 0
        """Values that are among the user's own names."""
        self.doubt = Doubt.NONE
        self.ends_open = False
        inside = {position for start, end in places for position in range(start, end)}
        outside = [n for n in range(sentence.start, sentence.end) if n not in inside]
        self.wording = " ".join(sentence.said[n] for n in outside)
        self.literals = sum(bool(sentence.symbols[n]) for n in outside)
        if not self.literals:
            raise Misfit
        for slot, (start, end) in zip(frame.slots, places, strict=True):
            if slot.kind in READERS:
                self._read_typed(slot, start, end)
            elif slot.kind in (Kind.CHOICE, Kind.FLAG):
                self._read_choice(slot, start, end)
            else:
                self._read_text(slot, start, end)
        if self.free and FUNCTION_WORDS.issuperset(self.wording.split()):
            self.doubt = self.doubt or Doubt.GENERAL

    @property
    def calls(self) -> tuple[Call, ...]:
        pairs = zip(self._frame.actions, self._values, strict=True)
        return tuple(Call(action=action, parameters=nest(values)) for action, values in pairs)

    def _put(self, slot: Slot, value: Any, characters: tuple[int, int] | None = None) -> None:
        for call, path in slot.targets:
            values = self._values[call]
            if slot.kind is Kind.TEXTS:
                values.setdefault(path, []).append(value)
            elif path in values and slot.kind in (Kind.WHEN, Kind.DURATION):
                values[path] = f"{values[path]} {value}"
                if not READERS[slot.kind](values[path]):
                    raise Misfit
            else:
                values[path] = value
            if characters:
                self.spans.append(Span(path, *characters, call))

    def _target(self, slot: Slot) -> tuple[str, str]:
        call, path = slot.targets[0]
        return self._frame.actions[call], path

    def _read_typed(self, slot: Slot, start: int, end: int) -> None:
        first = self._sentence.typed_start(slot.kind, start, end, slot.bare)
        if first is None:
            raise Misfit
        text = self._sentence.text(first, end)
        number = number_in(text) if slot.kind is Kind.NUMBER else None
        if number is not None and number < 0 and slot.sign < 0:
            raise Misfit
        self._put(slot, text if number is None else number * slot.sign, self._sentence.characters(first, end))

    def _read_choice(self, slot: Slot, start: int, end: int) -> None:
        parameter = declared(self._specs, *self._target(slot))
        choices = (
            SWITCH if slot.kind is Kind.FLAG else {c: c for c in (parameter.choices if parameter else ())}
        )
        word = self._sentence.said[end - 1]
        if word not in choices or self._sentence.after_leads(slot.kind, start, end) != end - 1:
            raise Misfit
        self.literals += 1
        self._put(slot, choices[word])

    def _read_text(self, slot: Slot, start: int, end: int) -> None:
        sentence, (action, path) = self._sentence, self._target(slot)
        whole = sentence.characters(start, end)
        self.ends_open = end >= sentence.end
        for first, last in self._items(action, path, *whole) if slot.kind is Kind.TEXTS else [whole]:
            if not sentence.is_quoted(first, last):
                first = self._after_article(slot, first, last)
            text = sentence.request[first:last]
            self._put(slot, text, (first, last))
            if self._is_named(action, path, text):
                self.named += 1
            elif not self._is_known(action, path, text):
                self.free += len(text.split())
                if not sentence.is_quoted(first, last):
                    self.doubt = self.doubt or self._doubt(action, path, text, start, end)

    def _items(self, action: str, path: str, first: int, last: int) -> list[tuple[int, int]]:
        """The characters of each item. Neighbours that are known as one, "mac and cheese", stay one."""
        request = self._sentence.request
        if self._sentence.is_quoted(first, last) and request[first - 1] in '"“':
            first, last = first - 1, last + 1
        items: list[tuple[int, int]] = []
        for item in split_items(request[first:last]):
            start = request.find(item, items[-1][1] if items else first)
            end = start + len(item)
            if start < 0:
                raise Misfit
            if items and self._is_known(action, path, request[items[-1][0] : end]):
                start = items.pop()[0]
            items.append((start, end))
        if not items:
            raise Misfit
        return items

    def _after_article(self, slot: Slot, first: int, last: int) -> int:
        """The words "my grocery" are the list "grocery", but "The Beatles" keep their article."""
        text, (action, path) = self._sentence.request[first:last], self._target(slot)
        article, _, rest = text.partition(" ")
        if not rest or article.lower() not in ARTICLES or self._is_named(action, path, text):
            return first
        if (known := self._is_known(action, path, rest)) != self._is_known(action, path, text):
            bare = known
        else:
            balance = self._seen.habits[action][path].articles.get(article.lower()) or slot.bare
            bare = balance > 0 and not (article == "The" and text.istitle() and first)
        return last - len(rest.lstrip()) if bare else first

    def _is_named(self, action: str, path: str, text: str) -> bool:
        parameter = declared(self._specs, action, path)
        return bool(parameter and parameter.known and fold(text) in self._names.get(parameter.known, ()))

    def _is_known(self, action: str, path: str, text: str) -> bool:
        return fold(text) in self._seen.habits[action][path].values or self._is_named(action, path, text)

    def _doubt(self, action: str, path: str, text: str, start: int, end: int) -> Doubt:
        sentence = self._sentence
        if end > sentence.end or (end == sentence.end and not sentence.may_drop_from(end)):
            return Doubt.QUALIFIER
        if sentence.symbols[start] == "a":
            return Doubt.GENERAL
        roles = {other for slot in self._frame.slots for _, other in slot.targets}
        for other in list(self._seen.habits[action]):
            known_there = self._is_known if other in roles else self._is_named
            if (
                other != path
                and known_there(action, other, text)
                and not self._seen.are_alike(action, path, other)
            ):
                return Doubt.SWAPPED
        if self._seen.hides_a_time(action, text):
            return Doubt.QUALIFIER
        if sentence.is_capitalised(start, end):
            return Doubt.NONE
        parameter = declared(self._specs, action, path)
        is_name = bool(parameter and parameter.known)
        opens, thin = start == sentence.start, self.literals < 2
        return self._seen.doubt(action, path, text, is_name=is_name, opens=opens, thin=thin)
