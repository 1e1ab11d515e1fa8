"""Finding where in a request each value of its calls was said."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import JsonValue

from dispatcher.cache.example import Example, Span
from dispatcher.cache.tokens import words
from dispatcher.cache.values import LONGEST_NUMBER, Specs, is_bare_number, kind_of, leaves, number_in
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import Kind

_MOST_PIECES = 3


def aligned(example: Example, specs: Specs) -> Example:
    if example.spans is not None:
        return example
    return replace(example, spans=align(example.request, example.calls, specs))


def align(request: str, calls: Sequence[Call], specs: Specs) -> tuple[Span, ...]:
    """Spans in sentence order. A value with none is implied; so is every flag and choice.

    Spans overlap only where two calls share the same words: "add tea and remove jam on my [pantry] list".
    """
    values = [
        (number, path, value, kind_of(specs, call.action, path, value))
        for number, call in enumerate(calls)
        for path, value in leaves(call.parameters)
    ]
    # The longest choose first, so that a short value is not found inside a long one.
    values.sort(key=lambda entry: (entry[0], -len(str(entry[2]))))
    sentence = _Sentence(request)
    spans: list[Span] = []
    for number, path, value, kind in values:
        shared = {(span.start, span.end) for span in spans if span.call != number}
        spans += [Span(path, start, end, number) for start, end in sentence.claim(value, kind, shared)]
    return tuple(sorted(spans, key=lambda span: (span.start, span.call)))


class _Sentence:
    """A request whose words are handed out to values, each word once."""

    def __init__(self, request: str) -> None:
        self._request = request
        self._tokens = words(request)
        self._texts = [token.text for token in self._tokens]
        self._taken: set[int] = set()

    def claim(self, value: JsonValue, kind: Kind, shared: set[tuple[int, int]]) -> list[tuple[int, int]]:
        """The characters of each item or piece of the value; nothing unless all of it was said."""
        if kind in (Kind.FLAG, Kind.CHOICE):
            return []
        before = set(self._taken)
        places: list[tuple[int, int]] = []
        for item in value if isinstance(value, list) else [value]:
            runs = list(self._numbers(item) if kind is Kind.NUMBER else self._runs(self._spelling(item)))
            free = [run for run in runs if self._taken.isdisjoint(run)]
            found = free[:1] or [run for run in runs if self._place(run, item) in shared][:1]
            if found:
                places.append(self._place(found[0], item))
                self._taken.update(found[0])
            elif kind in (Kind.WHEN, Kind.DURATION) and (pieces := self._pieces(self._spelling(item))):
                places += map(self._place, pieces)
            else:
                self._taken = before
                return []
        return places

    @staticmethod
    def _spelling(value: JsonValue) -> list[str]:
        return [token.text for token in words(str(value))]

    def _runs(self, spelling: list[str]) -> Iterator[range]:
        for start, text in enumerate(self._texts):
            if [text] == spelling[:1] and self._texts[start : start + len(spelling)] == spelling:
                yield range(start, start + len(spelling))

    def _numbers(self, value: JsonValue) -> Iterator[range]:
        """Where the number is said, in digits or words. "Twenty" is not found in "twenty five".

        A minus may be left to the phrasing, as in "lower it by 10".
        """
        wanted = number_in(value) if isinstance(value, str) else value
        start = 0
        while start < len(self._tokens):
            for end in range(min(start + LONGEST_NUMBER, len(self._tokens)), start, -1):
                text = self._request[slice(*self._place(range(start, end)))]
                if is_bare_number(text) and (number := number_in(text)) is not None:
                    if wanted in (number, -abs(number)):
                        yield range(start, end)
                    start = end - 1
                    break
            start += 1

    def _pieces(self, spelling: list[str]) -> list[range]:
        """A time that was said in pieces: "[tomorrow] remind me [at 5]"."""
        pieces: list[range] = []
        while spelling and len(pieces) < _MOST_PIECES:
            runs = (run for size in range(len(spelling), 0, -1) for run in self._runs(spelling[:size]))
            piece = next((run for run in runs if self._taken.isdisjoint(run)), None)
            if piece is None:
                return []
            pieces.append(piece)
            self._taken.update(piece)
            spelling = spelling[len(piece) :]
        return [] if spelling else pieces

    def _place(self, run: range, value: JsonValue = None) -> tuple[int, int]:
        """The run's characters, with any marks that the value has at its edges: "Help!", "9 a.m."."""
        start, end = self._tokens[run[0]].start, self._tokens[run[-1]].end
        if isinstance(value, str) and (inner := words(value)):
            opening, closing = value[: inner[0].start].lstrip(), value[inner[-1].end :].rstrip()
            start -= len(opening) if self._request.endswith(opening, 0, start) else 0
            end += len(closing) if self._request.startswith(closing, end) else 0
        return start, end
