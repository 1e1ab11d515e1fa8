"""Small helpers for the words that people type and read."""

import re
import unicodedata
from collections.abc import Container, Sequence

_WORD = re.compile(r"[^\W_]+")
_APOSTROPHE = re.compile("['’]")
# Control characters, and the marks that make text display in another order than it is stored.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ITEM = re.compile(
    r"""\s*(?:(?:and|&|plus)\s+)?(?:["“]([^"”]+)["”]|(.+?))\s*(?:,(?!\d{3}\b)|[;\n]|(?=\s(?:and|&|plus)\s)|$)""",
    re.IGNORECASE,
)


def fold(text: str) -> str:
    """The form in which names are compared: no case, accents or punctuation."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    folded = " ".join(_WORD.findall(_APOSTROPHE.sub("", text.casefold())))
    return folded or text.strip()


def one_line(text: str) -> str:
    """Fit for a header, a row or a card, whoever wrote it."""
    return " ".join(_UNSEEN.sub(" ", text).split())


def split_items(text: str) -> list[str]:
    """Split "eggs, milk and tea" into its items. Quotes keep an item whole."""
    items = ((quoted or bare).strip(" ,;") for quoted, bare in _ITEM.findall(" ".join(text.split(" "))))
    return [item for item in items if item]


def regroup(items: Sequence[str], known: Container[str]) -> list[str]:
    """Rejoin neighbours that are known, in folded form, as one thing: "mac and cheese"."""
    grouped: list[str] = []
    for item in items:
        if grouped and fold(joined := f"{grouped[-1]} and {item}") in known:
            grouped[-1] = joined
        else:
            grouped.append(item)
    return grouped


def listed(words: Sequence[str], last: str = "and") -> str:
    """Join as a sentence would: "a, b and c"."""
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
