"""Finds what the user named among the editor's files, symbols, themes and the like."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

from dispatcher.sdk import Action, Choice, Hidden, Problem, Question, fold

MOST_CHOICES = 12

T = TypeVar("T")


class Naming(Action):
    """An action whose words may fit several things."""

    pick: Annotated[str | None, Hidden()] = None


def matching(words: str, things: Sequence[T], names: Callable[[T], Sequence[str]]) -> list[T]:
    """The things with exactly that name, or else with it but for case and punctuation, or with its words."""
    folded = fold(words)
    tests: list[Callable[[str], bool]] = [
        lambda name: name == words,
        lambda name: fold(name).replace(" ", "") == folded.replace(" ", ""),
        lambda name: all(word in fold(name) for word in folded.split()),
    ]
    tiers = ([thing for thing in things if any(map(test, names(thing)))] for test in tests)
    return next(filter(None, tiers), []) if folded else []


def one_of(found: Sequence[T], label: Callable[[T], str], action: Naming, noun: str, words: str) -> T:
    """Asks when there are several. An answer is a digest, so the editor's words stay out of the call."""
    if not found:
        raise Problem(f"VS Code has no {noun} like “{words}”.")
    options = {_digest(label(thing)): thing for thing in sorted(found, key=label)}
    if action.pick in options:
        return options[action.pick]
    if action.pick and (typed := matching(action.pick, found, lambda thing: [label(thing)])):
        options = {key: thing for key, thing in options.items() if thing in typed}
    if len(options) == 1:
        return next(iter(options.values()))
    choices = [Choice(label=label(thing), value=key) for key, thing in options.items()]
    more = f" These are {MOST_CHOICES} of {len(choices)}." if len(choices) > MOST_CHOICES else ""
    raise Question("pick", f"Which {noun}?{more}", choices[:MOST_CHOICES])


def _digest(label: str) -> str:
    return hashlib.sha256(label.encode(errors="replace")).hexdigest()[:12]
