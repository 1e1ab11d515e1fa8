"""Asking a language model to explain an example, in one question (v4) or in stages (v5)."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from dispatcher.cache.example import Example
from dispatcher.cache.explainers import replies
from dispatcher.cache.explainers.checks import ACTION, Checks, Standing
from dispatcher.cache.explainers.replies import Alternatives, Phrases, Sources
from dispatcher.cache.explanation import Explanation
from dispatcher.cache.values import Specs
from dispatcher.conversation.prompts import render
from dispatcher.models.errors import ModelError
from dispatcher.models.service import Models

R = TypeVar("R", bound=BaseModel)
T = TypeVar("T")
Messages = Sequence[dict[str, str]]

ALIGN = "align"
EXPLAINERS = {
    ALIGN: "Finds each value among the request's words. Needs no model.",
    "v4": "Also asks the model once for sub-phrases and their synonyms.",
    "v5": "Asks in stages: each value's words, sub-phrases with synonyms and optional parts, other values.",
}
_CORRECTIONS = 2


class Explainer:
    def __init__(self, models: Models, specs: Specs, others: Callable[[], Awaitable[Standing]]) -> None:
        self._models, self._specs, self._others = models, specs, others

    async def explain(self, name: str, example: Example) -> Explanation:
        """Raises `ModelError` if the model gives nothing that passes the checks."""
        if name not in ("v4", "v5"):
            return Explanation(explainer=ALIGN)
        checks = Checks(name, example, self._specs, await self._others())
        if checks.construction is None:
            return Explanation(explainer=ALIGN)
        if name == "v5":
            schema = replies.sources_schema(example.request, [ACTION, *checks.values])
            await self._ask(_question("explain_sources", checks), schema, Sources, checks.sources)
        await self._ask_for_phrases(checks)
        if name == "v5" and checks.values:
            schema = replies.alternatives_schema(checks.values)
            with suppress(ModelError):  # The stages that passed are of use without this one.
                question = _question("explain_alternatives", checks)
                await self._ask(question, schema, Alternatives, checks.alternatives)
        return checks.explanation

    async def correct(self, example: Example, remark: str) -> Explanation:
        """Send the user's remark on an example's explanation, and take the revised one."""
        last = example.explanation or Explanation(explainer=ALIGN)
        checks = Checks(
            "v4" if last.explainer == ALIGN else last.explainer, example, self._specs, await self._others()
        )
        checks.explanation = checks.explanation.model_copy(update={"alternatives": last.alternatives})
        return await self._ask_for_phrases(
            checks, _follow_up(last.model_dump_json(include={"phrases"}), remark)
        )

    async def _ask_for_phrases(self, checks: Checks, follow_up: Messages = ()) -> Explanation:
        messages = [*_question("explain_phrases", checks), *follow_up]
        return await self._ask(messages, replies.phrases_schema(checks.stretches), Phrases, checks.phrases)

    async def _ask(
        self, messages: Messages, schema: replies.Schema, shape: type[R], check: Callable[[R], T]
    ) -> T:
        """The checks read every example, so they run in a thread, and not as the model's own validator."""

        def read(reply: Any) -> R:
            try:
                return shape.model_validate(reply)
            except ValidationError as error:
                first = error.errors()[0]
                raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from error

        asked, complaint = list(messages), ""
        for _ in range(1 + _CORRECTIONS):
            reply = await self._models.structured(asked, schema, read)
            try:
                return await asyncio.to_thread(check, reply)
            except ValueError as error:
                complaint = str(error)
            asked = [*messages, *_follow_up(reply.model_dump_json(), complaint)]
        raise ModelError(f"The model's explanation failed its checks {1 + _CORRECTIONS} times. {complaint}")


def _follow_up(answer: str, remark: str) -> Messages:
    correction = render("explain_correction", remark=remark)
    return [{"role": "assistant", "content": answer}, {"role": "user", "content": correction}]


def _question(prompt: str, checks: Checks) -> list[dict[str, str]]:
    facts = {
        "request": checks.example.request,
        "action": ", ".join(call.action for call in checks.example.calls),
        "values": {name: value for name, (_, _, value) in checks.values.items()},
    }
    return [
        {"role": "system", "content": render(prompt)},
        {"role": "user", "content": json.dumps(facts, ensure_ascii=False)},
    ]
