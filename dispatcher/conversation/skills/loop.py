"""Takes a small model through a task: which action is next, then its words, then each of its times.

Each is a choice among a few, or a copy from the task. Of a result, the model reads the brief and handles.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import JsonValue

from dispatcher.conversation.prompts import built_in, render
from dispatcher.conversation.skills.values import spans, time_words
from dispatcher.sdk import Call, Effect, Problem, Result
from dispatcher.sdk.agent import Handler
from dispatcher.sdk.schema import ActionSpec, Kind, Parameter
from dispatcher.sdk.times import find_times, is_duration, is_when, parse_duration
from dispatcher.translation.grammar import arguments
from dispatcher.translation.grounding import grounded
from dispatcher.translation.likelihood import Scorer
from dispatcher.translation.notation import as_code, bare_time, compact, read_arguments, signature
from dispatcher.turns import Step

MAX_STEPS = 5
MAX_HANDLES = 3
MAX_BRIEF = 200
UNLIKELY = 0.08
MEANT = 0.25
"""A change that is this likely is taken to be the task's aim."""

Ranked = Sequence[tuple[Handler, float]]
"""Each usable action with the cache's probability that the task means it, best first."""

_SAY = "say"
_SENTENCE = r'root ::= "(\"" [^"\n\\]+ "\")"'
_CONDITION = re.compile(r"\b(?:if|unless)\b", re.IGNORECASE)
# Words that stand for a time which has to be looked up.
_CLAUSE = re.compile(
    r"\b(?:(?:in|into|for|at) (?:my|the) (?:first|next|second|last) (?:free|open|spare|available)"
    r"|(?:(?:for )?when|once|after) my (?:first|next|second|last) (?:meeting|event|appointment))"
    r"\b.*?(?=,| remind | set | wake |$)",
    re.IGNORECASE,
)
_TIMES = (Kind.WHEN, Kind.DURATION)


def needs_look_up(task: str) -> bool:
    return bool(_CLAUSE.search(task))


def plainly(task: str) -> str:
    """The task with some plain time in place of one to look up, which the cache can read the rest from."""
    return _CLAUSE.sub("tomorrow at 11 am", task)


