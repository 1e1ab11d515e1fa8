"""A llama.cpp grammar (GBNF) under which a model can only write calls that copy from the request."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations

from dispatcher.sdk.schema import ActionSpec, Kind, Parameter
from dispatcher.sdk.times import find_times, is_duration, is_number, is_when, parse_number
from dispatcher.translation.notation import bare_time, compact

_WORD = re.compile(r"\w+(?:[-.:@'’/+]\w+)*[%+#]*")
MAX_TIMES = 4
MAX_NUMBER_WORDS = 3


def one_of(texts: Iterable[str]) -> str:
    """A rule for exactly one of these texts; empty if there are none. GBNF quotes as JSON does."""
    options = " | ".join(map(compact, dict.fromkeys(texts)))
    return options and f"({options})"


def _runs(text: str, longest: int) -> list[str]:
    words = list(_WORD.finditer(text))
    return [
        text[first.start() : last.end()]
        for at, first in enumerate(words)
        for last in words[at : at + longest]
    ]


def _times(request: str, split: bool) -> list[str]:
    """Whole time phrases, alone or joined. Only an action with two times may `split` "from 3 to 4"."""
    phrases = [request[start:end] for start, end in find_times(request)[:MAX_TIMES]]
    if split:
        return [run for phrase in phrases for run in _runs(phrase, len(phrase))]
    joined = [" ".join(some) for count in range(len(phrases)) for some in combinations(phrases, count + 1)]
    return [bare_time(phrase) for phrase in joined]


def _value(parameter: Parameter, spec: ActionSpec, request: str) -> str:
    """Empty when the request holds nothing that could be this parameter's value."""
    values: Iterable[str | float]
    match parameter.kind:
        case Kind.TEXT | Kind.TEXTS:
            return "span" if _WORD.search(request) else ""
        case Kind.WHEN:
            split = sum(other.kind is Kind.WHEN for other in spec.visible) > 1
            values = [words for words in _times(request, split) if is_when(words)]
        case Kind.DURATION:
            values = [words for words in _times(request, split=True) if is_duration(words)]
        case Kind.NUMBER:
            values = map(parse_number, filter(is_number, _runs(request, MAX_NUMBER_WORDS)))
        case Kind.FLAG:
            values = (True, False)
        case _:
            values = parameter.choices
    return one_of(map(compact, values))


def _span_rules(request: str) -> list[str]:
    """Any run of the request's words, quoted. A rule for each word keeps the grammar's size linear."""
    words = list(_WORD.finditer(request))
    rules = []
    for at, word in enumerate(words):
        onward = ""
        if at + 1 < len(words):
            between = compact(request[word.end() : words[at + 1].start()])[1:-1]
            onward = f" ({compact(between)} word{at + 1})?"
        rules.append(f"word{at} ::= {compact(word[0])}{onward}")
    starts = " | ".join(f"word{at}" for at in range(len(words)))
    return [rf'span ::= "\"" ({starts}) "\""', *rules] if words else []


def arguments(spec: ActionSpec, request: str) -> str | None:
    """The grammar of the brackets after an action's name. None if the request can give it no parameter."""
    slots = [f'"{p.name}=" {value}' for p in spec.visible if (value := _value(p, spec, request))]
    if not slots:
        return None
    rules = [f"slot{at} ::= {slot}" for at, slot in enumerate(slots)]
    orders: Sequence[str] = [
        " ".join([f"slot{first}", *(f'(", " slot{later})?' for later in range(first + 1, len(slots)))])
        for first in range(len(slots))
    ]
    return "\n".join([f'root ::= "(" ({" | ".join(orders)})? ")"', *rules, *_span_rules(request)])
