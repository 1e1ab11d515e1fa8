"""How actions and calls are written for a model."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from textwrap import shorten

from pydantic import JsonValue

from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import ActionSpec, Kind, Parameter
from dispatcher.sdk.text import fold, listed
from dispatcher.sdk.times import is_duration, is_when

NOTHING = "other()"
DESCRIPTION_CHARACTERS = 160

_NAME = re.compile(r"(\w+)=")
_PREPOSITION = re.compile("^(at|on|for) ", re.IGNORECASE)
_TYPES = {
    Kind.TEXT: "",
    Kind.TEXTS: ": [text]",
    Kind.NUMBER: ": number",
    Kind.FLAG: ": bool",
    Kind.WHEN: ": time words",
    Kind.DURATION: ": duration words",
}


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _brief(description: str) -> str:
    return shorten(description, DESCRIPTION_CHARACTERS, placeholder="…")


def _declaration(parameter: Parameter) -> str:
    if parameter.kind is Kind.CHOICE:
        kind = f": {'|'.join(map(str, parameter.choices))}"
    elif parameter.kind is Kind.NESTED:
        kind = f": {compact(parameter.adapter.json_schema())}"
    else:
        kind = _TYPES[parameter.kind]
    note = f" /* {_brief(parameter.description)} */" if parameter.description else ""
    return f"{parameter.name}{kind}{note}"


def signature(spec: ActionSpec) -> str:
    """One line. Many servers never show a schema's descriptions to the model, so the prompt has to."""
    return f"{spec.name}({', '.join(map(_declaration, spec.visible))}) {_brief(spec.description)}"


def as_json(calls: Sequence[Call]) -> str:
    return compact({"actions": [call.model_dump() for call in calls]})


def as_code(calls: Sequence[Call], specs: Mapping[str, ActionSpec]) -> str:
    """The short form that the embedded model reads and writes: `list.addItems(items="eggs and tea")`."""
    written = []
    for call in calls:
        spec = specs.get(call.action)
        if spec and not spec.fallback:
            given = [(p, call.parameters[p.name]) for p in spec.visible if p.name in call.parameters]
            written.append(
                f"{spec.name}({', '.join(f'{p.name}={_literal(p, value)}' for p, value in given)})"
            )
    return "; ".join(written) or NOTHING


def _literal(parameter: Parameter, value: JsonValue) -> str:
    if parameter.kind is Kind.TEXTS and isinstance(value, list):
        value = listed([str(item) for item in value])
    elif parameter.kind in (Kind.WHEN, Kind.DURATION):
        value = bare_time(str(value))
    return compact(value)


def read_arguments(code: str) -> dict[str, JsonValue]:
    """The values in `(name="text", on=true)`. One that the length limit cut short is left out."""
    values: dict[str, JsonValue] = {}
    position = 0
    with suppress(ValueError):
        while found := _NAME.search(code, position):
            values[found[1]], position = json.JSONDecoder().raw_decode(code, found.end())
    return values


def words_of(name: str) -> list[str]:
    """ "clock.setAlarm" has the words clock, set and alarm."""
    return fold(re.sub("(?=[A-Z])", " ", name)).split()


def bare_time(words: str) -> str:
    """Without a preposition that changes nothing, so that one time is not two rival answers."""
    bare = _PREPOSITION.sub("", words)
    return bare if is_when(bare) == is_when(words) and is_duration(bare) >= is_duration(words) else words
