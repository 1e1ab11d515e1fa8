"""A turn is one input and all that came of it: a transcript entry, and what front ends draw."""

import json
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from dispatcher.sdk.actions import Call, Effect
from dispatcher.sdk.results import Card, Choice, Frozen, Result

Source = Literal["command", "flow", "trigger", "cache", "model"]
Surface = Literal["window", "popup", "terminal"]


class Status(StrEnum):
    WORKING = "working"
    PROPOSED = "proposed"
    QUESTION = "question"
    RUNNING = "running"
    DONE = "done"
    UNKNOWN = "unknown"
    FAILED = "failed"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    UNDONE = "undone"


class Step(BaseModel):
    """One action of a request."""

    model_config = ConfigDict(defer_build=True)

    call: Call | None = None
    """As translated or edited, which is what is learned. None for an @command."""
    answers: dict[str, JsonValue] = {}
    """Words that questions added."""
    values: dict[str, JsonValue] = {}
    """The resolved parameters."""
    card: Card | None = None
    effect: Effect = Effect.READS
    result: Result | None = None
    undoable: bool = False
    outside_text: list[str] = []
    """What a script or flow put into the call that someone other than the user wrote."""

    @property
    def typed(self) -> str:
        return f"{self.call.action}({json.dumps(self.values, ensure_ascii=False)})" if self.call else ""


class Script(BaseModel):
    """What adds steps to a turn as it goes. With their results, it is enough to go on after a restart."""

    model_config = ConfigDict(defer_build=True)

    task: str
    started: datetime
    code: str = ""
    """Empty when a small model is asked for each step."""
    inputs: dict[str, str] = {}
    saved: bool = False
    """It is a skill, so its code has been accepted before."""
    digests: dict[int, str] = {}
    """What its quarantined prompts have answered, by their place among its calls."""


class Asked(Frozen):
    step: int
    parameter: str
    text: str
    choices: Sequence[Choice] = ()


class Turn(BaseModel):
    model_config = ConfigDict(defer_build=True)

    id: int = 0
    session: int = 0
    at: datetime
    surface: Surface = "window"
    request: str = ""
    """Empty for an announcement."""
    attachment: str = ""
    """A long paste. It is outside text, so only a quarantined model call reads it."""
    status: Status = Status.WORKING
    source: Source | None = None
    ms: float = 0.0
    """The time that translating took."""
    tokens: int = 0
    """Prompt and reply tokens that translating took."""
    confidence: float = 1.0
    construction: str | None = None
    verbatim: bool = False
    frame: int = 0
    """The visit to a mode that it belongs to."""
    quarantined: bool = False
    """Its reply was made from outside text, so it stays out of the history."""
    remark: Result | None = None
    """What a flow says after the steps, or a reply as far as it came."""
    steps: list[Step] = []
    script: Script | None = None
    """Then the first step starts it, and the others are its own."""
    question: Asked | None = None
    notice: Result | None = None
    """An error, an announcement, or why the user is being asked again."""
    needs_model: bool = False
    """Nothing local fits and no model is set up. Offer one, then `retry`."""
    undoable: bool = False
    refused: bool = False
    """Its request is cut or masked, so it can't be tried again."""
    undo_conflict: bool = False
    """Undo would overwrite later changes, and needs `force`."""
    edited: bool = False
    disowned: bool = False
    amends: int | None = None
    """The turn that this one replaces."""
    steers: bool = False
    """It is about another turn, as "undo that" is, so it is never itself "the last action"."""

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(step.call for step in self.steps if step.call)

    @property
    def pending(self) -> list[Step]:
        return [step for step in self.steps if not step.result]

    @property
    def effect(self) -> Effect:
        """For a script that is under way, that of the step in hand."""
        steps = (self.script and self.pending) or self.steps
        return max((step.effect for step in steps), key=list(Effect).index, default=Effect.READS)

    @property
    def text(self) -> str:
        """All that the user would read, as plain text."""
        lines = []
        for step in self.steps:
            if step.result:
                lines.append(step.result.plain())
            elif step.card and self.status is Status.PROPOSED:
                lines += [
                    step.card.text,
                    *(f"  {line}" for line in (*step.card.details, *step.card.warnings)),
                ]
        if self.remark:
            lines.append(self.remark.plain())
        if self.question and self.status is Status.QUESTION:
            lines.append(self.question.text)
            lines += [f"  {n}. {choice.label}" for n, choice in enumerate(self.question.choices, 1)]
        if self.notice:
            lines.append(self.notice.plain())
        return "\n".join(filter(None, lines))