class Loop:
    def __init__(
        self, scorer: Scorer, task: str, done: Sequence[Step], ranked: Ranked, guesses: Sequence[Call] = ()
    ) -> None:
        """`guesses` are the cache's readings of the task, whose words are better than the model's."""
        self._guesses = guesses
        self._scorer, self._task, self._done = scorer, " ".join(task.split()), done
        self._handles: dict[str, str] = {}
        shots = built_in("plan-embedded")
        # A task's words suggest its aim more than its look-ups, so those in the shots are always offered.
        self._offered = [
            (handler, max(chance, UNLIKELY))
            for handler, chance in ranked
            if chance >= UNLIKELY or (handler.effect is Effect.READS and f"{handler.spec.name}(" in shots)
        ]
        unshown = [f"# {signature(h.spec)}\n" for h, _ in self._offered if f"{h.spec.name}(" not in shots]
        specs = {handler.spec.name: handler.spec for handler, _ in ranked}
        self._prompt = render("plan-embedded", actions="".join(unshown), task=self._task) + "\n"
        self._prompt += "".join(
            f"{self._concealed(as_code([step.call], specs))}\n= {self._told(step.result)}\n"
            for step in done
            if step.call and step.result
        )

    def _told(self, result: Result) -> str:
        names = [
            self._handles.setdefault(thing.handle, f"item{len(self._handles) + 1}")
            for thing in result.things[:MAX_HANDLES]
        ]
        return (result.brief[:MAX_BRIEF] or "Done.") + (f" [{', '.join(names)}]" if names else "")

    def _concealed(self, code: str) -> str:
        """A thing's key may be outside text, such as a file's name."""
        return re.sub(r'"#(?:[^"\\]|\\.)*"', lambda key: compact(self._handles.get(key[0][1:-1], "it")), code)

    async def next_step(self) -> Step | Result:
        """A plan starts by looking something up, and takes no action twice."""
        taken = {step.call.action for step in self._done if step.call}
        changed = any(step.effect is not Effect.READS for step in self._done)
        left = [(handler, chance) for handler, chance in self._offered if handler.spec.name not in taken]
        reads = {h.spec.name: chance for h, chance in left if h.effect is Effect.READS}
        changes = {h.spec.name: chance for h, chance in left if h.effect is not Effect.READS}
        owed = not changed and max(changes.values(), default=0) >= MEANT
        if not self._done and reads:
            options = reads
        elif needs_look_up(self._task) and not (changed or self._spans()):
            return Result(text="I found no such time, so I changed nothing.")
        elif owed and self._spans() and not _CONDITION.search(self._task):
            options = changes  # Given the choice, the model would often just say that it is done.
        else:
            options = reads | changes | {_SAY: max(1 - sum((reads | changes).values()), UNLIKELY)}
        name = await self._choose(self._prompt, options, "{}(")
        if name != _SAY:
            if len(self._done) == MAX_STEPS:
                raise Problem(f"I stopped at the limit of {MAX_STEPS} steps.")
            return Step(call=await self._call(next(h.spec for h, _ in left if h.spec.name == name)))
        if changed or owed:  # The results say what was done, and the model could only get it wrong.
            return Result(text="" if changed else "I changed nothing.")
        said = await self._scorer.write(self._prompt + _SAY, _SENTENCE, 60)
        text = said.removeprefix('("').removesuffix('")')
        return Result(text="I changed nothing." if text == "Done." else text)

    def _spans(self) -> list[tuple[datetime, datetime]]:
        """The times in the latest result that has any."""
        found = (spans(step.result.brief) for step in reversed(self._done) if step.result)
        return next(filter(None, found), [])

    async def _choose(self, prompt: str, options: Mapping[str, float], form: str) -> str:
        """The likeliest option, by its own chance and the model's together."""
        scores = await self._scorer.score(prompt, [form.format(option) for option in options])
        return max(options, key=lambda option: math.log(options[option]) + scores[form.format(option)])

    async def _call(self, spec: ActionSpec) -> Call:
        prompt, words = self._prompt + spec.name, dict[str, JsonValue]()
        untimed = replace(spec, parameters={p.name: p for p in spec.visible if p.kind not in _TIMES})
        source = " ".join([self._task, *self._handles.values()])
        if guess := next((call for call in self._guesses if call.action == spec.name), None):
            words = {name: value for name, value in guess.parameters.items() if name in untimed.parameters}
        elif grammar := arguments(untimed, source):
            written = read_arguments(await self._scorer.write(prompt, grammar, 60))
            words = grounded(spec, written, source, ())
        times = [parameter for parameter in spec.visible if parameter.kind in _TIMES]
        for parameter in [parameter for parameter in times if parameter.required] or times:
            if options := self._times(parameter):
                before = "".join(f"{name}={compact(value)}, " for name, value in words.items())
                chosen = await self._choose(
                    f'{prompt}({before}{parameter.name}="', dict.fromkeys(options, 1), '{}"'
                )
                words[parameter.name] = options[chosen]
        things = {name: handle for handle, name in self._handles.items()}
        return Call(action=spec.name, parameters={k: things.get(str(v), v) for k, v in words.items()})

    def _times(self, parameter: Parameter) -> dict[str, str]:
        """What the model may choose, and the words for each. A time that was looked up comes first."""
        length = _duration_in(self._task)
        if parameter.kind is Kind.DURATION:
            return {length: length} if length else {}
        lasts = timedelta(seconds=parse_duration(length).seconds) if length else None
        found = self._spans()
        places = {"first": found[:1], "second": found[1:2], "last": found[-1:]}
        options = {
            f"{edge} of {place}": time_words(moment, lasts)
            for place, some in places.items()
            for span in some
            for edge, moment in zip(("start", "end"), span, strict=True)
        }
        rest = self._task.replace(length, "|") if length else self._task
        said = [bare_time(rest[start:end]) for start, end in find_times(rest)]
        return options or {words: words for words in said if is_when(words)}


def _duration_in(task: str) -> str:
    words = re.findall(r"\w+(?:[-.]\w+)*", task)
    runs = (" ".join(words[at : at + size]) for size in range(5, 0, -1) for at in range(len(words)))
    return next((run for run in runs if is_duration(run) and not run.isdigit()), "")
