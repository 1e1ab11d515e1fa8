"""Translation by the embedded model, which is too small to be asked an open question.

It is asked which of a few actions, and then which values. Each time, its probabilities are multiplied by the
cache's. The two go wrong in different places, so together they are right more often than either.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain, zip_longest

from pydantic import JsonValue

from dispatcher.conversation.prompts import render
from dispatcher.models.client import Client
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import ActionSpec, InvalidCall
from dispatcher.translation.candidates import NEGLIGIBLE, Candidate, Choice, choices
from dispatcher.translation.grammar import arguments
from dispatcher.translation.grounding import grounded
from dispatcher.translation.likelihood import Scorer
from dispatcher.translation.notation import DESCRIPTION_CHARACTERS, as_code, read_arguments
from dispatcher.translation.task import Guess, Task, Translation

FEWEST_SHOTS = 2
REAL_RIVAL = 0.1
MAX_CANDIDATES = 5
MODEL_WEIGHT = 0.6
"""How much the model's log-probabilities count, where the cache's count once."""
OWN_WORDS_BELOW = 0.5
"""When the cache's best values are less likely than this, the model writes values of its own."""
OWN_WORDS_SHARE = 0.15
"""The part that those get of the probability that the cache's best values leave over."""
SURE_ENOUGH = 0.5


async def translate(client: Client, task: Task, guess: Guess | None) -> Translation:
    found = await choices(task, guess)
    question = _Question(client, task, found)
    choice, chance = await question.which_action(found)
    calls = await question.which_values(choice) if choice.actions and chance >= SURE_ENOUGH else ()
    return Translation(calls, question.scorer.tokens)


class _Question:
    def __init__(self, client: Client, task: Task, found: Sequence[Choice]) -> None:
        self._task, self.scorer = task, Scorer(client)
        examples = "\n".join(_examples(task, found))
        self._prompt = render("translate-embedded", examples=examples, request=_one_line(task.request)) + "\n"

    async def _weigh(self, candidates: Sequence[Candidate]) -> list[float]:
        """The chance of each, by the cache and the model together."""
        texts = [as_code(candidate.calls, self._task.specs) + "\n" for candidate in candidates]
        scores = await self.scorer.score(self._prompt, texts)
        odds = [
            c.probability * math.exp(MODEL_WEIGHT * scores[text])
            for c, text in zip(candidates, texts, strict=True)
        ]
        return [share / (sum(odds) or 1) for share in odds]

    async def which_action(self, found: Sequence[Choice]) -> tuple[Choice, float]:
        leading = [
            Candidate(c.candidates[0].calls if c.candidates else (Call(action=c.actions[0]),), c.probability)
            for c in found
        ]
        return max(zip(found, await self._weigh(leading), strict=True), key=lambda pair: pair[1])

    async def which_values(self, choice: Choice) -> tuple[Call, ...]:
        best = choice.candidates[0].probability if choice.candidates else 0
        candidates = [c for c in choice.candidates[:MAX_CANDIDATES] if c.probability >= best * NEGLIGIBLE]
        if len(choice.actions) == 1 and best < OWN_WORDS_BELOW * choice.probability:
            with suppress(InvalidCall):
                own = (await self._own_words(self._task.specs[choice.actions[0]], candidates),)
                if own not in self._task.avoid:
                    candidates.append(Candidate(own, (choice.probability - best) * OWN_WORDS_SHARE))
        chances = await self._weigh(candidates)
        return candidates[chances.index(max(chances))].calls if candidates else ()

    async def _own_words(self, spec: ActionSpec, candidates: Sequence[Candidate]) -> Call:
        words: Mapping[str, JsonValue] = {}
        if grammar := arguments(spec, self._task.request):
            longest = 40 + len(self._task.request) // 2
            words = read_arguments(await self.scorer.write(f"{self._prompt}{spec.name}", grammar, longest))
        implied = [item for candidate in candidates for item in candidate.calls[0].parameters.items()]
        return self._task.call(spec.name, grounded(spec, words, self._task.request, implied))


def _examples(task: Task, found: Sequence[Choice]) -> list[str]:
    """The nearest example of each likely action, the likeliest last. Reading them is most of the work."""
    nearest = {name: examples for name, _, examples in task.shortlist}
    # The prompt's own examples of no action will do, unless that is a real rival.
    rivals = [c for c in found if c.actions or c.probability > found[0].probability * REAL_RIVAL]
    fallback = [call.action for call in task.fallback]
    likely = list(dict.fromkeys(name for choice in rivals for name in choice.actions or fallback))
    in_turn = chain.from_iterable(zip_longest(*(nearest.get(name, ()) for name in likely)))
    shots = [(example.request, example.calls) for example in in_turn if example][
        : max(FEWEST_SHOTS, len(likely))
    ]
    acting = [(text, calls) for text, calls in shots if calls and task.offers(calls[0].action)]
    if len(acting) > 1 and any(len(choice.actions) > 1 for choice in found):
        (first, first_calls), (second, second_calls) = acting[:2]
        shots.append((f"{second} and {first}", second_calls + first_calls))
    unmet = [task.specs[name] for name in likely if task.offers(name) and not nearest.get(name)]
    shots = [*map(_made_up, unmet), *shots]
    return [f"> {_one_line(text)}\n{as_code(calls, task.specs)}" for text, calls in shots[::-1]]


def _made_up(spec: ActionSpec) -> tuple[str, tuple[Call, ...]]:
    """An example for an action that has none. The model follows examples, and ignores a signature."""
    words: dict[str, JsonValue] = {p.name: p.name.replace("_", " ") for p in spec.visible if p.required}
    return spec.description[:DESCRIPTION_CHARACTERS] or spec.name, (Call(action=spec.name, parameters=words),)


def _one_line(text: str) -> str:
    return " ".join(text.split())
