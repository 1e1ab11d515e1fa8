"""Asking a language model to explain an example, in one question (v4) or in stages (v5)."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from dispatcher.cache.example import Example
from dispatcher.cache.explainers.checks import Checks, Standing
from dispatcher.cache.explainers.replies import Alternatives, Phrases, Sources
from dispatcher.cache.explanation import Explanation
from dispatcher.cache.values import Specs
from dispatcher.conversation.prompts import render
from dispatcher.models.errors import ModelError
from dispatcher.models.service import Models

R = TypeVar("R", bound=BaseModel)
T = TypeVar("T")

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
            await self._ask(_question("explain_sources", checks), Sources, checks.sources)
        explanation = await self._ask(_question("explain_phrases", checks), Phrases, checks.phrases)
        if name == "v5" and checks.values:
            explanation = await self._ask(
                _question("explain_alternatives", checks), Alternatives, checks.alternatives
            )
        return explanation

    async def correct(self, example: Example, remark: str) -> Explanation:
        """Send the user's remark on an example's explanation, and take the revised one."""
        last = example.explanation or Explanation(explainer=ALIGN)
        checks = Checks(
            "v4" if last.explainer == ALIGN else last.explainer, example, self._specs, await self._others()
        )
        checks.explanation = checks.explanation.model_copy(update={"alternatives": last.alternatives})
        messages = [
            *_question("explain_phrases", checks),
            {"role": "assistant", "content": last.model_dump_json(include={"phrases"})},
            {"role": "user", "content": render("explain_correction", remark=remark)},
        ]
        return await self._ask(messages, Phrases, checks.phrases)

    async def _ask(self, messages: Sequence[dict[str, str]], shape: type[R], check: Callable[[R], T]) -> T:
        """The checks read every example, so they run in a thread, and not as the model's own validator."""

        def read(reply: Any) -> R:
            try:
                return shape.model_validate(reply)
            except ValidationError as error:
                first = error.errors()[0]
                raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from error

        asked, complaint = list(messages), ""
        for _ in range(1 + _CORRECTIONS):
            reply = await self._models.structured(asked, shape.model_json_schema(), read)
            try:
                return await asyncio.to_thread(check, reply)
            except ValueError as error:
                complaint = str(error)
            asked = [
                *messages,
                {"role": "assistant", "content": reply.model_dump_json()},
                {"role": "user", "content": render("explain_correction", remark=complaint)},
            ]
        raise ModelError(f"The model's explanation failed its checks {1 + _CORRECTIONS} times. {complaint}")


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
