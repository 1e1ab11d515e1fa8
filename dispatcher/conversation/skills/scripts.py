"""Has a capable model write a script, and takes a script to its next step."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from dispatcher.conversation.assistant import Assistant
from dispatcher.conversation.prompts import render
from dispatcher.conversation.skills import sandbox
from dispatcher.conversation.skills.stubs import function_name, is_name, stubs
from dispatcher.conversation.skills.values import MAX_CHARACTERS, Handles
from dispatcher.models.service import REPAIRS, Models
from dispatcher.sdk import Action, Call, Problem, Result, Untrusted
from dispatcher.sdk.schema import ActionSpec
from dispatcher.translation.notation import compact
from dispatcher.turns import Script, Step

MAX_CALLS = 30
MAX_INPUTS = 8
MAX_SHOWN_ACTIONS = 100

_SCHEMA = {
    "type": "object",
    "properties": {
        "inputs": {"type": "object", "additionalProperties": {"type": "string"}},
        "code": {"type": "string"},
    },
    "required": ["inputs", "code"],
}


def _read(blank: Script, answer: Any) -> Script:
    code, inputs = (answer.get("code"), answer.get("inputs") or {}) if isinstance(answer, dict) else ("", {})
    if not (isinstance(code, str) and code.strip() and isinstance(inputs, dict)) or len(inputs) > MAX_INPUTS:
        raise ValueError(
            f'The JSON must be {{"inputs":{{...}},"code":"..."}}, with up to {MAX_INPUTS} inputs.'
        )
    for name, words in inputs.items():
        # A skill's parameters are fields of an action.
        if not re.fullmatch("(?!model_)[a-z][a-z_0-9]*", name) or not is_name(name) or hasattr(Action, name):
            raise ValueError(f"Give the input “{name[:40]}” another name, in lower case.")
        if not (isinstance(words, str) and words.strip() and words.casefold() in blank.task.casefold()):
            raise ValueError(f"The input “{name}” must be words copied from the task.")
    return blank.model_copy(update={"code": code.strip(), "inputs": inputs})


async def fault(script: Script, specs: Sequence[ActionSpec]) -> str:
    return await asyncio.to_thread(sandbox.fault, script, stubs(specs, script.inputs))


async def write(models: Models, blank: Script, specs: Sequence[ActionSpec]) -> Script:
    """The planner reads the task, the stubs and the checker's complaints. It never hears of the run."""
    messages = [
        {"role": "system", "content": render("plan-script", stubs=stubs(specs[:MAX_SHOWN_ACTIONS]))},
        {"role": "user", "content": blank.task},
    ]
    for _ in range(1 + REPAIRS):
        script = await models.structured(messages, _SCHEMA, partial(_read, blank), max_tokens=1200)
        if not (complaint := await fault(script, specs)):
            return script
        messages[2:] = [
            {"role": "assistant", "content": compact({"inputs": script.inputs, "code": script.code})},
            {"role": "user", "content": f"{complaint}\nReply again with only the corrected JSON."},
        ]
    raise Problem(f"The model wrote no sound script in {1 + REPAIRS} tries. {complaint}")


async def next_step(
    script: Script, done: Sequence[Step], specs: Sequence[ActionSpec], assistant: Assistant
) -> Step | Result:
    """The next action to take, or what the script says at its end."""
    actions = {function_name(spec.name): spec for spec in specs}
    handles, steps = Handles(), iter(done)
    results = [
        handles.hide(script.digests[at]) if at in script.digests else _returned(next(steps), handles)
        for at in range(len(done) + len(script.digests))
    ]
    while isinstance(wanted := await asyncio.to_thread(sandbox.replay, script, results), sandbox.Wanted):
        if len(results) == MAX_CALLS:
            raise Problem(f"I stopped the script at the limit of {MAX_CALLS} calls.")
        if len(repr(wanted)) > MAX_CHARACTERS:
            raise Problem(f"I stopped the script: it passed over {MAX_CHARACTERS:,} characters in one call.")
        if wanted.function != "digest":
            return _step(wanted, actions.get(wanted.function), handles)
        given = dict(zip(("instruction", "text"), wanted.args, strict=False)) | wanted.kwargs
        instruction, text = (handles.reveal(str(given.get(name, ""))) for name in ("instruction", "text"))
        reply = script.digests[len(results)] = (await assistant.digest(instruction, Untrusted(text))).reveal()
        results.append(handles.hide(reply))
    return Result(text=handles.reveal(wanted).strip())


def _returned(step: Step, handles: Handles) -> dict[str, Any]:
    assert step.result
    # A brief may repeat what its action was given.
    return handles.result(step.result, "" if step.outside_text else step.result.brief)


def _step(wanted: sandbox.Wanted, spec: ActionSpec | None, handles: Handles) -> Step:
    if spec is None:
        raise Problem(f"I stopped the script: {wanted.function} is not an action that is allowed here.")
    if wanted.args or not wanted.kwargs.keys() <= {parameter.name for parameter in spec.visible}:
        raise Problem(f"I stopped the script: it gave {spec.name} a parameter that it does not have.")
    handles.revealed.clear()
    call = Call(action=spec.name, parameters={k: handles.words(v) for k, v in wanted.kwargs.items()})
    return Step(call=call, outside_text=list(dict.fromkeys(handles.revealed)))
