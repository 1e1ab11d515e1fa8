"""How actions and calls are written for a model."""

import json
import re
from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import ActionSpec, Kind, Parameter
from dispatcher.sdk.text import listed

NOTHING = "other()"

_NAME = re.compile(r"([\w.-]+)([(=])")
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


def _declaration(parameter: Parameter) -> str:
    if parameter.kind is Kind.CHOICE:
        kind = f": {'|'.join(map(str, parameter.choices))}"
    elif parameter.kind is Kind.NESTED:
        kind = f": {compact(parameter.adapter.json_schema())}"
    else:
        kind = _TYPES[parameter.kind]
    note = f" /* {' '.join(parameter.description.split())} */" if parameter.description else ""
    return f"{parameter.name}{kind}{note}"


def signature(spec: ActionSpec) -> str:
    """One line. Many servers never show a schema's descriptions to the model, so the prompt has to."""
    return f"{spec.name}({', '.join(map(_declaration, spec.visible))}) {' '.join(spec.description.split())}"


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
    return compact(value)


def from_code(code: str) -> list[tuple[str, dict[str, JsonValue]]]:
    """Each action and its words, from a text that `grammar` allows."""
    calls: list[tuple[str, dict[str, JsonValue]]] = []
    position = 0
    while found := _NAME.search(code, position):
        position = found.end()
        if found[2] == "(":
            calls.append((found[1], {}))
        else:
            calls[-1][1][found[1]], position = json.JSONDecoder().raw_decode(code, position)
    return [call for call in calls if f"{call[0]}()" != NOTHING]
