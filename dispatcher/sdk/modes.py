"""Prompts, modes and flows. A file in the profile and an agent's Python declare the same things."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from dispatcher.sdk.actions import Call
from dispatcher.sdk.context import Context
from dispatcher.sdk.memory import Value
from dispatcher.sdk.results import Answer, Result

END = "end"

Name = Annotated[str, Field(pattern=r"^[a-zA-Z][a-zA-Z0-9_]*$", max_length=60)]
Function = Callable[[Context], Awaitable[Value | None]]


class Declared(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class ModelSettings(Declared):
    server: str | None = None
    """One of the profile's named servers; None for its default model."""
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int = Field(600, ge=1, le=4000)


class Prompt(ModelSettings):
    """A template that code completes by name, and that other templates call as a function."""

    name: Name
    template: str


class Slot(Declared):
    """A mode's parameter, or something that a step collects."""

    type: Literal["text", "list", "number", "flag", "when", "duration"] = "text"
    description: str = ""
    question: str = ""
    """If given, the value is needed, and this asks for it."""
    at_least: int = Field(0, ge=0)
    """How many items a step's list needs, as a small model cannot count."""


class Scene(ModelSettings):
    """What modes and steps share: whom the user talks to, and what can be done there."""

    prompt: str = ""
    """The template of the system prompt."""
    actions: Sequence[str] = ()
    """The only actions allowed, as names or patterns such as `calendar.*`."""
    say: str = ""
    """The template of the first thing that the assistant says."""


class Mode(Scene):
    name: Name
    description: str
    parameters: Mapping[Name, Slot] = {}
    defaults: Mapping[str, Mapping[str, str]] = {}
    """By action: templates for the parameters that a request leaves out, or calls "it"."""
    examples: Sequence[str] = ()
    """Phrases that enter it, marked up as an agent's are."""
    emoji: str = "🧭"
    colour: str = Field("", pattern=r"^(#[0-9a-fA-F]{6})?$")
    markdown: bool = True
    reply: Callable[[Context], Awaitable[Answer]] | None = None
    """Answers in place of plain chat."""
    render: Callable[[Result], Result] | None = None
    """Restyles each result shown in the mode."""


class Step(Scene):
    """A mode with a completion condition: any answer, one of `answers`, or the model's verdict on `until`."""

    first: Literal["assistant", "user"] = "assistant"
    answers: Mapping[str, str] = {}
    """Particular answers, as alternatives such as "no|no thanks", each with its next step."""
    until: str = ""
    data: Mapping[Name, Slot] = {}
    """What the model reports with its verdict. With no `until`, the one slot that the answer fills."""
    flow: str = ""
    """Another flow to run as this step."""
    next: Sequence[str] = ()
    do: Sequence[Call] = ()
    """Proposed when the step ends other than by one of `answers`. Their words are templates."""
    parting: str = ""
    on_enter: str = ""
    on_exit: str = ""
    """Names of functions. What `on_exit` returns, if anything, picks one of `next`."""

    @property
    def exits(self) -> list[str]:
        return [*self.answers.values(), *self.next]


class Flow(Mode):
    steps: Mapping[Name, Step] = Field(min_length=1)
    """It starts at the first."""

    @model_validator(mode="after")
    def _check_graph(self) -> Self:
        for name, step in self.steps.items():
            if fault := self._fault(name, step):
                raise ValueError(f"steps.{name}: {fault}")
        reached = self._reached([next(iter(self.steps))])
        for name in self.steps:
            if name not in reached:
                raise ValueError(f"steps.{name}: no step leads here")
            if END not in self._reached([name]):
                raise ValueError(f"steps.{name}: no path leads from here to “{END}”")
        return self

    def _fault(self, name: str, step: Step) -> str | None:
        unknown = [target for target in step.exits if target not in (*self.steps, END)]
        faults = {
            f"there is no step “{unknown and unknown[0]}”": unknown,
            f"“{END}” is reserved for the end of the flow": name == END,
            "it needs “next”": not step.next and (step.until or step.flow or not step.answers),
            "“until” or “on_exit” must choose among its next steps": len(step.next) > 1
            and not (step.until or step.on_exit),
            "one answer fills one slot, so it needs “until”": len(step.data) > 1 and not step.until,
        }
        return next((fault for fault, found in faults.items() if found), None)

    def _reached(self, start: Iterable[str]) -> set[str]:
        seen, waiting = set[str](), list(start)
        while waiting:
            if (name := waiting.pop()) not in seen:
                seen.add(name)
                waiting += self.steps[name].exits if name != END else []
        return seen
