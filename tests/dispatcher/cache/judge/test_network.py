import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dispatcher.cache.judge import crf
from dispatcher.cache.judge.labels import Labels, frame_of, tag
from dispatcher.cache.judge.lstm import run_lstm
from dispatcher.cache.judge.network import Lesson, Network, Rows
from dispatcher.cache.judge.sentence import read_sentence
from dispatcher.cache.markup import parse_phrases
from tests.support.actions import SPECS

PHRASES = """
[stock]
put [rye bread](items) on [top](shelf)
[heat]
turn it down by [ten](amount) degrees {direction=down}
"""


def numbers(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def slope(loss, array, direction, step=0.01):
    array += step * direction
    higher = loss()
    array -= 2 * step * direction
    lower = loss()
    array += step * direction
    return (higher - lower) / (2 * step)


@given(st.integers(0, 1000), st.integers(1, 4))
def test_a_chain_agrees_with_trying_every_tagging(seed, length):
    scores, moves = numbers(seed, length, 3), numbers(seed + 1, 3, 3)
    weights = {
        tags: np.exp(sum(scores[at, now] + moves[(0, *tags)[at], now] for at, now in enumerate(tags)))
        for tags in product(range(3), repeat=length)
    }
    found = crf.Chain(scores, moves).best(3**length)
    assert {tuple(tags): p for p, tags in found} == pytest.approx(
        {tags: weight / sum(weights.values()) for tags, weight in weights.items()}, rel=1e-3
    )
    assert tuple(found[0][1]) == max(weights, key=weights.get)


def test_the_lstm_gives_the_gradient_of_its_output():
    inputs, recurrent, wanted = numbers(0, 4, 2, 24), numbers(1, 2, 3, 12) / 2, numbers(2, 4, 2, 6)
    gradients = run_lstm(inputs, recurrent)[1](wanted)
    for array, gradient in zip((inputs, recurrent), gradients, strict=True):
        direction = numbers(3, *array.shape)
        measured = slope(lambda: (run_lstm(inputs, recurrent)[0] * wanted).sum(), array, direction, 0.002)
        assert (gradient * direction).sum() == pytest.approx(measured, rel=0.02)


@pytest.fixture
def taught():
    examples, labels = parse_phrases("house", PHRASES, SPECS), Labels()
    for example in examples:
        labels.add(example, SPECS)
    return examples[0], labels, Network(labels, np.random.default_rng(0))


def test_training_follows_the_gradient_of_what_answering_computes(taught, monkeypatch):
    monkeypatch.setattr("dispatcher.cache.judge.network._kept", lambda _, shape, rate=0: np.ones(shape, "f"))
    example, labels, network = taught
    sentence, frame = read_sentence(example.request, None), frame_of(example, SPECS)
    lesson = Lesson(
        sentence,
        labels.frames[frame],
        labels.facets[frame.action],
        tag(sentence, example.spans, [*labels.slots]),
    )
    for table in ("features", "grams"):
        network.weights[table] += numbers(5, *network.weights[table].shape) / 5

    def loss():
        opinions, states = network.read(sentence)
        chain = crf.Chain(*network.scores(states, lesson.action, labels.tags_of(frame.action)))
        right = tag(sentence, example.spans, [*labels.kinds[frame.action]])
        return -opinions[:, lesson.frame].sum() - np.log(
            next(p for p, tags in chain.best(5**5) if tags == right)
        )

    for name, gradient in network.gradients([lesson], None).items():
        dense = gradient
        if isinstance(gradient, Rows):
            dense = np.zeros_like(network.weights[name])
            dense[gradient.numbers] = gradient.values
        size = np.linalg.norm(dense)
        assert slope(loss, network.weights[name], dense / max(size, 1e-9)) == pytest.approx(
            size, 0.05, 1e-3
        ), name


def test_a_network_keeps_its_weights_through_a_file_and_when_labels_are_added(taught):
    example, labels, network = taught
    sentence = read_sentence(example.request, None)
    network.weights["features"][sentence.features] = 0.1
    opinions, states = network.read(sentence)
    saved = pickle.dumps(network)
    assert len(saved) < 4_000_000
    assert np.array_equal(pickle.loads(saved).read(sentence)[0], opinions)

    labels.add(parse_phrases("house", "[boil]\nboil for [a minute](duration)", SPECS)[0], SPECS)
    grown_opinions, grown_states = Network(labels, np.random.default_rng(1), network).read(sentence)
    assert grown_opinions.shape == (2, 3)
    assert np.array_equal(grown_states, states)
