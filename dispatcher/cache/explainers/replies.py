"""The shape of the model's reply at each stage.

Each schema lists the words that may be quoted: left free, a small model quotes what the request never said.
"""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from dispatcher.cache.tokens import words

Schema = dict[str, Any]

_LONGEST_QUOTE = 4


class _Reply(BaseModel):
    model_config = ConfigDict(defer_build=True, json_schema_extra={"additionalProperties": False})


class Sources(_Reply):
    sources: dict[str, str]


class Phrase(_Reply):
    text: str
    synonyms: list[str] = Field(max_length=8)
    optional: bool


class Phrases(_Reply):
    phrases: list[Phrase] = Field(max_length=12)


class OtherValue(_Reply):
    name: str
    words: str
    value: str | int | float | bool


class Alternatives(_Reply):
    alternatives: list[OtherValue] = Field(max_length=12)


def sources_schema(request: str, names: Iterable[str]) -> Schema:
    quote = {"type": "string", "enum": [*_quotes([request]), ""]}
    properties = dict.fromkeys(names, quote)
    sources = {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
    return Sources.model_json_schema() | {"properties": {"sources": sources}}


def phrases_schema(stretches: Iterable[str]) -> Schema:
    schema = Phrases.model_json_schema()
    schema["$defs"]["Phrase"]["properties"]["text"]["enum"] = _quotes(stretches)
    return schema


def alternatives_schema(names: Iterable[str]) -> Schema:
    schema = Alternatives.model_json_schema()
    schema["$defs"]["OtherValue"]["properties"]["name"]["enum"] = list(names)
    return schema


def _quotes(stretches: Iterable[str]) -> list[str]:
    runs = (
        text[first.start : last.end]
        for text, tokens in ((text, words(text)) for text in stretches)
        for position, first in enumerate(tokens)
        for last in tokens[position : position + _LONGEST_QUOTE]
    )
    return list(dict.fromkeys(runs))
