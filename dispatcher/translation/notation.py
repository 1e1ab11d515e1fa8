"""How actions and calls are written for a model."""

import json
from collections.abc import Sequence

from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import ActionSpec, Kind, Parameter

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
