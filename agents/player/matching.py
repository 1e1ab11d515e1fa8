"""Finds the names that some words mean, from the surest reading to the most forgiving."""

from collections.abc import Callable, Sequence

from dispatcher.sdk import fold

Matcher = Callable[[str, Sequence[str]], list[str]]
"""Given a key, picks from other keys."""

MOST_WORDS = 20

# Letters that are not a plain letter plus an accent, so folding leaves them.
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe"})
_SKIPPED = {"the", "and", "n"}


def key_of(name: str) -> str:
    """The form in which "The Mamas & the Papas" and "mamas and papas" are equal."""
    words = fold(name).translate(_LETTERS).split()
    return " ".join([word for word in words if word not in _SKIPPED] or words)


def same(key: str, names: Sequence[str]) -> list[str]:
    """Equal but for spaces: "acdc" is AC/DC."""
    joined = key.replace(" ", "")
    return [name for name in names if name.replace(" ", "") == joined]


def containing(key: str, names: Sequence[str]) -> list[str]:
    """Having each of the words, whole: "bach" is Johann Sebastian Bach, and not Burt Bacharach."""
    for word in key.split():
        names = [name for name in names if word in name and word in name.split()]
    return list(names)


def resembling(key: str, names: Sequence[str]) -> list[str]:
    """Having each of the words, or a near spelling of it."""
    words = key.split()
    if len(words) > MOST_WORDS:
        return []
    for word in words:
        near = _spellings(word, set(" ".join(names).split()))
        names = [name for name in names if not near.isdisjoint(name.split())] if near else []
    return list(names)


MATCHERS: tuple[Matcher, ...] = (same, containing, resembling)


def closest(key: str, names: Sequence[str]) -> list[str]:
    return next(filter(None, (matcher(key, names) for matcher in MATCHERS)), [])


def _spellings(word: str, vocabulary: set[str]) -> set[str]:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if word in vocabulary or not word.isalpha():
        return {word} & vocabulary
    slips = 2 if len(word) >= 8 else 1
    found = process.extract(word, list(vocabulary), scorer=OSA.distance, score_cutoff=slips, limit=None)
    # One letter turns a short word into another word (Bach, Beach), so there only a swap is forgiven.
    return {near for near, _, _ in found if len(word) > 4 or sorted(near) == sorted(word)}
