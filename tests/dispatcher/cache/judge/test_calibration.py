import math
from random import Random

import pytest

from dispatcher.cache.judge.calibration import Calibration, Record, Signals, Trial, chance


def signals(joint):
    return Signals(*[0] * len(Signals._fields))._replace(constant=1, joint=joint)


def trials(count, overconfidence):
    random = Random(0)
    claims = (random.uniform(-2, 9) for _ in range(count))
    return [Trial(signals(claim), random.random() < chance(claim - overconfidence)) for claim in claims]


def test_confidence_is_the_share_that_was_right():
    calibration = Calibration(trials(3000, overconfidence=2))
    for claim in (1, 3, 5):
        assert chance(calibration.log_odds(signals(claim))) == pytest.approx(chance(claim - 2), abs=0.04)


def test_few_of_the_answers_over_the_threshold_are_wrong():
    calibration, later = Calibration(trials(2000, 2)), trials(6000, 2)[2000:]
    given = [t.right for t in later if chance(calibration.log_odds(t.signals)) >= calibration.threshold]
    assert len(given) > len(later) / 4
    assert given.count(False) / len(given) < 0.05


def test_a_judge_with_hardly_any_trials_never_answers_alone():
    assert Record().threshold(Calibration(trials(10, 0))) == math.inf


def test_wrong_verdicts_raise_the_threshold_and_right_ones_lower_it_only_so_far():
    calibration, record = Calibration(trials(500, 0)), Record()
    start = record.threshold(calibration)
    record.add(right=False)
    assert record.threshold(calibration) > start
    for _ in range(10_000):
        record.add(right=True)
    assert 0.5 < record.threshold(calibration) < start
