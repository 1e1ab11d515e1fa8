"""A request as the numbers that the network reads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from dispatcher.cache.embedding import WIDTH, WORD_WIDTH, Encoder, Floats
from dispatcher.cache.tokens import PUNCTUATION, Token, tokenize
from dispatcher.sdk.times import find_times

Ints = NDArray[np.int64]

BUCKETS = 1 << 15
MOST_TOKENS = 64
MOST_CHARACTERS = 600
SPELLING = 3
"""How many of a token's features, the first ones, give away which word it is."""

_QUOTED = re.compile(r"""["“][^"“”]+["”]|(?<!\w)['‘].+?['’](?!\w)""")


@dataclass(frozen=True)
class Sentence:
    text: str
    tokens: list[Token]
    times: list[range]
    """The tokens of each phrase that reads as a time or a duration."""
    features: Ints
    """A row of hashed features for each token."""
    grams: Ints
    """Hashed words and pairs of words, a row for each token."""
    vectors: NDArray[np.float16]
    """A row for each token. Zeros with no embedding model."""
    gist: Floats
    """A unit vector for the whole."""

    @property
    def words(self) -> list[str]:
        return [token.text for token in self.tokens]

    def covering(self, start: int, end: int) -> range:
        return covering(self.tokens, start, end)


def read_sentence(text: str, encoder: Encoder | None) -> Sentence | None:
    """None for what is empty, or too long to judge."""
    tokens = tokenize(text) if len(text) <= MOST_CHARACTERS else []
    while tokens and tokens[-1].text in ".!?…":  # whether people type these says nothing
        tokens.pop()
    if not 0 < len(tokens) <= MOST_TOKENS:
        return None
    times = [found for place in find_times(text) if (found := covering(tokens, *place))]
    quoted = {at for found in _QUOTED.finditer(text) for at in covering(tokens, *found.span())}
    timed = {at: f"{at == time[0]}{at == time[-1]}" for time in times for at in time}
    written = [text[token.start : token.end] for token in tokens]
    plain = ["0" if token.text[0].isdigit() else token.text for token in tokens]
    cased = not text.isupper()
    features = [
        (
            *_spelling(word),
            _hash(f"time {timed.get(at)}"),
            _hash(f"{_shape(said, cased and at > 0)} {at in quoted}"),
        )
        for at, (word, said) in enumerate(zip(plain, written, strict=True))
    ]
    grams = [
        (_hash(word), _hash(word[:4] + "-"), _hash(f"{last} {word}")) for last, word in pairwise(["", *plain])
    ]
    gist, vectors = (
        encoder.encode(written) if encoder else (_letters(plain), np.zeros((len(tokens), WORD_WIDTH)))
    )
    return Sentence(
        text, tokens, times, np.array(features), np.array(grams), vectors.astype(np.float16), gist
    )


def covering(tokens: Sequence[Token], start: int, end: int) -> range:
    inside = [at for at, token in enumerate(tokens) if token.start < end and token.end > start]
    return range(inside[0], inside[-1] + 1) if inside else range(0)


def _hash(feature: str) -> int:
    return crc32(feature.encode(errors="replace")) % BUCKETS


@lru_cache(maxsize=20_000)
def _spelling(word: str) -> tuple[int, int, int]:
    return _hash(word), _hash(word[:4] + "-"), _hash("-" + word[-3:])


def _shape(word: str, cased: bool) -> str:
    if "@" in word:
        return "address"
    if word[0].isdigit():
        return re.sub(r"\d", "0", word[:5])
    if word in PUNCTUATION:
        return "mark"
    return "name" if cased and word[0].isupper() and word != "I" else "word"


def _letters(words: list[str]) -> Floats:
    """A stand-in for the embedding: requests that share runs of letters point the same way."""
    text = f" {' '.join(words)} "
    runs = np.array([_hash(text[at : at + 3]) for at in range(len(text) - 2)])
    counts = np.bincount(runs % WIDTH, weights=np.where(runs < BUCKETS // 2, 1, -1), minlength=WIDTH)
    return (counts / max(float(np.linalg.norm(counts)), 1.0)).astype(np.float32)
