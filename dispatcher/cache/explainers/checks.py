"""What each stage of an explanation must satisfy. A `ValueError` says what the model should correct."""

import re
from collections.abc import Sequence
from dataclasses import replace

from dispatcher.cache.align import aligned
from dispatcher.cache.construction import construct
from dispatcher.cache.example import Example, Verdict
from dispatcher.cache.explainers.replies import Alternatives, Phrase, Phrases, Sources
from dispatcher.cache.explanation import Alternative, Explanation, SubPhrase
from dispatcher.cache.index import Index
from dispatcher.cache.phrasings import explained_parts
from dispatcher.cache.recall import Recall
from dispatcher.cache.tokens import words
from dispatcher.cache.trie import Part
from dispatcher.cache.values import Specs, fault, leaves, meaning, nest
from dispatcher.cache.wording import NEGATIONS, spelling
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import Kind

ACTION = "action"


class Standing:
    """The examples that no later verdict has overruled."""

    def __init__(self, examples: Sequence[Example]) -> None:
        recall = Recall()
        for example in examples:
            recall.add(example)
        self._spelled = [
            (example, frozenset(spelling(example.request).split()))
            for example in examples
            if recall.get(example.request) is example
            or (example.verdict is Verdict.DISOWNED and recall.refuses(example.request, example.calls))
        ]

    def within_reach(self, parts: Sequence[Part]) -> list[Example]:
        """Those that have a word of every part that can't be left out. No other could match."""
        needed = [
            {phrase.split()[0] for phrase in part}
            for part in parts
            if not isinstance(part, Kind) and all(part)
        ]
        return [example for example, said in self._spelled if not any(map(said.isdisjoint, needed))]


class Checks:
    """Each stage that passes adds to `explanation`."""

    def __init__(self, explainer: str, example: Example, specs: Specs, others: Standing) -> None:
        self.example, self._specs = aligned(example, specs), specs
        self.construction = construct(self.example, specs)
        self.explanation = Explanation(explainer=explainer)
        several = len(example.calls) > 1
        self.values = {
            f"{number + 1}.{path}" if several else path: (number, path, value)
            for number, call in enumerate(example.calls)
            for path, value in leaves(call.parameters)
        }
        self._copied = {(span.call, span.parameter) for span in self.example.spans or ()}
        self._sources: dict[str, str] = {}
        self._others = others

    @property
    def stretches(self) -> list[str]:
        """The request's text between its values."""
        parts = (
            re.split(r"<[^\s<>]+>", self.construction.text) if self.construction else [self.example.request]
        )
        return [part.strip() for part in parts if part.strip()]

    def sources(self, reply: Sources) -> None:
        given = reply.sources
        if missing := [name for name in (ACTION, *self.values) if name not in given]:
            raise ValueError(f"Give the words for “{missing[0]}” too, or an empty text if no words say it.")
        for text in given.values():
            self._require_said(text)
        self._sources = given

    def phrases(self, reply: Phrases) -> Explanation:
        for phrase in reply.phrases:
            self._require_said(phrase.text)
        firsts = {spelling(phrase.text): phrase for phrase in reversed(reply.phrases)}  # Small models repeat.
        kept = [phrase for phrase in reversed(firsts.values()) if self._is_phrasing(phrase)]
        for phrase in kept:
            self._check_meaning(phrase)
        fixed = " ".join(self.construction.gaps if self.construction else ()).split()
        if sum(len(spelling(phrase.text).split()) for phrase in kept if phrase.optional) >= len(fixed):
            raise ValueError(
                "Not every sub-phrase can be optional: the words that name the action are needed."
            )
        return self._adopt(phrases=tuple(SubPhrase(**phrase.model_dump()) for phrase in kept))

    def alternatives(self, reply: Alternatives) -> Explanation:
        kept: list[Alternative] = []
        for other in reply.alternatives:
            if other.name not in self.values:
                raise ValueError(f"“{other.name}” is not one of the values: {', '.join(self.values)}.")
            number, path, _ = self.values[other.name]
            value = other.words if (number, path) in self._copied else other.value
            call = self.example.calls[number]
            changed = Call(action=call.action, parameters=nest(dict(leaves(call.parameters)) | {path: value}))
            if why := fault([changed], self._specs):
                raise ValueError(f"“{other.words}” gives no valid {other.name}. {why}")
            if text := self._sources.get(other.name):
                kept.append(
                    Alternative(parameter=path, text=text, words=other.words, value=value, call=number)
                )
        return self._adopt(alternatives=tuple(kept))

    def _require_said(self, text: str) -> None:
        if text.strip() and not _contains(_plain(self.example.request), _plain(text)):
            raise ValueError(f"“{text}” is not in the request. Copy its words exactly.")

    def _is_phrasing(self, phrase: Phrase) -> bool:
        """False for a value or a courtesy, which constructions already know how to vary."""
        own = spelling(phrase.text)
        if own and self.construction and any(_contains(gap, own) for gap in self.construction.gaps):
            return True
        for span in self.example.spans or ():
            value = spelling(self.example.request[span.start : span.end])
            if own != value and _contains(own, value) and phrase.synonyms:
                raise ValueError(f"“{phrase.text}” holds the value of {span.parameter}. Leave values out.")
        return False

    def _check_meaning(self, phrase: Phrase) -> None:
        own = spelling(phrase.text)
        if phrase.optional and _negates(own):
            raise ValueError(f"“{phrase.text}” is a negation, so it is not optional.")
        for name, text in self._sources.items() if phrase.optional else ():
            if _contains(own, spelling(text)):
                raise ValueError(f"“{phrase.text}” gives the {name}, so it is not optional.")
        for synonym in phrase.synonyms:
            if _negates(spelling(synonym)) and not _negates(own):
                raise ValueError(f"“{synonym}” is a negation, and “{phrase.text}” is not.")

    def _adopt(self, **parts: object) -> Explanation:
        """The construction must still give its own example, and get no other wrong that it didn't before."""
        explanation = self.explanation.model_copy(update=parts)
        plain, widened = self._index(None), self._index(explanation)
        own = self.example.request
        if _answer(widened, own) != _answer(plain, own):
            raise ValueError("With this, the request itself would be read differently.")
        paths = explained_parts(self.construction, explanation) if self.construction else ()
        for other in (other for _, parts in paths for other in self._others.within_reach(parts)):
            answer = _answer(widened, other.request)
            wrong = (
                (answer == meaning(other.calls)) == (other.verdict is Verdict.DISOWNED) if answer else False
            )
            if wrong and answer != _answer(plain, other.request):
                raise ValueError(f"This would also cover “{other.request}”, which means something else.")
        self.explanation = explanation
        return explanation

    def _index(self, explanation: Explanation | None) -> Index:
        index = Index(self._specs)
        index.add(replace(self.example, explanation=explanation))
        return index


def _answer(index: Index, request: str) -> str | None:
    found = index.match(request)
    return meaning(found[0].calls) if found and not found[0].doubt else None


def _plain(text: str) -> str:
    return " ".join(token.text for token in words(text))


def _contains(text: str, part: str) -> bool:
    return bool(part) and f" {part} " in f" {text} "


def _negates(symbols: str) -> bool:
    return not NEGATIONS.isdisjoint(symbols.split())
