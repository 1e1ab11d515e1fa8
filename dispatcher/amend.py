"""Works out what "no, I meant Friday" changes in the last action."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue

from dispatcher.cache.example import Example, Verdict
from dispatcher.sdk import Call, Problem, fold, parse_when, split_items
from dispatcher.sdk.schema import ActionSpec, Kind, Parameter, Reading
from dispatcher.sdk.times import is_duration, is_number, is_when
from dispatcher.turns import Turn

_TYPED = {Kind.DURATION: is_duration, Kind.WHEN: is_when, Kind.NUMBER: is_number}


@dataclass(frozen=True)
class Amendment:
    step: int
    parameter: str
    value: JsonValue


def amend(turn: Turn, words: str, specs: Mapping[str, ActionSpec], reading: Reading) -> Amendment:
    """The parameter that the words fit best. Later actions and later parameters win a tie."""
    options: list[tuple[int, int, Amendment]] = []
    for index, step in enumerate(turn.steps):
        if step.call and step.call.action in specs:
            given = step.call.parameters | step.answers
            for parameter in specs[step.call.action].visible:
                if fit := _fit(parameter, words, given.get(parameter.name), reading):
                    options.append((fit[0], len(options), Amendment(index, parameter.name, fit[1])))
    if not options:
        raise Problem(f"I can't tell what “{words}” should replace. Say the whole request again.")
    return max(options, key=lambda option: option[:2])[2]


def _fit(parameter: Parameter, words: str, old: JsonValue, reading: Reading) -> tuple[int, JsonValue] | None:
    given = old is not None
    if parameter.kind in _TYPED:
        if not _TYPED[parameter.kind](words):
            return None
        if parameter.kind is Kind.WHEN and isinstance(old, str):
            words = _keeping_the_rest(old, words, reading.now)
        return 6 + given, words
    if parameter.kind is Kind.CHOICE:
        return (7, words) if fold(words) in parameter.choices else None
    if parameter.kind not in (Kind.TEXT, Kind.TEXTS):
        return None
    if named := re.fullmatch(rf"(?:the |my )?(.+) {re.escape(parameter.name)}", words, re.IGNORECASE):
        return 8, named[1]
    if parameter.kind is Kind.TEXTS and isinstance(old, list):
        items: list[JsonValue] = [*split_items(words)]
        # Repeating words that were split into items means that they are one: "mac and cheese".
        for start in range(len(old) if len(items) > 1 else 0):
            if [fold(str(item)) for item in old[start : start + len(items)]] == [
                fold(str(item)) for item in items
            ]:
                return 9, [*old[:start], words, *old[start + len(items) :]]
        return 3, items
    if fold(words) in reading.names.get(parameter.known or "", ()):
        return 4 + given, words
    return (1 if parameter.known else 2, words) if given else None


def _keeping_the_rest(old: str, new: str, now: datetime) -> str:
    """A new day keeps the old time of day, and a new time the old day."""

    def parts(words: str) -> tuple[bool, bool] | None:
        try:
            when = parse_when(words, now)
        except ValueError:
            return None
        return when.has_date, when.has_time

    has_date, has_time = parts(new) or (True, True)
    tokens = old.split()
    for size in range(len(tokens), 0, -1):
        for piece in (" ".join(tokens[:size]), " ".join(tokens[-size:])):
            if parts(piece) == (not has_date, not has_time):
                joins = [f"{new} {piece}"] if has_date else [f"{piece} {new}", f"{piece} at {new}"]
                if joined := next((join for join in joins if parts(join)), None):
                    return joined
    return new


def lesson(original: Turn, calls: tuple[Call, ...]) -> Example | None:
    """What an amendment teaches. New words correct the request; its own words correct the translation."""
    request = original.request
    for old, new in zip(original.calls, calls, strict=True):
        for name, value in new.parameters.items():
            before = old.parameters.get(name)
            said, meant = (
                " and ".join(map(str, v)) if isinstance(v, list) else str(v) for v in (before, value)
            )
            if value == before or f" {fold(meant)} " in f" {fold(request)} ":
                continue
            if before is None or said not in request:
                return None
            request = request.replace(said, meant, 1)
    return Example(request, calls, Verdict.EDITED)
