"""What the network chooses between. Labels are only ever added, so a trained network can go on learning."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from dispatcher.cache.embedding import Floats
from dispatcher.cache.example import Example, Span
from dispatcher.cache.judge.crf import NEVER
from dispatcher.cache.judge.sentence import Sentence
from dispatcher.cache.values import Specs, kind_of, leaves, number_in
from dispatcher.sdk.schema import Kind

T = TypeVar("T")

NOTHING = ""
"""The action of a request that no action fits."""
UNSAYABLE = "?"
"""The action of a request that the judge cannot answer: several calls, or values that were never said."""
NEGATED = "-"
"""In place of an implied value: the number that was said counts downwards, as in "lower it by 10"."""

_MOST_FRAMES = 600


class Frame(NamedTuple):
    """An action with the values that a phrasing implies, each as its path and its JSON."""

    action: str
    implied: tuple[tuple[str, str], ...] = ()


def frame_of(example: Example, specs: Specs) -> Frame:
    if len(example.calls) != 1:
        return Frame(UNSAYABLE if example.calls else NOTHING)
    call = example.calls[0]
    if call.action in specs and specs[call.action].fallback:
        return Frame(NOTHING)
    said = {span.parameter: example.request[span.start : span.end] for span in example.spans or ()}
    implied = []
    for path, value in leaves(call.parameters):
        if path not in said:
            implied.append((path, json.dumps(value)))
        elif isinstance(value, int | float) and value < 0 < (number_in(said[path]) or 0):
            implied.append((path, NEGATED))
    return Frame(call.action, tuple(sorted(implied)))


def _number(numbers: dict[T, int], label: T) -> int:
    return numbers.setdefault(label, len(numbers))


@dataclass
class Labels:
    frames: dict[Frame, int] = field(default_factory=dict)
    facets: dict[object, int] = field(default_factory=dict)
    """Actions and implied values. A frame scores the sum of its facets, so rare ones borrow from common."""
    slots: dict[str, int] = field(default_factory=dict)
    """Slot n begins with tag 2n+1 and goes on with tag 2n+2. Tag 0 is outside every slot."""
    kinds: dict[str, dict[str, Kind]] = field(default_factory=dict)
    """The slots that each action has been seen with."""

    def frame(self, example: Example, specs: Specs) -> Frame:
        """Values that are never said and never repeat would each make a frame, so there is a limit."""
        frame = frame_of(example, specs)
        fits = frame in self.frames or not frame.implied or len(self.frames) < _MOST_FRAMES
        return frame if fits else Frame(UNSAYABLE)

    def add(self, example: Example, specs: Specs) -> None:
        frame = self.frame(example, specs)
        _number(self.frames, frame)
        for facet in (frame.action, *frame.implied):
            _number(self.facets, facet)
        kinds = self.kinds.setdefault(frame.action, {})
        if frame.action not in (NOTHING, UNSAYABLE):
            values = dict(leaves(example.calls[0].parameters))
            for path in (span.parameter for span in example.spans or ()):
                _number(self.slots, path)
                if kinds.get(path) is not Kind.TEXTS:
                    kinds[path] = kind_of(specs, frame.action, path, values.get(path))

    @property
    def tag_count(self) -> int:
        return 2 * len(self.slots) + 1

    def tags_of(self, action: str) -> list[int]:
        """The tags that the action can use. Its own nth slot is at 2n+1 and 2n+2 here."""
        return [0, *(2 * self.slots[slot] + part for slot in self.kinds[action] for part in (1, 2))]

    def membership(self) -> Floats:
        """Which facets (rows) each frame (column) has."""
        matrix = np.zeros((len(self.facets), len(self.frames)), np.float32)
        for frame, column in self.frames.items():
            matrix[[self.facets[facet] for facet in (frame.action, *frame.implied)], column] = 1
        return matrix

    def barred_tags(self) -> Floats:
        """For each action's facet, NEVER at the tags of other actions."""
        matrix = np.full((len(self.facets), self.tag_count), NEVER)
        for action in self.kinds:
            matrix[self.facets[action], self.tags_of(action)] = 0
        return matrix

    def barred_moves(self) -> Floats:
        """A slot goes on only from its own beginning or middle."""
        matrix = np.zeros((self.tag_count, self.tag_count), np.float32)
        for inside in range(2, self.tag_count, 2):
            matrix[:, inside] = NEVER
            matrix[[inside - 1, inside], inside] = 0
        return matrix


def tag(sentence: Sentence, spans: Sequence[Span], slots: Sequence[str]) -> list[int]:
    """The tag of each token, given the slots in the order of their numbers."""
    tags = [0] * len(sentence.tokens)
    for span in spans:
        if span.parameter in slots:
            tokens = sentence.covering(span.start, span.end)
            for at in tokens:
                tags[at] = 2 * slots.index(span.parameter) + (1 if at == tokens[0] else 2)
    return tags


def untag(tags: Sequence[int], slots: Sequence[str]) -> list[tuple[str, range]]:
    """Each value's slot and tokens."""
    values: list[tuple[str, range]] = []
    for at, number in enumerate(tags):
        if number % 2 or (number and not values):
            values.append((slots[(number - 1) // 2], range(at, at + 1)))
        elif number:
            values[-1] = (values[-1][0], range(values[-1][1].start, at + 1))
    return values
