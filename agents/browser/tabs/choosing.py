"""Picks the tab, link, bookmark or visit that the user's words mean."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dispatcher.sdk import Context, Problem, Question, Result, Row, Thing, Untrusted, counted, fold

MOST_CHOICES = 8
MOST_ROWS = 50
_POINTERS = ("it", "that", "that one", "this", "this one")


@dataclass(frozen=True)
class Entry:
    kind: str
    key: str
    title: Untrusted
    url: str

    @classmethod
    def at(cls, kind: str, title: Untrusted, url: str) -> "Entry":
        """A model sees keys, so this one is not the address, which someone else wrote."""
        return cls(kind, hashlib.sha256(ascii(url).encode()).hexdigest()[:12], title, url)

    @property
    def thing(self) -> Thing:
        return Thing(kind=self.kind, key=self.key, label=f"{self.title.reveal()} ({self.url[:80]})")


def matching(entries: Sequence[Entry], words: str) -> list[Entry]:
    wanted = fold(words).split()
    return [
        entry
        for entry in entries
        if all(word in fold(f"{entry.title.reveal()} {entry.url}") for word in wanted)
    ]


def choose(ctx: Context, kind: str, parameter: str, words: str, entries: Sequence[Entry]) -> Entry:
    """By title, by place ("second", "3"), by "it" or a handle, or by a part of the title or address."""
    found = [entry for entry in entries if fold(entry.title.reveal()) == fold(words)]
    # A place counts among the entries, whether or not they were ever listed.
    among = ctx if fold(words) in _POINTERS else replace(ctx, recent=[[entry.thing for entry in entries]])
    place = f"number {words}" if words.isdecimal() else words
    if entries and not found and (key := among.refer(kind, parameter, place)):
        found = [entry for entry in entries if entry.key == key][:1]
        if not found:
            raise Problem(f"That {kind} is no longer there.")
    found = found or matching(entries, words)
    found = [entry for entry in found if fold(words) in fold(entry.title.reveal())] or found
    if not found:
        raise Problem(f"No {kind} matches “{words}”.")
    if len(things := list({entry.key: entry.thing for entry in found}.values())) > 1:
        raise Question.among(parameter, f"Which {kind} do you mean?", things[:MOST_CHOICES])
    return found[0]


def listing(kind: str, entries: Sequence[Entry], rows: Sequence[Row]) -> Result:
    count = counted(len(entries), kind)
    more = f" These are the first {MOST_ROWS}." if len(entries) > MOST_ROWS else ""
    things = [entry.thing for entry in entries[:MOST_ROWS]]
    return Result(text=f"{count}.{more}", rows=rows[:MOST_ROWS], things=things, brief=count)
