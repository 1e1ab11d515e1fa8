"""Finds what the user's words name, from the surest reading to the most forgiving."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from dispatcher.sdk import fold

T = TypeVar("T")
Names = Callable[[T], Iterable[str]]

MOST_CHOICES = 12
_PADDING = {"the", "my", "a", "app", "application", "program", "window", "file", "folder", "directory"}


def named(words: str, things: Sequence[T], *kinds: Names[T], slips: bool = True) -> list[T]:
    """`kinds` give a thing's names, the most telling kind first. A near spelling is the last resort."""
    said = fold(words).split()
    bare = [word for word in said if word not in _PADDING] or said
    tests = [(names, test) for names in kinds for test in (_same(said), _same(bare), _containing(bare))]
    tests += [(names, _resembling(bare)) for names in kinds if slips]
    for names, test in tests if said else ():
        if found := [thing for thing in things if any(test(fold(name)) for name in names(thing))]:
            return found
    return []


def _same(said: list[str]) -> Callable[[str], bool]:
    return lambda name: name.replace(" ", "") == "".join(said)


def _containing(said: list[str]) -> Callable[[str], bool]:
    return lambda name: set(said) <= set(name.split())


def _resembling(said: list[str]) -> Callable[[str], bool]:
    from rapidfuzz.distance import OSA

    def near(word: str, other: str) -> bool:
        if len(word) < 4 or not word.isalpha():
            return word == other
        # One letter turns a short word into another word.
        return other.startswith(word) or (len(word) > 4 and OSA.distance(word, other, score_cutoff=1) <= 1)

    return lambda name: all(any(near(word, other) for other in name.split()) for word in said)
