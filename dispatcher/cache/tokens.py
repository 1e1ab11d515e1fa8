"""A request as tokens that remember where they stood."""

import re
from typing import NamedTuple

from dispatcher.sdk.text import fold

_LETTERS = r"[^\W\d_]++(?:[\u0300-\u036f]++[^\W\d_]*+)*+"
_TOKEN = re.compile(
    rf"""
    (?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++    # an e-mail address
  | (?<=\w)['’]s\b                                  # apart, so that "Ana's" holds the name "Ana"
  | {_LETTERS}(?:['’](?!s\b){_LETTERS})*+
  | (?:(?<!\S)[-.])?\d++(?:[:.,]\d++)*+
  | \S
    """,
    re.VERBOSE | re.IGNORECASE,
)
PUNCTUATION = frozenset(""".,;:!?…'’‘"“”()-–—""")


class Token(NamedTuple):
    text: str
    """Without case or accents. "Don't" is `dont`; "Ana's" is `ana`, `'s`; "5pm" is `5`, `pm`."""
    start: int
    end: int


def _plain(text: str) -> str:
    if text.isascii() and "'" not in text:
        return text.lower()
    if text[1:] in ("s", "S") and text[0] in "'’":
        return "'s"
    return fold(text) if text[0].isalpha() and "@" not in text else text.casefold()


def tokenize(text: str) -> list[Token]:
    """Every token, each mark of punctuation included."""
    return [Token(_plain(found[0]), *found.span()) for found in _TOKEN.finditer(text)]


def words(text: str) -> list[Token]:
    """The tokens that are not punctuation."""
    return [token for token in tokenize(text) if token.text not in PUNCTUATION]


def request_key(text: str) -> str:
    """Equal for requests that are the same word for word, whatever their case, spacing and closing marks."""
    return " ".join(token.text for token in tokenize(text)).rstrip(".!?… ") or text.strip()
