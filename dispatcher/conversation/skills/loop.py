"""Takes a small model through a task: which action is next, then its words, then each of its times.

Each is a choice among a few, or a copy from the task. Of a result, the model reads the brief and handles.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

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
SHORTLIST = 4
MAX_HANDLES = 3
MAX_BRIEF = 200

_SAY = "say"
_SENTENCE = r'root ::= "(\"" [^"\n\\]+ "\")"'
_TIMES = (Kind.WHEN, Kind.DURATION)


class Loop:
    def __init__(self, scorer: Scorer, task: str, done: Sequence[Step], ranked: Sequence[Handler]) -> None:
        self._scorer, self._task, self._done = scorer, " ".join(task.split()), done
        self._handles: dict[str, str] = {}
        shots = built_in("plan-embedded")
        self._offered = [h for at, h in enumerate(ranked) if at < SHORTLIST or f"{h.spec.name}(" in shots]
        unshown = [f"# {signature(h.spec)}\n" for h in self._offered if f"{h.spec.name}(" not in shots]
        specs = {handler.spec.name: handler.spec for handler in ranked}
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
        specs = {
            handler.spec.name: handler.spec
            for handler in self._offered
            if handler.spec.name not in taken and (self._done or handler.effect is Effect.READS)
        }
        name = await self._choose(self._prompt, [*specs, *[_SAY] * bool(self._done or not specs)], "{}(")
        if name != _SAY:
            if len(self._done) == MAX_STEPS:
                raise Problem(f"I stopped at the limit of {MAX_STEPS} steps.")
            return Step(call=await self._call(specs[name]))
        if any(step.effect is not Effect.READS for step in self._done):
            return Result()  # The results say what was done, and the model could only get it wrong.
        said = await self._scorer.write(self._prompt + _SAY, _SENTENCE, 60)
        return Result(text=said.removeprefix('("').removesuffix('")'))

    async def _choose(self, prompt: str, options: Sequence[str], form: str) -> str:
        scores = await self._scorer.score(prompt, [form.format(option) for option in options])
        return max(options, key=lambda option: scores[form.format(option)])

    async def _call(self, spec: ActionSpec) -> Call:
        prompt, words = self._prompt + spec.name, dict[str, JsonValue]()
        untimed = replace(spec, parameters={p.name: p for p in spec.visible if p.kind not in _TIMES})
        source = " ".join([self._task, *self._handles.values()])
        if grammar := arguments(untimed, source):
            written = read_arguments(await self._scorer.write(prompt, grammar, 60))
            words = grounded(spec, written, source, ())
        times = [parameter for parameter in spec.visible if parameter.kind in _TIMES]
        for parameter in [parameter for parameter in times if parameter.required] or times:
            if options := self._times(parameter):
                before = "".join(f"{name}={compact(value)}, " for name, value in words.items())
                chosen = await self._choose(f'{prompt}({before}{parameter.name}="', list(options), '{}"')
                words[parameter.name] = options[chosen]
        things = {name: handle for handle, name in self._handles.items()}
        return Call(action=spec.name, parameters={k: things.get(str(v), v) for k, v in words.items()})

    def _times(self, parameter: Parameter) -> dict[str, str]:
        """What the model may choose, and the words for each. A time that was looked up comes first."""
        length = _duration_in(self._task)
        if parameter.kind is Kind.DURATION:
            return {length: length} if length else {}
        lasts = timedelta(seconds=parse_duration(length).seconds) if length else None
        options = {
            f"{moment:%Y-%m-%dT%H:%M}": time_words(moment, lasts)
            for step in self._done
            if step.result
            for span in spans(step.result.brief[:MAX_BRIEF])
            for moment in span
        }
        rest = self._task.replace(length, "|") if length else self._task
        said = [bare_time(rest[start:end]) for start, end in find_times(rest)]
        return options or {words: words for words in said if is_when(words)}


def _duration_in(task: str) -> str:
    words = re.findall(r"\w+(?:[-.]\w+)*", task)
    runs = (" ".join(words[at : at + size]) for size in range(5, 0, -1) for at in range(len(words)))
    return next((run for run in runs if is_duration(run) and not run.isdigit()), "")
