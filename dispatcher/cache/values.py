"""The values inside calls. A nested one is named by its path: `target.artist`, `stops.0.city`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from pydantic import JsonValue

from dispatcher.cache.tokens import words
from dispatcher.cache.wording import CONNECTIVES, JOINERS
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import ActionSpec, InvalidCall, Kind, Parameter, Reading
from dispatcher.sdk.times import is_number, parse_number

Specs = Mapping[str, ActionSpec]

LONGEST_NUMBER = 5
"""In words."""
# "For 5 minutes" and "5 minutes" are one value, and so are "the grocery" and "grocery".
_LEADING = frozenset({"a", "an", "the", "my", "at", "on", "for"})
_PREPOSITIONS = CONNECTIVES - JOINERS


def leaves(value: JsonValue, path: str = "") -> Iterator[tuple[str, JsonValue]]:
    """Each given value with its path. A list of texts is one value."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(inner, f"{path}.{_escaped(name)}" if path else _escaped(name))
    elif isinstance(value, list) and not all(isinstance(item, str) for item in value):
        for position, inner in enumerate(value):
            yield from leaves(inner, f"{path}.{position}")
    elif value not in (None, "", []):
        yield path, value


def _escaped(name: str) -> str:
    """So that the key "geo.city" is not read as two, nor the key "1" as a place in a list."""
    if name.isascii() and name.isdecimal():
        return f"%{ord(name[0]):X}{name[1:]}"
    return name.replace("%", "%25").replace(".", "%2E")


def nest(values: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """The parameters that have these leaves."""
    root: dict[str, Any] = {}
    for path, value in values.items():
        *parents, name = path.split(".")
        node = root
        for parent in parents:
            if not isinstance(node.get(parent), dict):
                node[parent] = {}
            node = node[parent]
        node[name] = value
    return {unquote(name): _with_lists(value) for name, value in root.items()}


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if all(name.isascii() and name.isdecimal() for name in node):
        return [_with_lists(node[name]) for name in sorted(node, key=int)]
    return {unquote(name): _with_lists(value) for name, value in node.items()}


def declared(specs: Specs, action: str, path: str) -> Parameter | None:
    spec = specs.get(action)
    return spec.parameters.get(unquote(path)) if spec else None


def kind_of(specs: Specs, action: str, path: str, value: JsonValue) -> Kind:
    """As declared. Inside a nested parameter, or with no declaration, the value itself tells."""
    if (parameter := declared(specs, action, path)) and parameter.kind is not Kind.NESTED:
        return parameter.kind
    match value:
        case bool():
            return Kind.FLAG
        case int() | float():
            return Kind.NUMBER
        case list():
            return Kind.TEXTS
    return Kind.TEXT


def fault(calls: Sequence[Call], specs: Specs) -> str | None:
    """Why the calls fit no installed action, if they don't. Times are judged when they are used."""
    for call in calls:
        if (spec := specs.get(call.action)) is None:
            return f"There is no action {call.action}."
        timeless = {
            name: value
            for name, value in call.parameters.items()
            if not isinstance(value, str)
            or kind_of(specs, call.action, _escaped(name), value) is not Kind.WHEN
        }
        try:
            spec.resolve(Call(action=call.action, parameters=timeless), Reading(datetime.now(UTC)))
        except InvalidCall as error:
            return str(error)
    return None


def is_bare_number(text: str) -> bool:
    """Without a "to" or "by", which belong to the phrasing: they tell a level from a change."""
    return is_number(text) and not any(token.text in _PREPOSITIONS for token in words(text))


def number_in(text: str) -> int | float | None:
    with suppress(ValueError):
        if is_number(text):
            return parse_number(text)
    return None


def meaning(calls: Sequence[Call]) -> str:
    """Equal for calls that differ only in how a value is written: `10` and "ten", "Milk" and "milk"."""
    return "\n".join(
        f"{call.action}({sorted((path, _gist(value)) for path, value in leaves(call.parameters))})"
        for call in calls
    )


def _gist(value: JsonValue) -> str:
    if isinstance(value, list):
        return "|".join(map(_gist, value))
    return _gist_of_text(value) if isinstance(value, str) else str(value)


@lru_cache(maxsize=4096)
def _gist_of_text(value: str) -> str:
    said = [token.text for token in words(value)]
    if len(said) <= LONGEST_NUMBER and (number := number_in(value)) is not None:
        return str(number)
    while len(said) > 1 and said[0] in _LEADING:
        del said[0]
    return " ".join(said) or value
