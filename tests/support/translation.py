"""A tiny agent for translation tests."""

from typing import Annotated, Literal

from dispatcher.cache.example import Example
from dispatcher.sdk import Action, Call, Duration, Hidden, When
from dispatcher.sdk.schema import ActionSpec, Reading
from dispatcher.translation.notation import compact
from tests.support.harness import Clock


class Note(Action):
    """Write some things down."""

    items: list[str] | None = None
    title: str | None = None
    when: When | None = None
    handle: Annotated[str | None, Hidden()] = None


class Timer(Action):
    """Start a timer."""

    duration: Duration


class Dim(Action):
    """Change the lamp's brightness."""

    direction: Literal["up", "down"]
    amount: int | None = None
    all: bool = False


SPECS = {
    "desk.note": ActionSpec.of("desk.note", Note),
    "desk.timer": ActionSpec.of("desk.timer", Timer),
    "desk.dim": ActionSpec.of("desk.dim", Dim),
    "chat.reply": ActionSpec.of("chat.reply", Action, fallback=True),
}


def desk(action, **words):
    return Call(action=f"desk.{action}", parameters=words)


EXAMPLES = {
    "note": [
        Example("write down bread", (desk("note", items=["bread"]),)),
        Example("write down green apples", (desk("note", items=["green apples"]),)),
    ],
    "timer": [
        Example("count down five minutes", (desk("timer", duration="five minutes"),)),
        Example("a timer for an hour", (desk("timer", duration="an hour"),)),
    ],
    "dim": [Example("lamp down by 20", (desk("dim", direction="down", amount=20),))],
}


def shortlist(**probabilities):
    return [(f"desk.{name}", probabilities.get(name, 0), EXAMPLES[name]) for name in probabilities | EXAMPLES]


def reading(request):
    return Reading(Clock().now, request)


def prompt_text(body):
    """All that a server may count as the prompt of this request."""
    schema = compact(body["response_format"]["json_schema"]["schema"])
    return "\n".join([schema, *(f"{message['role']}\n{message['content']}" for message in body["messages"])])
