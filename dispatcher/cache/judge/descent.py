"""Fitting the network to lessons, by Adam without momentum."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from dispatcher.cache.judge.network import Lesson, Network, Rows

_BATCH = 32
_MEMORY = 0.99
_TABLE_RATE = 15
_DECAY = 0.05


def descend(
    network: Network,
    lessons: Sequence[Lesson],
    rate: float,
    random: np.random.Generator,
    track: Callable[[Sequence[list[Lesson]]], Iterable[list[Lesson]]] = iter,
) -> None:
    """One step for each batch of the lessons, which may repeat, at a rate that rises, then falls to 0."""
    batches = _batches(lessons, random)
    weights = network.weights
    # One running scale for each row: as good as one for each weight here, and far cheaper.
    squares = {name: np.zeros((*weight.shape[:-1], 1), np.float32) for name, weight in weights.items()}
    for step, batch in enumerate(track(batches), 1):
        pace = rate * min(step / 20, 1 - (step - 1) / len(batches))
        for name, gradient in network.gradients(batch, random).items():
            if isinstance(gradient, Rows):
                rows, values = gradient
                squares[name][rows] += np.square(values).mean(axis=-1, keepdims=True)
                weights[name][rows] -= values * (_TABLE_RATE * pace / (np.sqrt(squares[name][rows]) + 0.01))
            else:
                size = np.einsum("...i,...i->...", gradient, gradient)[..., None] / gradient.shape[-1]
                squares[name] += (size - squares[name]) * max(1 - _MEMORY, 1 / step)
                gradient *= pace / (np.sqrt(squares[name]) + 0.003)
                weights[name] *= 1 - pace * _DECAY
                weights[name] -= gradient


def _batches(lessons: Sequence[Lesson], random: np.random.Generator) -> list[list[Lesson]]:
    """Lessons of one length go together, so that nothing needs padding."""
    by_length = defaultdict(list)
    for at in random.permutation(len(lessons)):
        by_length[len(lessons[at].tags)].append(lessons[at])
    batches = [alike[at : at + _BATCH] for alike in by_length.values() for at in range(0, len(alike), _BATCH)]
    return [batches[at] for at in random.permutation(len(batches))]
