"""Training. The same examples in the same rounds always give the same judge.

Every round first answers the examples that it is about to learn. Those trials are what calibrate it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from random import Random
from typing import Any

import numpy as np

from dispatcher.cache.example import Example, Verdict
from dispatcher.cache.judge.calibration import Calibration, Trial
from dispatcher.cache.judge.descent import descend
from dispatcher.cache.judge.judge import Hearing, Judge
from dispatcher.cache.judge.labels import NOTHING, UNSAYABLE, Labels, frame_of, tag
from dispatcher.cache.judge.memory import Memory
from dispatcher.cache.judge.network import Lesson, Network
from dispatcher.cache.judge.sentence import Sentence
from dispatcher.cache.judge.variants import Samples, Variants
from dispatcher.cache.tokens import tokenize
from dispatcher.cache.values import Specs, meaning

Reader = Callable[[str], Sentence | None]
Track = Callable[[Sequence[Any]], Iterable[Any]]
"""Goes through one long stage's work, and may report how far it is."""
STAGES = 5
"""How many the built-in judge's training has."""

_RATE, _LATER_RATE = 0.0035, 0.002
_PASSES = 4
_ENOUGH_LINES = 30
"""An action with fewer lines of phrases makes up for it with variants."""
_HELD_BACK = 0.15
_EXPECTED_WRONG = 0.08
"""In trials that are harder than requests are: their wording is missing, and no construction helps."""
_JOINED = 0.04


def train_on_phrases(
    phrases: Sequence[Example], samples: Samples, specs: Specs, read: Reader, track: Track = iter
) -> Judge | None:
    """Whole lines are held back for the trials, since the expansions of one line give each other away."""
    random = Random(0)
    variants = Variants(phrases, samples, specs, random)
    by_line = defaultdict(list)
    for phrase in phrases:
        by_line[frame_of(phrase, specs).action, phrase.line or phrase.request].append(phrase)
    lines = random.sample(list(by_line.values()), len(by_line))
    sizes = Counter(action for action, _ in by_line)
    held, kept = lines[: int(len(lines) * _HELD_BACK)], lines[int(len(lines) * _HELD_BACK) :]

    def drawn(some: list[list[Example]]) -> tuple[list[Example], list[Example]]:
        """Phrases to remember, and variants. Expansions add weight, but not in proportion."""
        chosen, varied = [], []
        for line in some:
            chosen += random.sample(line, round(len(line) ** 0.5))
            scarce = _ENOUGH_LINES // sizes[frame_of(line[0], specs).action]
            count = round(len(line) ** 0.4) + (2 if line[0].spans else 0) + scarce
            varied += [variants.of(random.choice(line)) for _ in range(count)]
        return chosen, varied + variants.joined(chosen + varied, _JOINED)

    first, first_varied = drawn(kept)
    rest, rest_varied = drawn(held)
    judge = _round(None, first, (first + first_varied) * _PASSES, specs, read, _RATE, track)
    if judge is None:
        return None
    _see_words(judge, kept, specs)
    for path, values in chain.from_iterable(by_path.items() for by_path in samples.values()):
        judge.memory.values.setdefault(path, set()).update(word.text for word in tokenize(" ".join(values)))
    tried = [
        *(random.choice(line) for line in held),
        *(variants.of(random.choice(line)) for line in held * 2),
    ]
    calibration = Calibration(_trials(judge, track(tried), specs, read), _EXPECTED_WRONG)
    _see_words(judge, held, specs)
    judge = _round(
        judge, rest, (rest + rest_varied) * 3 + first + first_varied, specs, read, _LATER_RATE / 2, track
    )
    return judge and replace(judge, calibration=calibration)


def _see_words(judge: Judge, lines: list[list[Example]], specs: Specs) -> None:
    """No word of a phrase is new to the judge, whether or not that expansion was drawn."""
    for line in lines:
        action = frame_of(line[0], specs).action
        for phrase in line:
            judge.memory.see(action, phrase, tokenize(phrase.request))


def train_further(
    judge: Judge | None, examples: Sequence[Example], specs: Specs, read: Reader
) -> Judge | None:
    """A new judge, which also knows those of the store's examples that this one does not."""
    new = examples[len(judge.taught) if judge else 0 :]
    random = Random(len(examples))
    old = judge.memory.standing() if judge else []
    good = [example for example in new if not _disowned(example)]
    variants = Variants(old + good, {}, specs, random)
    varied = [variants.of(example) for example in good * min(8, 200 // max(len(good), 1))]
    revised = random.sample(old * 2, min(len(old) * 3 // 2, 1000 + 20 * len(new)))
    calibration = judge.calibration.after(_trials(judge, new, specs, read)) if judge else Calibration()
    if judge and UNSAYABLE in judge.labels.kinds:
        revised += variants.joined(revised, _JOINED)
    # A few new examples must not shake what thousands have taught.
    rate = _LATER_RATE * min(max(5 * len(new) / max(len(old), 1), 0.2), 1)
    trained = _round(judge, new, good * 4 + varied * 2 + revised, specs, read, rate)
    return trained and replace(trained, calibration=calibration, taught=tuple(examples))


def _disowned(example: Example) -> bool:
    return example.verdict is Verdict.DISOWNED


def _round(
    earlier: Judge | None,
    new: Sequence[Example],
    drill: Sequence[Example],
    specs: Specs,
    read: Reader,
    rate: float,
    track: Track = iter,
) -> Judge | None:
    """Remember the new examples, and practise on the drill, in which examples may repeat."""
    labels = deepcopy(earlier.labels) if earlier else Labels()
    distinct = list({id(example): example for example in drill}.values())
    readable = [(example, sentence) for example in track(distinct) if (sentence := read(example.request))]
    for example, _ in readable:
        labels.add(example, specs)
    if not labels.frames:
        return None
    remembered = [(example, sentence) for example in new if (sentence := read(example.request))]
    memory = Memory(earlier.memory if earlier else None, remembered, specs)
    lessons = {id(example): _lesson(example, sentence, labels, specs) for example, sentence in readable}
    random = np.random.default_rng(len(memory.examples))
    network = Network(labels, random, earlier.network if earlier else None)
    descend(
        network, [lessons[id(example)] for example in drill if id(example) in lessons], rate, random, track
    )
    return Judge(labels, network, memory)


def _lesson(example: Example, sentence: Sentence, labels: Labels, specs: Specs) -> Lesson:
    frame = labels.frame(example, specs)
    spans = () if frame.action in (NOTHING, UNSAYABLE) else example.spans or ()
    return Lesson(
        sentence, labels.frames[frame], labels.facets[frame.action], tag(sentence, spans, list(labels.slots))
    )


def _trials(judge: Judge, examples: Iterable[Example], specs: Specs, read: Reader) -> list[Trial]:
    trials = []
    for example in examples:
        sentence = read(example.request)
        answers = Hearing(judge, sentence, specs, {}).answers if sentence else []
        if not answers or answers[0].objection:
            continue
        same = answers[0].meaning == meaning(
            () if frame_of(example, specs).action == NOTHING else example.calls
        )
        # A disowned example tells only that one answer is wrong.
        if same or not _disowned(example):
            trials.append(Trial(answers[0].signals, same and not _disowned(example)))
    return trials
