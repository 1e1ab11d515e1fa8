"""Teaching by hand: `@explain`, `@correct`, `@translate`, and the choice of explainer."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import partial

from dispatcher.cache.construction import construct, construction_id
from dispatcher.cache.example import Example
from dispatcher.cache.explainers.explainer import ALIGN, EXPLAINERS
from dispatcher.cache.explanation import Explanation
from dispatcher.cache.index import LONGEST_REQUEST
from dispatcher.core import Dispatcher
from dispatcher.models.errors import ModelError
from dispatcher.sdk import Answer, Call, Problem, Rest, Result, Row
from dispatcher.sdk.commands import Commands
from dispatcher.sdk.schema import InvalidCall, Reading
from dispatcher.turns import Status

commands = Commands()

_USAGE = "Usage: @explain REQUEST => agent.action({JSON})"
_ARROW = re.compile(r"=>(?=\s*\[?\s*[\w.-]+\s*\()")
_CALL = re.compile(r"[\s,;\[]*([\w.-]+)\s*\(\s*")
_CLOSE = re.compile(r"\s*\)[\s\]]*")


async def _explainers(dispatcher: Dispatcher) -> list[str]:
    return list(EXPLAINERS)


@commands.add("config explainer", complete=_explainers)
async def explainer(dispatcher: Dispatcher, name: str = "") -> Answer:
    """Choose how accepted translations are explained. Bare, it lists the explainers."""
    if not name:
        chosen = dispatcher.session.settings.explainer
        rows = [Row(title=key, detail=text, strong=key == chosen) for key, text in EXPLAINERS.items()]
        return Result(text=f"The explainer is {chosen}.", rows=rows)
    if name.lower() not in EXPLAINERS:
        raise Problem(f"No explainer is called “{name}”. The explainers: {', '.join(EXPLAINERS)}.")
    await dispatcher.configure(explainer=name.lower())
    return f"The explainer is {name.lower()}."


@commands.add("explain")
async def explain(dispatcher: Dispatcher, pair: Rest) -> Answer:
    """Explain a pair and learn it: `@explain REQUEST => agent.action({JSON})`.

    Give a time or a duration as the request's words. Separate several actions with commas.
    """
    learner, settings = dispatcher.learner, dispatcher.session.settings
    store = learner.require_store()
    example, note = _example(dispatcher, pair), ""
    try:
        explanation = await learner.explainer.explain(settings.explainer if settings.bot else ALIGN, example)
    except ModelError as error:
        explanation, note = (
            Explanation(explainer=ALIGN),
            f"{settings.explainer} failed, so it is only aligned: {error}",
        )
    example = replace(example, explanation=explanation)
    deletions = await learner.inspect(lambda loaded: set(loaded.index.deletions))
    if (rule := construction_id(example, dispatcher.specs)) and rule in deletions:
        await learner.change(store, partial(store.revive, construction=rule))
    await learner.learn(example)
    return await _described(dispatcher, example, note)


@commands.add("correct")
async def correct(dispatcher: Dispatcher, text: Rest) -> Answer:
    """Tell the model what is wrong with the last explanation, and learn its revised one instead."""
    learner = dispatcher.learner
    store = learner.require_store()
    rows = await learner.inspect(
        lambda loaded: [row for row in loaded.examples.items() if row[1].explanation]
    )
    if not rows:
        raise Problem("Nothing has been explained yet. Accept a translation, or use @explain.")
    if not dispatcher.session.settings.bot:
        raise Problem("That needs the language model, which is off. @config bot on turns it on.")
    number, example = rows[-1]
    explanation = await learner.explainer.correct(example, text)
    await learner.change(store, partial(store.explain, number=number, explanation=explanation))
    return await _described(dispatcher, replace(example, explanation=explanation))


@commands.add("translate")
async def translate(dispatcher: Dispatcher, request: Rest) -> Answer:
    """Show what a request translates to. Nothing is run or learned."""
    turn = await dispatcher.translate(request)
    if turn.status is Status.FAILED:
        raise Problem(turn.text)
    if not turn.calls:
        return turn.text or "No action fits that request."
    return "\n".join([*(step.typed for step in turn.steps), f"From the {turn.source}, in {turn.ms:,.1f} ms."])


def _example(dispatcher: Dispatcher, pair: str) -> Example:
    request, *rest = (part.strip() for part in _ARROW.split(pair, maxsplit=1))
    if not request or not rest:
        raise Problem(_USAGE)
    calls = tuple(_calls(rest[0]))
    for call in calls:
        if (spec := dispatcher.specs.get(call.action)) is None:
            near = get_close_matches(call.action, dispatcher.specs, 1)
            raise Problem(f"There is no action {call.action}.{f' The nearest is {near[0]}.' if near else ''}")
        try:
            shown = replace(spec, parameters={parameter.name: parameter for parameter in spec.visible})
            shown.resolve(call, Reading(dispatcher.clock(), request))
        except InvalidCall as error:
            raise Problem(str(error)) from error
    return Example(request, calls)


def _calls(text: str) -> Iterator[Call]:
    position = 0
    while position < len(text):
        if not (opening := _CALL.match(text, position)):
            raise Problem(f"I did not expect “{text[position:]}”. {_USAGE}")
        parameters: object = {}
        position = opening.end()
        if not text.startswith(")", position):
            try:
                parameters, position = json.JSONDecoder().raw_decode(text, position)
                json.dumps(parameters, ensure_ascii=False, allow_nan=False).encode()
            except (ValueError, RecursionError) as error:
                raise Problem(f"The parameters are not valid JSON: {error}. {_USAGE}") from error
        if not isinstance(parameters, dict) or not (closing := _CLOSE.match(text, position)):
            raise Problem(f"The parameters are one JSON object, in parentheses. {_USAGE}")
        position = closing.end()
        yield Call(action=opening[1], parameters=parameters)


async def _described(dispatcher: Dispatcher, example: Example, note: str = "") -> Result:
    construction = construct(example, dispatcher.specs) if len(example.request) <= LONGEST_REQUEST else None
    if construction is None:
        text = (
            "Learned word for word only: a construction needs a short request, with words beside its values."
        )
    elif await dispatcher.learner.inspect(lambda loaded: loaded.index.deleted(example)):
        text = f"Learned word for word only: you deleted its construction, {construction.text}."
    else:
        text = f"Learned {construction.id}: {construction.text} → {', '.join(construction.frame.actions)}"
    explanation = example.explanation or Explanation(explainer=ALIGN)
    rows = [
        Row(title=phrase.text + " (optional)" * phrase.optional, detail=" | ".join(phrase.synonyms))
        for phrase in explanation.phrases
    ]
    rows += [
        Row(title=other.words, detail=f"{other.parameter} = {other.value}")
        for other in explanation.alternatives
    ]
    return Result(text=f"{text}\n{note}".strip(), rows=rows)
