"""The separate model call that says whether a flow's step is complete, and what it collected."""

from dataclasses import dataclass
from typing import Any

from dispatcher.conversation.assistant import Assistant
from dispatcher.conversation.prompts import render
from dispatcher.conversation.slots import as_words
from dispatcher.sdk import Call, Problem, Untrusted, fold, split_items
from dispatcher.sdk.modes import Step
from dispatcher.sdk.schema import ActionSpec, Reading

_JSON_TYPES: dict[str, dict[str, Any]] = {
    "list": {"type": "array", "items": {"type": "string"}, "maxItems": 20},
    "number": {"type": ["number", "null"]},
    "flag": {"type": ["boolean", "null"]},
}


@dataclass(frozen=True)
class Verdict:
    completed: bool
    comment: str
    data: dict[str, str]
    next: str
    question: str
    """For the first slot that is still not met, if any."""


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


async def ask(assistant: Assistant, step: Step, spec: ActionSpec, text: str, reading: Reading) -> Verdict:
    goal = await assistant.render(step.until)
    if isinstance(goal, Untrusted):
        raise Problem("A step's “until” can't hold outside text, as its verdict leads to actions.")
    frame = assistant.frame
    heard = [*(said for said, _ in frame.history if said), text]
    own_words = set(fold(" ".join([*heard, *frame.values.values()])).split())
    # The data comes first, so that a small model has counted it before it gives its verdict.
    fields = {
        "data": _object(
            {name: _JSON_TYPES.get(slot.type, {"type": "string"}) for name, slot in step.data.items()}
        ),
        "comment": {"type": "string", "maxLength": 160},
        "status": {"enum": ["in_progress", "completed"]},
    }
    fields |= {"next": {"enum": list(step.next)}} if len(step.next) > 1 else {}

    def was_said(value: object) -> bool:
        return not isinstance(value, str) or bool(own_words & set(fold(value).split()))

    def read(answer: Any) -> Verdict:
        match answer:
            case {"status": "in_progress" | "completed" as status} if isinstance(
                given := answer.get("data") or {}, dict
            ):
                # A small model fills what it was not told with inventions.
                data = {
                    name: list(filter(was_said, v)) if isinstance(v, list) else v
                    for name, v in given.items()
                    if was_said(v)
                }
                values = spec.resolve(Call(action=spec.name, parameters=data), reading)
            case _:
                raise ValueError('Give "data" as an object, and "status" as "in_progress" or "completed".')
        if (target := answer.get("next", step.next[0])) not in step.next:
            raise ValueError(f'"next" must be one of {list(step.next)}.')
        words = {name: as_words(value) for name, value in values.items()}
        known = frame.values | words
        missing = [
            slot.question
            for name, slot in step.data.items()
            if (slot.question and name not in known) or len(split_items(known.get(name, ""))) < slot.at_least
        ]
        return Verdict(
            status == "completed" and not missing,
            " ".join([str(answer.get("comment", "")), *missing]),
            words,
            target,
            next(filter(None, missing), ""),
        )

    prompt = render(
        "step-verdict",
        goal=goal,
        data="\n".join(f"- {name} ({slot.type}): {slot.description}" for name, slot in step.data.items())
        or "(none)",
        next=f'"next" is the step to go to: {", ".join(step.next)}.' if "next" in fields else "",
    )
    dialogue = "\n".join(
        f"{m['role']}: {m['content']}" for m in [*frame.messages, {"role": "user", "content": text}]
    )
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": dialogue}]
    return await assistant.models().structured(messages, _object(fields), read, max_tokens=300)
