"""The shape of the model's reply at each stage. Every field is required, as strict servers demand."""

from pydantic import BaseModel, ConfigDict, Field


class _Reply(BaseModel):
    model_config = ConfigDict(defer_build=True, json_schema_extra={"additionalProperties": False})


class Source(_Reply):
    name: str
    words: str


class Sources(_Reply):
    sources: list[Source] = Field(max_length=20)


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
