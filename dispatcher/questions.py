"""Decides whether an input answers the open question, drops it, or is a new request."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from dispatcher.sdk import Call, fold
from dispatcher.sdk.references import is_reference, position
from dispatcher.sdk.schema import InvalidCall, Kind, Parameter, Reading
from dispatcher.turns import Asked, Status, Surface, Turn

LIFETIME = timedelta(minutes=5)
_DROPS = frozenset(("never mind", "nevermind", "cancel", "forget it", "none", "neither", "nothing", "stop"))


def still_open(recent: list[Turn], surface: Surface, now: datetime) -> Turn | None:
    last = next(
        (turn for turn in reversed(recent) if turn.surface == surface and (turn.request or turn.steps)), None
    )
    return last if last and last.status is Status.QUESTION and abs(now - last.at) < LIFETIME else None


def drops(text: str) -> bool:
    return fold(text) in _DROPS


def chosen(asked: Asked, text: str) -> str | None:
    """The value of the choice that the text picks: by label, number, place, or words that only it has."""
    folded = fold(text)
    labels = [fold(choice.label) for choice in asked.choices]
    index = (
        labels.index(folded)
        if folded in labels
        else int(folded) - 1
        if folded.isdecimal()
        else position(text)
    )
    if index is not None and folded != "0" and -1 <= index < len(labels) > 0:
        return asked.choices[index].value
    words = set(folded.split()) - {"the", "one"}
    having = [
        choice
        for choice, label in zip(asked.choices, labels, strict=True)
        if words and words <= set(label.split())
    ]
    return having[0].value if len(having) == 1 else None


def is_answer(parameter: Parameter, text: str, reading: Reading, calls: Sequence[Call]) -> bool:
    """Any words can be a title, so text is an answer unless it is clearly a request of its own.

    `calls` is what the cache makes of the text as a request.
    """
    if parameter.prose:
        return True
    if parameter.kind in (Kind.TEXT, Kind.TEXTS):
        if text.endswith("?") and len(text.split()) > 2:
            return False
        given = calls[0].parameters.values() if calls else ()
        return not calls or (bool(given) and not any(map(is_reference, given)) and len(text.split()) < 3)
    try:
        parameter.resolve(text, reading)
    except InvalidCall:
        return not calls and len(text.split()) < 4 and not text.endswith("?")
    return True
