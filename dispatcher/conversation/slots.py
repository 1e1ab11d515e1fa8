"""Turns the slots that a file declares into an action, which gives them types, questions and a schema."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, JsonValue, create_model

from dispatcher.sdk import Action, Ask, Duration, Leaning, When, listed
from dispatcher.sdk.modes import Slot

_TYPES: dict[str, Any] = {
    "text": str,
    "list": list[str],
    "number": float,
    "flag": bool,
    "when": When,
    "duration": Duration,
}


# There is no source to read docstrings from, and pydantic's search for it is slow.
_NO_SOURCE = {"use_attribute_docstrings": False}


def action_for(name: str, description: str, slots: Mapping[str, Slot]) -> type[Action]:
    fields: dict[str, Any] = {
        key: (
            Annotated[_TYPES[slot.type], Ask(slot.question), Leaning.DAYTIME]
            if slot.question
            else Annotated[_TYPES[slot.type] | None, Leaning.DAYTIME],
            Field(... if slot.question else None, description=slot.description),
        )
        for key, slot in slots.items()
    }
    return create_model(name, __base__=Action, __doc__=description, __cls_kwargs__=_NO_SOURCE, **fields)


def as_words(value: JsonValue | When | Duration) -> str:
    if isinstance(value, When | Duration):
        return value.text
    if isinstance(value, list):
        return listed([as_words(item) for item in value])
    return f"{value:.15g}" if isinstance(value, float) else str(value)
