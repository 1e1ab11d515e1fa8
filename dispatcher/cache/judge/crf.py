"""A linear-chain CRF: the probability of a whole sequence of tags. Tag 0 also stands before the first."""

import numpy as np

from dispatcher.cache.embedding import Floats
from dispatcher.cache.judge.sentence import Ints

NEVER = np.float32(-60)
"""The score of what is not allowed. Finite, so that sums stay numbers."""


def gradients(scores: Floats, moves: Floats, tags: Ints) -> tuple[Floats, Floats]:
    """Of the negative log-likelihood, by `scores` (position, sentence, tag) and by `moves` (from, to)."""
    likely = np.exp(np.maximum(scores - scores.max(axis=-1, keepdims=True), -30))
    steps = np.exp(np.maximum(moves, -20))  # both are floored: tiny floats make arithmetic very slow
    length, count, size = scores.shape
    before = np.zeros((length + 1, count, size), np.float32)
    before[0, :, 0] = 1
    for at in range(length):
        reached = before[at] @ steps * likely[at]
        likely[at] /= (total := reached.sum(axis=-1, keepdims=True))
        before[at + 1] = reached / total + 1e-15
    after = np.ones_like(likely)
    for at in range(length - 1, 0, -1):
        after[at - 1] = (after[at] * likely[at]) @ steps.T
    d_scores = before[1:] * after - np.eye(size, dtype=np.float32)[tags]
    d_moves = steps * (before[:-1].reshape(-1, size).T @ (after * likely).reshape(-1, size))
    np.subtract.at(d_moves, (np.vstack([np.zeros_like(tags[:1]), tags[:-1]]), tags), 1)
    return np.where(np.abs(d_scores) > 1e-7, d_scores, np.float32(0)), d_moves


class Chain:
    """The taggings of one sentence."""

    def __init__(self, scores: Floats, moves: Floats) -> None:
        self._scores, self._moves = scores, moves
        # What the rest of the sentence adds to each tag, so that a beam is never misled by a good start.
        self._ahead = np.zeros_like(scores)
        for at in range(len(scores) - 1, 0, -1):
            self._ahead[at - 1] = np.logaddexp.reduce(moves + (scores[at] + self._ahead[at]), axis=1)
        self._total = float(np.logaddexp.reduce(moves[0] + scores[0] + self._ahead[0]))

    def best(self, count: int) -> list[tuple[float, list[int]]]:
        """The likeliest taggings with their probabilities, best first."""
        paths: list[list[int]] = [[]]
        totals, last = np.zeros(1, np.float32), np.zeros(1, np.int64)
        for scores, ahead in zip(self._scores, self._ahead, strict=True):
            options = totals[:, None] + self._moves[last] + scores
            origins, last = np.divmod(np.argsort(-(options + ahead), axis=None)[:count], len(scores))
            totals = options[origins, last]
            paths = [
                [*paths[origin], tag] for origin, tag in zip(origins.tolist(), last.tolist(), strict=True)
            ]
        return list(zip(np.exp(totals.astype(float) - self._total).tolist(), paths, strict=True))
