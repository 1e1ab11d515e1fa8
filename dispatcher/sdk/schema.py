"""What is derived from an action's declaration: its parameters, and how words become their values."""

import inspect
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import JsonValue, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from dispatcher.sdk.actions import Action, Ask, Call, Hidden, Known, Prose
from dispatcher.sdk.text import regroup, split_items
from dispatcher.sdk.times import Duration, Leaning, When, looks_back, parse_duration, parse_number, parse_when

Names = Mapping[str, Container[str]]
"""The user's known names by kind ("list", "artist"), each in `fold`ed form."""

M = TypeVar("M")


class Kind(StrEnum):
    TEXT = "text"
    TEXTS = "texts"
    NUMBER = "number"
    FLAG = "flag"
    CHOICE = "choice"
    WHEN = "when"
    DURATION = "duration"
    NESTED = "nested"


_KINDS: dict[object, Kind] = {
    str: Kind.TEXT,
    list[str]: Kind.TEXTS,
    int: Kind.NUMBER,
    float: Kind.NUMBER,
    bool: Kind.FLAG,
    When: Kind.WHEN,
    Duration: Kind.DURATION,
}


class InvalidCall(ValueError):
    """A call that does not fit its action. The message is one that a model or a person can repair from."""

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter


@dataclass(frozen=True)
class Reading:
    """All that gives words their value."""

    now: datetime
    request: str = ""
    names: Names = field(default_factory=dict)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    description: str = ""
    required: bool = False
    choices: tuple[str, ...] = ()
    known: str | None = None
    hidden: bool = False
    prose: bool = False
    question: str = ""
    leaning: Leaning = Leaning.FUTURE
    annotation: Any = field(default=Any, compare=False, repr=False)

    @classmethod
    def of(cls, name: str, info: FieldInfo) -> "Parameter":
        def marker(kind: type[M]) -> M | None:
            return next((item for item in info.metadata if isinstance(item, kind)), None)

        plain: Any = info.annotation
        if get_origin(plain) in (Union, UnionType) and len(given := set(get_args(plain)) - {NoneType}) == 1:
            plain = given.pop()
        choices = get_args(plain) if get_origin(plain) is Literal else ()
        ask, known = marker(Ask), marker(Known)
        return cls(
            name=name,
            kind=Kind.CHOICE if choices else _KINDS.get(plain, Kind.NESTED),
            description=info.description or "",
            required=info.is_required(),
            choices=choices,
            known=known.kind if known else None,
            hidden=marker(Hidden) is not None,
            prose=marker(Prose) is not None,
            question=ask.question if ask else "When?" if name == "when" else f"What is the {name}?",
            leaning=marker(Leaning) or Leaning.FUTURE,
            annotation=Annotated[(plain, *info.metadata)] if info.metadata else plain,
        )

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.annotation)

    def resolve(self, words: JsonValue, reading: Reading) -> Any:
        try:
            return self.adapter.validate_python(self._value(words, reading))
        except ValidationError as error:
            raise InvalidCall(f"{self.name}: {error.errors()[0]['msg']}.", self.name) from error
        except ValueError as error:
            raise InvalidCall(str(error), self.name) from error

    def _value(self, words: JsonValue, reading: Reading) -> object:
        match self.kind, words:
            case Kind.WHEN, str():
                leaning = self.leaning
                if leaning is Leaning.ASKED and looks_back(reading.request):
                    leaning = Leaning.PAST
                return parse_when(words, reading.now, leaning)
            case Kind.DURATION, str():
                return parse_duration(words)
            case Kind.WHEN | Kind.DURATION, _:
                raise ValueError(f"{self.name}: give the request's own words, as text.")
            case Kind.NUMBER, str():
                return parse_number(words)
            case Kind.CHOICE, str():
                return next((c for c in self.choices if c.casefold() == words.strip().casefold()), words)
            case Kind.TEXTS, str():
                return self._value(list(split_items(words)), reading)
            case Kind.TEXTS, list() if texts := [item for item in words if isinstance(item, str)]:
                return regroup(texts, reading.names.get(self.known or "", ())) if texts == words else words
        return words


@dataclass(frozen=True)
class ActionSpec:
    """An action as prompts, the cache, cards and editors see it."""

    name: str
    description: str = ""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    fallback: bool = False
    """Takes the requests that no other action fits."""

    @classmethod
    def of(cls, name: str, model: type[Action], fallback: bool = False) -> "ActionSpec":
        parameters = {key: Parameter.of(key, info) for key, info in model.model_fields.items()}
        return cls(name, inspect.cleandoc(model.__doc__ or ""), parameters, fallback)

    @property
    def visible(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters.values() if not parameter.hidden]

    def resolve(self, call: Call, reading: Reading) -> dict[str, Any]:
        """The values of the parameters that the call gives. Raises `InvalidCall`."""
        if unknown := [name for name in call.parameters if name not in self.parameters]:
            known = ", ".join(parameter.name for parameter in self.visible) or "none"
            raise InvalidCall(f"{self.name} has no parameter “{unknown[0]}”. Its parameters: {known}.")
        return {
            name: self.parameters[name].resolve(words, reading)
            for name, words in call.parameters.items()
            if words not in (None, "", [])
        }
