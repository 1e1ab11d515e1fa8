"""The network: two opinions on which frame a request is, and a tagger that finds its values.

One opinion reads the words in order, through the LSTM that the tagger uses. The other reads only the
sentence's embedding and its bag of words. They err differently, so their disagreement is a warning.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dispatcher.cache.embedding import WIDTH, WORD_WIDTH, Floats
from dispatcher.cache.judge import crf
from dispatcher.cache.judge.labels import Labels
from dispatcher.cache.judge.lstm import run_lstm
from dispatcher.cache.judge.sentence import BUCKETS, SPELLING, Ints, Sentence

INPUT, STATE, HIDDEN = 128, 96, 128
_TABLES = ("features", "grams")
_GIST_SCALE = 10
_DROPOUT, _WORD_DROPOUT = 0.25, 0.2

Weights = dict[str, Floats]


class Lesson(NamedTuple):
    sentence: Sentence
    frame: int
    action: int
    """The number of the action's facet."""
    tags: list[int]


class Rows(NamedTuple):
    """The gradient of a table, of which a batch touches only a few rows."""

    numbers: Ints
    values: Floats


Gradients = dict[str, Floats | Rows]


class Network:
    def __init__(self, labels: Labels, random: np.random.Generator, earlier: "Network | None" = None) -> None:
        """Starts from the earlier network's weights, with room for the labels that are new."""
        facets, tags = len(labels.facets), labels.tag_count
        shapes = {
            "features": ((BUCKETS, INPUT), 0.0),
            "vectors": ((WORD_WIDTH, INPUT), 0.04),
            "gates": ((INPUT, 8 * STATE), 0.05),
            "gate_bias": ((8 * STATE,), 0.0),
            "recurrent": ((2, STATE, 4 * STATE), 0.04),
            "ordered": ((2 * STATE, facets), 0.02),
            "grams": ((BUCKETS, HIDDEN), 0.0),
            "gist": ((WIDTH, HIDDEN), 0.05),
            "unordered": ((HIDDEN, facets), 0.02),
            "tagger": ((2 * STATE, HIDDEN), 0.1),
            "actions": ((facets, HIDDEN), 0.05),
            "tags": ((HIDDEN, tags), 0.05),
            "moves": ((tags, tags), 0.0),
        }
        self.weights: Weights = {}
        for name, (shape, spread) in shapes.items():
            fresh = random.normal(0, spread, shape) if spread else np.zeros(shape, np.float32)
            self.weights[name] = fresh.astype(np.float32, copy=False)
            if earlier:
                self.weights[name][tuple(map(slice, earlier.weights[name].shape))] = earlier.weights[name]
        self._membership = labels.membership()
        self._barred_tags, self._barred_moves = labels.barred_tags(), labels.barred_moves()

    def __getstate__(self) -> dict[str, Any]:
        """Most rows of the hashed tables were never touched, and need no room in a file."""
        used = {name: np.flatnonzero(self.weights[name].any(axis=1)) for name in _TABLES}
        return vars(self) | {
            "weights": self.weights | {n: Rows(r, self.weights[n][r]) for n, r in used.items()}
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for name in _TABLES:
            numbers, values = state["weights"][name]
            self.weights[name] = np.zeros((BUCKETS, values.shape[1]), np.float32)
            self.weights[name][numbers] = values

    def read(self, sentence: Sentence) -> tuple[Floats, Floats]:
        """Each opinion's log-probability of every frame, and the state at each token, for `scores`."""
        w = self.weights
        inputs = (
            w["features"][sentence.features].sum(axis=1) + sentence.vectors.astype(np.float32) @ w["vectors"]
        )
        states = run_lstm((inputs @ w["gates"] + w["gate_bias"])[:, None], w["recurrent"])[0][:, 0]
        bag = w["grams"][sentence.grams].sum(axis=(0, 1)) / len(sentence.tokens) ** 0.5
        hidden = np.maximum(bag + _GIST_SCALE * sentence.gist @ w["gist"], 0)
        facets = np.stack([states.max(axis=0) @ w["ordered"], hidden @ w["unordered"]])
        return log_softmax(facets @ self._membership), states

    def scores(self, states: Floats, action: int, tags: list[int]) -> tuple[Floats, Floats]:
        """The score of these tags at each token, were the request this action, and of moves between them."""
        w = self.weights
        hidden = np.maximum(states @ w["tagger"] + w["actions"][action], 0)
        among = np.ix_(tags, tags)
        return hidden @ w["tags"][:, tags], w["moves"][among] + self._barred_moves[among]

    def gradients(self, lessons: Sequence[Lesson], random: np.random.Generator) -> Gradients:
        """Of the summed loss of lessons that have one length. Arrays run (position, lesson, width)."""
        kept = partial(_kept, random)
        found: Gradients = {}
        w = self.weights
        features = np.stack([lesson.sentence.features for lesson in lessons], axis=1)
        vectors = np.stack([lesson.sentence.vectors for lesson in lessons], axis=1).astype(np.float32)
        seen = np.ones(features.shape, np.float32)
        seen[..., :SPELLING] = kept((*features.shape[:2], 1), _WORD_DROPOUT) > 0  # as if the word were new
        looked_up, features_back = _look_up(w["features"], features, seen)
        input_mask = kept(looked_up.shape)
        inputs = (looked_up + _times(vectors, w["vectors"])) * input_mask
        states, lstm_back = run_lstm(_times(inputs, w["gates"]) + w["gate_bias"], w["recurrent"])
        state_mask = kept(states.shape[1:])
        states *= state_mask

        d_states = self._tagger_gradients(lessons, states, found)
        pooled = states.max(axis=0)
        d_states += (states == pooled) * self._frame_gradients(lessons, pooled, "ordered", found)
        d_gates, found["recurrent"] = lstm_back(d_states * state_mask)
        found["gates"], found["gate_bias"] = _outer(inputs, d_gates), d_gates.sum(axis=(0, 1))
        d_inputs = _times(d_gates, w["gates"].T) * input_mask
        found["vectors"], found["features"] = _outer(vectors, d_inputs), features_back(d_inputs)

        grams = np.stack([lesson.sentence.grams.ravel() for lesson in lessons])
        bag, grams_back = _look_up(w["grams"], grams, kept(grams.shape, 0.4) / len(features) ** 0.5)
        gists = np.stack([lesson.sentence.gist for lesson in lessons])
        gists *= _GIST_SCALE * kept(gists.shape)
        hidden = bag + gists @ w["gist"]
        active = (hidden > 0) * kept(hidden.shape)
        d_hidden = self._frame_gradients(lessons, hidden * active, "unordered", found) * active
        found["gist"], found["grams"] = gists.T @ d_hidden, grams_back(d_hidden)
        return found

    def _frame_gradients(
        self, lessons: Sequence[Lesson], inputs: Floats, head: str, found: Gradients
    ) -> Floats:
        d_frames = np.exp(np.maximum(log_softmax(inputs @ self.weights[head] @ self._membership), -20))
        d_frames[np.arange(len(lessons)), [lesson.frame for lesson in lessons]] -= 1
        d_facets = d_frames @ self._membership.T
        found[head] = inputs.T @ d_facets
        return d_facets @ self.weights[head].T

    def _tagger_gradients(self, lessons: Sequence[Lesson], states: Floats, found: Gradients) -> Floats:
        w = self.weights
        actions = [lesson.action for lesson in lessons]
        hidden = np.maximum(_times(states, w["tagger"]) + w["actions"][actions], 0)
        d_scores, found["moves"] = crf.gradients(
            _times(hidden, w["tags"]) + self._barred_tags[actions],
            w["moves"] + self._barred_moves,
            np.array([lesson.tags for lesson in lessons]).T,
        )
        d_hidden = _times(d_scores, w["tags"].T) * (hidden > 0)
        found["tags"], found["tagger"] = _outer(hidden, d_scores), _outer(states, d_hidden)
        found["actions"] = np.eye(len(w["actions"]), dtype=np.float32)[actions].T @ d_hidden.sum(axis=0)
        return _times(d_hidden, w["tagger"].T)


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    normalised: Floats = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return normalised


def _kept(random: np.random.Generator, shape: tuple[int, ...], rate: float = _DROPOUT) -> Floats:
    """A dropout mask."""
    return (random.random(shape, np.float32) >= rate) * np.float32(1 / (1 - rate))


def _flat(array: Floats) -> Floats:
    return array.reshape(-1, array.shape[-1])


def _times(inputs: Floats, weights: Floats) -> Floats:
    """One large product is several times faster than one for each position."""
    return (_flat(inputs) @ weights).reshape(*inputs.shape[:-1], -1)


def _outer(inputs: Floats, d_outputs: Floats) -> Floats:
    return _flat(inputs).T @ _flat(d_outputs)


def _look_up(table: Floats, rows: Ints, shares: Floats) -> tuple[Floats, Callable[[Floats], Rows]]:
    """The weighted sum of the table's rows along the last axis, and the function for its gradient."""
    numbers, places = np.unique(rows, return_inverse=True)
    mixture = np.zeros((rows[..., 0].size, len(numbers)), np.float32)
    np.add.at(mixture, (np.arange(len(mixture)).repeat(rows.shape[-1]), places.ravel()), shares.ravel())
    summed = (mixture @ table[numbers]).reshape(*rows.shape[:-1], -1)
    return summed, lambda d_summed: Rows(numbers, mixture.T @ _flat(d_summed))
