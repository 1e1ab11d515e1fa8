"""A bidirectional LSTM over sentences of one length. Arrays run (position, direction, sentence, width)."""

from collections.abc import Callable

import numpy as np

from dispatcher.cache.embedding import Floats


def _both_ways(forwards: Floats, backwards: Floats) -> Floats:
    return np.stack([forwards, backwards[::-1]], axis=1)


def run_lstm(inputs: Floats, recurrent: Floats) -> tuple[Floats, Callable[[Floats], tuple[Floats, Floats]]]:
    """The states of both directions, side by side, and the function that takes their gradient back.

    `inputs` is (position, sentence, gates), with the gates of the two directions side by side.
    """
    width = recurrent.shape[1]
    gates = _both_ways(*np.split(inputs, 2, axis=-1))
    length, _, count, _ = gates.shape
    states, cells = np.zeros((2, length + 1, 2, count, width), np.float32)
    enter, keep, show, new = np.split(gates, 4, axis=-1)
    for at in range(length):
        step = gates[at]
        step += states[at] @ recurrent
        np.tanh(step, out=step)
        step[..., : 3 * width] = 0.5 * step[..., : 3 * width] + 0.5  # a sigmoid, from the same tanh
        cells[at + 1] = keep[at] * cells[at] + enter[at] * new[at]
        states[at + 1] = show[at] * np.tanh(cells[at + 1])

    def back(d_outputs: Floats) -> tuple[Floats, Floats]:
        d_states = _both_ways(*np.split(d_outputs, 2, axis=-1))
        squashed = np.tanh(cells[1:])
        to_cell = show * (1 - squashed**2)
        slopes = [
            2 * enter * (1 - enter) * new,
            2 * keep * (1 - keep) * cells[:-1],
            2 * show * (1 - show) * squashed,
            (1 - new**2) * enter,
        ]
        d_gates = np.concatenate(slopes, axis=-1)
        transposed = np.ascontiguousarray(recurrent.swapaxes(1, 2))
        d_state, d_cell = np.zeros((2, 2, count, width), np.float32)
        for at in reversed(range(length)):
            d_state = d_state + d_states[at]
            d_cell = d_cell + d_state * to_cell[at]
            d_gates[at] *= np.concatenate([d_cell, d_cell, d_state, d_cell], axis=-1)
            d_state, d_cell = d_gates[at] @ transposed, d_cell * keep[at]
        d_recurrent = [
            states[:-1, way].reshape(-1, width).T @ d_gates[:, way].reshape(-1, 4 * width) for way in (0, 1)
        ]
        return np.concatenate([d_gates[:, 0], d_gates[::-1, 1]], axis=-1), np.stack(d_recurrent)

    return np.concatenate([states[1:, 0], states[:0:-1, 1]], axis=-1), back
