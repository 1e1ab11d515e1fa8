"""How an agent declares an action, and the translation that names one."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, JsonValue


class Action(BaseModel):
    """Base of every action. The class name gives its name, the docstring its description.

    A field with no default is one that the action needs: the user is asked when a request lacks it.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)


class Effect(StrEnum):
    """What running an action does, from the mildest up. It decides whether the user is asked first."""

    TALKS = "talks"
    READS = "reads"
    PASSING = "passing"
    UNDOABLE = "undoable"
    DELETES = "deletes"
    FINAL = "final"


@dataclass(frozen=True)
class Ask:
    """The question to put when this parameter is missing."""

    question: str


@dataclass(frozen=True)
class Known:
    """The value is usually one of the names of this kind; see `Agent.names`."""

    kind: str


@dataclass(frozen=True)
class Hidden:
    """Filled only by a button or an answer: never shown to a model, and never learned.

    A hidden list gathers one answer for each time that it is asked for.
    """


@dataclass(frozen=True)
class Prose:
    """Any words can be the value, as in a message, so no answer to its question is a new request."""


class Call(BaseModel):
    """One translated action, in the user's words: `when` is "next friday", not a date."""

    model_config = ConfigDict(frozen=True)

    action: str
    parameters: dict[str, JsonValue] = {}

    @property
    def agent(self) -> str:
        return self.action.rpartition(".")[0]

    def with_values(self, **values: JsonValue) -> "Call":
        return Call(action=self.action, parameters=self.parameters | values)
