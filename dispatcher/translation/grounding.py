"""Drops the values that a request never gave, which are a small model's usual mistake."""

from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from dispatcher.sdk.schema import ActionSpec, Kind
from dispatcher.sdk.text import fold
from dispatcher.translation.notation import words_of


def grounded(
    spec: ActionSpec, words: Mapping[str, JsonValue], request: str, implied: Sequence[tuple[str, JsonValue]]
) -> dict[str, JsonValue]:
    """No words give two values. `implied` are the values that the cache reads into the phrasing."""
    kept: dict[str, JsonValue] = {}
    unused = f" {fold(request)} "
    # Times come first, since the grammar is surer of them than of any text.
    for name in sorted(words, key=lambda name: spec.parameters[name].kind in (Kind.TEXT, Kind.TEXTS)):
        parameter, value, said = spec.parameters[name], words[name], f" {fold(str(words[name]))} "
        if parameter.kind in (Kind.FLAG, Kind.CHOICE):
            given = parameter.required or (name, value) in implied or said in unused or f" {name} " in unused
        elif parameter.kind in (Kind.TEXT, Kind.TEXTS):
            given = said in unused and not set(said.split()) <= {name, *words_of(spec.name), "my", "the", "a"}
        else:
            given = (parameter.kind, value) not in [(spec.parameters[n].kind, v) for n, v in kept.items()]
        if given:
            kept[name], unused = value, unused.replace(said, " | ", 1)
    return kept
