"""Actions made at run time from a JSON Schema that someone else wrote."""

import json
import keyword
import re
from collections.abc import Container, Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import AfterValidator, Field, JsonValue, WithJsonSchema, create_model

from dispatcher.sdk.actions import Action, Ask
from dispatcher.sdk.results import Problem
from dispatcher.sdk.text import one_line

Schema = dict[str, Any]

MAX_PARAMETERS = 64
MAX_DEPTH = 8
"""Below this, any value is let through."""
MAX_PARTS = 1000
MAX_CHARACTERS = 40_000
"""Both are of the schema with its references written out."""
MAX_DESCRIPTION = 1000
MAX_NAME = 64

_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": Any,
    "object": Any,
    "null": Any,
}
_LIMITS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)
_NOTES = {"description", "default", "format"}
# There is no source to read docstrings from, and a parameter may well be called "model_dump_path".
_CONFIG = {"use_attribute_docstrings": False, "protected_namespaces": ()}


def action_from_schema(name: str, description: str, json_schema: Mapping[str, Any]) -> type[Action]:
    """An action whose parameters are an object schema's properties. `arguments_of` gives them back.

    Names are made identifiers. Raises `Problem` for a schema that is too large, or is not an object's.
    """
    schema = _Reader(json_schema).read(json_schema)
    if not isinstance(json_schema, Mapping) or schema.get("type", "object") != "object":
        raise Problem("Its schema does not describe an object.")
    required = schema.get("required", [])
    properties: Schema = schema.get("properties", {})
    properties |= {key: {} for key in required if key not in properties}
    if len(properties) > MAX_PARAMETERS:
        raise Problem(f"It has more than {MAX_PARAMETERS} parameters.")
    if len(json.dumps(schema)) > MAX_CHARACTERS:
        raise Problem("Its schema is too large.")
    fields: dict[str, Any] = {}
    for key, part in properties.items():
        fields[_field_name(key, fields)] = _field(key, part, key in required)
    return create_model(
        _identifier(name), __base__=Action, __doc__=_note(description), __cls_kwargs__=_CONFIG, **fields
    )


def arguments_of(action: Action) -> dict[str, JsonValue]:
    """The values under the schema's own names. An optional one that was not given is left out."""
    arguments = {}
    for name, info in type(action).model_fields.items():
        if (value := getattr(action, name)) is not None:
            key = name if info.serialization_alias is None else info.serialization_alias
            arguments[key] = int(value) if isinstance(value, float) and value.is_integer() else value
    return arguments


def _identifier(name: str) -> str:
    plain = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:MAX_NAME]
    return plain if plain[:1].isalpha() else f"x{plain}"


def _field_name(key: str, taken: Container[str]) -> str:
    name = _identifier(key)
    while name in taken or name == "Config" or keyword.iskeyword(name) or hasattr(Action, name):
        name += "_"
    return name


def _note(text: str) -> str:
    """Without the characters that a model reads and a person can't see."""
    return "".join(filter(str.isprintable, one_line(text)[:MAX_DESCRIPTION]))


def _field(key: str, schema: Schema, required: bool) -> tuple[Any, Any]:
    rules = {word: value for word, value in _not_null(schema).items() if word not in _NOTES}
    kind = _python_type(rules)
    marks: list[object] = [Ask(f"What is the {_identifier(key).replace('_', ' ')}?")]
    if kind is Any:
        marks += [WithJsonSchema(rules), AfterValidator(partial(_from_words, rules))]
    elif rules.keys() - {"type", "enum" if rules.get("type") == "string" else "type"}:
        marks.append(AfterValidator(partial(_checked, rules)))
    # An optional parameter's default is for the other side to fill in. A required one's has to be sent.
    default = schema.get("default", ...) if required else None
    described = _not_null(schema).get("description")
    return Annotated[(kind, *marks)], Field(default, description=described, serialization_alias=key)


def _not_null(schema: Schema) -> Schema:
    """Leaving a parameter out is how Rote says null."""
    if isinstance(types := schema.get("type"), list) and len(given := set(types) - {"null"}) == 1:
        return schema | {"type": given.pop()}
    options = [option for option in schema.get("anyOf", []) if option.get("type") != "null"]
    if len(options) == 1:
        return _not_null(options[0] | {word: value for word, value in schema.items() if word != "anyOf"})
    return schema


