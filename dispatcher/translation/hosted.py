"""Translation by a server's model: a shortlist and a schema, then validation and repair."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from dispatcher.conversation.prompts import render
from dispatcher.models.client import Messages
from dispatcher.models.replies import Reply
from dispatcher.models.service import Models
from dispatcher.sdk.actions import Call
from dispatcher.translation.notation import as_json, signature
from dispatcher.translation.task import MAX_CALLS, Task, Translation

# Budgets in tokens. With the instructions, the schema and a request, a prompt stays under 1,000.
ACTION_TOKENS = 380
EXAMPLE_TOKENS = 130
HISTORY_TOKENS = 90

# More pieces than a tokenizer finds in ordinary text.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,7}|[!-/:-@\[-`{-~]{1,2}|\S")


def estimate_tokens(text: str) -> int:
    return len(_PIECE.findall(text)) + 1


def _within(budget: int, texts: Iterable[str]) -> int:
    """How many of these texts, from the first, fit in the budget."""
    count = 0
    for text in texts:
        if (budget := budget - estimate_tokens(text)) < 0:
            break
        count += 1
    return count


def schema(actions: Sequence[str]) -> dict[str, Any]:
    call = {
        "type": "object",
        "properties": {
            "action": {"type": "string", "enum": list(actions)},
            "parameters": {"type": "object", "additionalProperties": True},
        },
        "required": ["action", "parameters"],
    }
    return {
        "type": "object",
        "properties": {"actions": {"type": "array", "items": call}},
        "required": ["actions"],
    }


def prompt(task: Task, history: Messages) -> tuple[Messages, list[str]]:
    """The messages to send, and the actions that they show."""
    actions = [name for name, _, _ in task.shortlist if task.offers(name)]
    # An action is named twice: here, and in the schema.
    actions = actions[: max(1, _within(ACTION_TOKENS, (signature(task.specs[a]) + a for a in actions)))]
    examples = [
        f"{example.request} => {as_json([call for call in example.calls if task.offers(call.action)])}"
        for _, _, nearest in task.shortlist
        for example in nearest[:1]
    ]
    wrong = [f"The user marked this answer wrong: {as_json(calls)}" for calls in task.avoid[-2:]]
    notes = [*wrong, *examples]
    system = render(
        "translate",
        actions="\n".join(signature(task.specs[action]) for action in actions),
        examples="\n".join(notes[: _within(EXAMPLE_TOKENS, notes)]),
    )
    recent = history[
        len(history) - _within(HISTORY_TOKENS, (f"role: {m['content']}" for m in reversed(history))) :
    ]
    while recent and recent[0]["role"] != "user":  # Some chat templates refuse any other start.
        recent = recent[1:]
    return [
        {"role": "system", "content": system},
        *recent,
        {"role": "user", "content": task.request},
    ], actions


def read_calls(task: Task, answer: Any) -> tuple[Call, ...]:
    """Raises `ValueError` with what the model should change."""
    if isinstance(answer, dict):
        answer = [answer] if "action" in answer else answer.get("actions")
    if not isinstance(answer, list) or not all(isinstance(entry, dict) for entry in answer):
        raise ValueError('The JSON must be {"actions":[{"action":NAME,"parameters":{...}}]}.')
    if len(answer) > MAX_CALLS:
        raise ValueError(f"Give at most {MAX_CALLS} actions.")
    calls = []
    for entry in answer:
        action, words = str(entry.get("action")), entry.get("parameters") or {}
        if Call(action=action) in task.fallback:
            continue
        if not task.offers(action):
            raise ValueError(f"There is no action “{action[:80]}”. Use a listed one, or none.")
        if not isinstance(words, dict) or entry.keys() - {"action", "parameters"}:
            raise ValueError('Each action has only "action" and "parameters", which is an object.')
        calls.append(task.call(action, words))
    if calls and tuple(calls) in task.avoid:
        raise ValueError("The user marked that answer wrong. Give another, or no actions.")
    return tuple(calls)


async def translate(models: Models, task: Task, history: Messages) -> Translation:
    messages, actions = prompt(task, history)
    replies: list[Reply] = []
    calls = await models.structured(
        messages,
        schema(actions),
        partial(read_calls, task),
        max_tokens=400 + estimate_tokens(task.request),  # The whole request may be an email's body.
        on_reply=replies.append,
    )
    return Translation(calls, sum(reply.tokens for reply in replies))
