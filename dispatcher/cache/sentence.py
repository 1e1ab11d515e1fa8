"""A request, prepared for matching."""

from collections.abc import Callable

from dispatcher.cache.construction import TIME_LEADS
from dispatcher.cache.tokens import words
from dispatcher.cache.values import is_bare_number
from dispatcher.cache.wording import ARTICLES, after_openers, before_closers, symbols
from dispatcher.sdk.schema import Kind
from dispatcher.sdk.times import is_duration, is_when

READERS: dict[Kind, Callable[[str], bool]] = {
    Kind.WHEN: is_when,
    Kind.DURATION: is_duration,
    Kind.NUMBER: is_bare_number,
}
_PAIRS = (("(", ")"), ("“", "”"), ('"', '"'))


class Sentence:
    """Positions count words. Courtesies lie before `start` and after `end`."""

    def __init__(self, request: str) -> None:
        self.request = request
        self.tokens = words(request)
        self.said = [token.text for token in self.tokens]
        self.symbols = symbols(self.said)
        self.start, self.end = after_openers(self.said), before_closers(self.said)

    def characters(self, start: int, end: int) -> tuple[int, int]:
        """Where these words stand, with the other half of any bracket or quote among them."""
        first, last = self.tokens[start].start, self.tokens[end - 1].end
        for opening, closing in _PAIRS if end - start > 1 else ():
            if sum(self.request.count(mark, first, last) for mark in {opening, closing}) % 2:
                if self.request.startswith(closing, last):
                    last += 1
                elif self.request.endswith(opening, 0, first):
                    first -= 1
        return first, last

    def text(self, start: int, end: int) -> str:
        return self.request[slice(*self.characters(start, end))]

    def is_quoted(self, first: int, last: int) -> bool:
        return self.request[first - 1 : first] + self.request[last : last + 1] in ('""', "“”", "''", "‘’")

    def is_capitalised(self, start: int, end: int) -> bool:
        """Written as a name, "New Order", in a sentence whose other words are not."""
        capitals = [self.request[token.start].isupper() for token in self.tokens]
        others = capitals[1:start] + capitals[end:]
        shouted = self.request.isupper() or (bool(others) and all(others))
        return start > self.start and all(capitals[start:end]) and not shouted

    def after_leads(self, kind: Kind, start: int, end: int) -> int:
        leads = TIME_LEADS if kind is Kind.WHEN else ARTICLES
        while start + 1 < end and self.said[start] in leads:
            start += 1
        return start

    def typed_start(self, kind: Kind, start: int, end: int, bare: bool = False) -> int | None:
        """Where a value of this kind starts, with or without its "the" or "at"; None if it is none."""
        starts = range(start, self.after_leads(kind, start, end) + 1)
        return next((s for s in (starts[::-1] if bare else starts) if READERS[kind](self.text(s, end))), None)

    def may_drop_from(self, position: int) -> bool:
        """Whether the courtesy there is surely no part of a message before it, as "thank you" could be."""
        if position >= before_closers(self.said, only_please=True):
            return True
        return bool(self.request[self.tokens[position - 1].end : self.tokens[position].start].strip())