def _python_type(rules: Schema) -> Any:
    choices = tuple(choice for choice in rules.get("enum", ()) if choice is not None)
    if choices and all(isinstance(choice, str) for choice in choices):
        return Literal[choices]
    items = rules.get("items", {})
    if rules.get("type") == "array" and items.get("type") == "string" and "enum" not in items:
        return list[str]
    return _TYPES[rules["type"]] if isinstance(rules.get("type"), str) else Any


def _checked(rules: Schema, value: Any) -> Any:
    from jsonschema import Draft202012Validator  # Slow to import, and most parameters need only their type.

    if error := next(Draft202012Validator(rules).iter_errors(value), None):
        raise ValueError(error.message[:200])
    return value


def _from_words(rules: Schema, value: Any) -> Any:
    """An answer to a question is text, which may spell JSON, or a list without its brackets."""
    readings = [value]
    if isinstance(value, str):
        for text in (value, f"[{value}]"):
            with suppress(ValueError, RecursionError):
                readings.append(json.loads(text))
        readings.append([item.strip() for item in value.split(",")])
    for reading in readings:
        with suppress(ValueError):
            return _checked(rules, reading)
    return _checked(rules, value)


class _Reader:
    """Copies the well-formed keywords that are safe to check, with local references written out.

    It only ever loosens a schema. Patterns are dropped, since a stranger's can take for ever to match,
    and nothing is fetched.
    """

    def __init__(self, root: object) -> None:
        self._root, self._parts = root, 0

    def read(self, given: object, depth: int = 0, within: tuple[str, ...] = ()) -> Schema:
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise Problem("Its schema is too large.")
        if not isinstance(given, Mapping) or depth > MAX_DEPTH:
            return {}
        inner = partial(self.read, depth=depth + 1, within=within)
        schema = _plain_keywords(given)
        if isinstance(properties := given.get("properties"), Mapping):
            schema["properties"] = {key: inner(part) for key, part in properties.items()}
        if isinstance(given.get("items"), Mapping) and "prefixItems" not in given:
            schema["items"] = inner(given["items"])
        if (more := given.get("additionalProperties", True)) is not True and "patternProperties" not in given:
            schema["additionalProperties"] = more is not False and inner(more)
        if options := _list(given.get("anyOf")) or _list(given.get("oneOf")):
            schema["anyOf"] = [inner(option) for option in options]
        bases = [inner(part) for part in _list(given.get("allOf"))]
        if isinstance(reference := given.get("$ref"), str) and reference not in within:
            deeper = depth + (len(within) > MAX_DEPTH)  # A chain of bare references must end too.
            bases.append(self.read(self._target(reference), deeper, (*within, reference)))
        for base in bases:
            both = {"properties": base.get("properties", {}) | schema.get("properties", {})}
            both["required"] = [*dict.fromkeys(base.get("required", []) + schema.get("required", []))]
            schema = base | schema | {word: value for word, value in both.items() if value}
        return schema

    def _target(self, reference: str) -> object:
        address, _, pointer = reference.partition("#")
        found = None if address or pointer[:1] not in ("", "/") else self._root
        for step in unquote(pointer).split("/")[1:]:
            if isinstance(found, list):
                found = {str(at): item for at, item in enumerate(found)}
            key = step.replace("~1", "/").replace("~0", "~")
            found = found.get(key) if isinstance(found, Mapping) else None
        return found


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _plain_keywords(given: Mapping[str, Any]) -> Schema:
    """The keywords that hold no schema."""
    schema: Schema = {word: given[word] for word in _LIMITS if type(given.get(word)) in (int, float)}
    types = _list(given.get("type")) or [given.get("type")]
    if all(isinstance(name, str) and name in _TYPES for name in types):
        schema["type"] = types if len(types) > 1 else types[0]
    if choices := [given["const"]] if "const" in given else _list(given.get("enum")):
        schema["enum"] = choices
    if required := [key for key in _list(given.get("required")) if isinstance(key, str)]:
        schema["required"] = required
    if given.get("default") is not None:
        schema["default"] = given["default"]
    schema |= {word: _note(given[word]) for word in ("description", "format") if type(given.get(word)) is str}
    # Pydantic would take a "$ref" within a value for a reference, and fail to find it.
    return {word: value for word, value in schema.items() if '"$ref":' not in json.dumps(value)}
