"""From what the judge noticed about an answer to the chance that it is right, and how high that must be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_KEPT_TRIALS = 3000
_FEWEST_TRIALS = 40
_PRIOR_STRENGTH = 4.0
_LOWEST_THRESHOLD = 0.78

_TOLERATED_WRONG = 0.025
_STEP = 0.15
_MOST_LETDOWNS, _AMENDS = 4, 0.1
_LEAST_CAUTION, _MOST_CAUTION = -0.5, 6.0


class Signals(NamedTuple):
    """What bears on whether an answer is right. The defaults are the weights before there is any evidence."""

    constant: float = -0.5
    frame: float = 0.3
    """Log-odds of the action and its implied values."""
    weaker_opinion: float = 0.2
    values: float = 0.4
    """Log-odds of the values, given the action."""
    joint: float = 0.0
    likeness: float = 0.5
    lead: float = 0.5
    """How much nearer this action's nearest example is than any other's."""
    new_wording: float = -0.7
    """Words outside the values that this action has never been asked with."""
    new_values: float = -0.2
    value_words: float = -0.1
    no_values: float = 0.0
    nothing: float = 0.0
    """The answer is that no action fits."""


class Trial(NamedTuple):
    """An answer to an example that the judge had not learned yet."""

    signals: Signals
    right: bool


def odds(chance: float) -> float:
    """Log-odds, bounded: the network's last few nines mean nothing."""
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


def chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


class Calibration:
    """A logistic regression over trials."""

    def __init__(self, trials: Sequence[Trial] = (), expected_wrong: float = _TOLERATED_WRONG) -> None:
        """The threshold is where that share of the trials above it should be wrong."""
        self.expected_wrong = expected_wrong
        self.trials = list(trials[-_KEPT_TRIALS:])
        self._weights = prior = np.array(Signals())
        self.threshold = math.inf
        if len(self.trials) < _FEWEST_TRIALS:
            return
        signals = np.array([trial.signals for trial in self.trials])
        right = np.array([trial.right for trial in self.trials])
        # Bounding the curvature, where Newton's method measures it, cannot overshoot.
        inverse = np.linalg.inv(signals.T @ signals / 4 + _PRIOR_STRENGTH * np.eye(len(prior)))
        for _ in range(100):
            chances = 0.5 + 0.5 * np.tanh(signals @ self._weights / 2)
            slope = signals.T @ (right - chances) - _PRIOR_STRENGTH * (self._weights - prior)
            self._weights = self._weights + inverse @ slope
        ranked = np.sort(chances[signals[:, -1] == 0])[::-1]
        allowed = ranked[np.cumsum(1 - ranked) <= expected_wrong * np.arange(1, len(ranked) + 1)]
        self.threshold = max(float(allowed.min(initial=1 - expected_wrong)), _LOWEST_THRESHOLD)

    def after(self, trials: Sequence[Trial]) -> "Calibration":
        return Calibration([*self.trials, *trials], self.expected_wrong)

    def log_odds(self, signals: Signals) -> float:
        return float(np.dot(self._weights, signals))


@dataclass
class Record:
    """Explicit verdicts. Each moves the threshold, which so settles where few enough answers are wrong."""

    caution: float = 0.0
    letdowns: float = 0.0
    """By taught constructions that answered on trust, less what right answers have made up for."""

    @property
    def trusts(self) -> bool:
        return self.letdowns < _MOST_LETDOWNS

    def add_on_trust(self, right: bool) -> None:
        self.letdowns = min(max(self.letdowns + (-_AMENDS if right else 1), 0), 2 * _MOST_LETDOWNS)

    def add(self, right: bool) -> None:
        moved = self.caution + _STEP * ((not right) - _TOLERATED_WRONG)
        self.caution = min(max(moved, _LEAST_CAUTION), _MOST_CAUTION)

    def threshold(self, calibration: Calibration) -> float:
        start = calibration.threshold
        return start if math.isinf(start) else chance(odds(start) + self.caution)
