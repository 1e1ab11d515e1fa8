"""The format of an agent's example phrases.

# a comment
[addItems]                                 an action of the agent; [none] is what fits no action
add [milk](items) and [tea](items)         a value; repeated, the items of a list or pieces of a time
turn it down {direction=down}              a value that the phrasing implies: JSON, or else text
{put|pop} [tea](items) on {the|my|} list   alternatives, expanded to every combination
<items> = milk | rye bread                 more sample values for a parameter
"""

import json
import math
import re
from collections.abc import Iterator
from itertools import product

from pydantic import JsonValue

from dispatcher.cache.example import Example, Span, Verdict
from dispatcher.cache.values import Specs, nest
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import ActionSpec, Kind

MOST_COMBINATIONS = 1000
MOST_PHRASES = 50_000
LONGEST_LINE = 1000

_SECTION = re.compile(r"\[([\w-]+)\]")
_SAMPLES = re.compile(r"<([\w.]+)>\s*=(.*)")
_IMPLIED = re.compile(r"\{([\w.]+)=([^{}]*)\}")
_ALTERNATIVES = re.compile(r"\{([^{}=]*)\}")
_VALUE = re.compile(r"\[([^\[\]]+)\]\(([\w.]+)\)")


class MarkupError(ValueError):
    """A mistake in example phrases. The message names the line."""


def parse_phrases(agent: str, text: str, specs: Specs) -> list[Example]:
    """The examples in an agent's phrases, already aligned. Values stay the words that were written."""
    examples: list[Example] = []
    spec: ActionSpec | None = None
    in_section = False
    for number, line in _lines(text):
        try:
            if len(line) > LONGEST_LINE and not _SAMPLES.fullmatch(line):
                raise ValueError(f"it is over the limit of {LONGEST_LINE:,} characters")
            if section := _SECTION.fullmatch(line):
                in_section, spec = True, specs.get(f"{agent}.{section[1]}")
                if spec is None and section[1] != "none":
                    raise ValueError(f"{agent} has no action “{section[1]}”")
            elif not _SAMPLES.fullmatch(line):
                if not in_section:
                    raise ValueError("a phrase must follow a section, such as [none]")
                implied = {name: _implied(value) for name, value in _IMPLIED.findall(line)}
                phrases = _expand(_IMPLIED.sub("", line))
                examples += [_example(phrase, implied, spec, number) for phrase in phrases]
                if len(examples) > MOST_PHRASES:
                    raise ValueError(f"they are over the limit of {MOST_PHRASES:,} phrases")
        except (ValueError, RecursionError) as error:
            cause = error if isinstance(error, ValueError) else "it is nested too deeply"
            raise MarkupError(f"Line {number} of {agent}'s example phrases: {cause}: {line[:200]}") from None
    return examples


def sample_values(text: str) -> dict[str, list[str]]:
    """What the `<parameter> = a | b` lines give, by parameter."""
    samples: dict[str, list[str]] = {}
    for _, line in _lines(text):
        if found := _SAMPLES.fullmatch(line):
            samples.setdefault(found[1], []).extend(filter(None, map(str.strip, found[2].split("|"))))
    return samples


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            yield number, line


def _implied(text: str) -> JsonValue:
    try:
        value: JsonValue = json.loads(text)
    except ValueError:
        return text.strip()
    return value


def _expand(line: str) -> list[str]:
    parts = [part.split("|") if odd % 2 else [part] for odd, part in enumerate(_ALTERNATIVES.split(line))]
    if math.prod(map(len, parts)) > MOST_COMBINATIONS:
        raise ValueError(f"its alternatives make more than {MOST_COMBINATIONS} phrases")
    phrases = (" ".join("".join(choice).split()) for choice in product(*parts))
    return list(filter(None, dict.fromkeys(phrases)))


def _example(phrase: str, implied: dict[str, JsonValue], spec: ActionSpec | None, line: int) -> Example:
    plain, *rest = _VALUE.split(phrase)
    request, spans = plain, []
    said: dict[str, list[str]] = {}
    for value, path, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        spans.append(Span(path, len(request), len(request) + len(value)))
        said.setdefault(path, []).append(value)
        request += value + after
    if stray := re.search(r"[\[\]{}]", request):
        raise ValueError(f"“{stray[0]}” is neither part of [words](parameter) nor of {{a|b}}")
    if spec is None:
        if said or implied:
            raise ValueError("a phrase under [none] has no parameters")
        return Example(request, (), Verdict.PHRASE, (), line)
    for path in (*said, *implied):
        if path.partition(".")[0] not in spec.parameters:
            raise ValueError(f"{spec.name} has no parameter “{path}”")
    values = {path: _joined(spec, path, pieces) for path, pieces in said.items()}
    call = Call(action=spec.name, parameters=nest(values | implied))
    return Example(request, (call,), Verdict.PHRASE, tuple(spans), line)


def _joined(spec: ActionSpec, path: str, pieces: list[str]) -> JsonValue:
    kind = spec.parameters[path].kind if path in spec.parameters else Kind.TEXT
    if kind is Kind.TEXTS:
        return list(pieces)
    if kind is Kind.FLAG:
        raise ValueError(f"“{path}” is true or false, so write {{{path}=true}}")
    if len(pieces) > 1 and kind not in (Kind.WHEN, Kind.DURATION):
        raise ValueError(f"“{path}” takes one value")
    return " ".join(pieces)
