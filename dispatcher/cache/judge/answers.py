"""From a frame and tagged words to a call, if the parameters' types allow it."""

import json
from collections.abc import Mapping

from pydantic import JsonValue

from dispatcher.cache.judge.labels import NEGATED, Frame
from dispatcher.cache.judge.sentence import Sentence
from dispatcher.cache.tokens import PUNCTUATION
from dispatcher.cache.values import nest, number_in
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import Kind
from dispatcher.sdk.times import is_duration, is_when

Values = list[tuple[str, range]]
"""Each value's slot and tokens, in sentence order."""

LINKS = frozenset({"at", "on", "for", "to", "from", "of", "by", "the"})
"""Words that lead into a time without changing it."""

_QUOTES = '"“”'
_PARSES = {Kind.WHEN: is_when, Kind.DURATION: is_duration}


def with_whole_times(values: Values, sentence: Sentence, kinds: Mapping[str, Kind]) -> Values:
    """Where a time's slot holds only part of a time phrase and the rest is left over, give it the rest."""
    for time in sentence.times:
        inside = [
            (slot, tokens) for slot, tokens in values if tokens.start < time.stop and tokens.stop > time.start
        ]
        slots = {slot for slot, _ in inside}
        if len(slots) != 1 or kinds[slot := slots.pop()] not in _PARSES:
            continue
        start = min(
            inside[0][1].start, next((at for at in time if sentence.words[at] not in LINKS), time.start)
        )
        whole = range(start, max(time.stop, inside[-1][1].stop))
        if _PARSES[kinds[slot]](_said(sentence, whole)):
            values = [value for value in values if value not in inside] + [(slot, whole)]
    return sorted(values, key=lambda value: value[1].start)


def call_of(frame: Frame, values: Values, sentence: Sentence, kinds: Mapping[str, Kind]) -> Call | None:
    pieces: dict[str, list[str]] = {}
    for slot, tokens in values:
        if PUNCTUATION.issuperset(sentence.words[tokens.start : tokens.stop]):
            return None
        pieces.setdefault(slot, []).append(_said(sentence, tokens))
    said = {slot: _value(kinds[slot], words) for slot, words in pieces.items()}
    if None in said.values():
        return None
    for path, implied in frame.implied:
        if implied == NEGATED and isinstance(number := said.get(path), int | float):
            said[path] = -abs(number)
        elif implied == NEGATED or path in said:
            return None
        else:
            said[path] = json.loads(implied)
    return Call(action=frame.action, parameters=nest(said))


def _said(sentence: Sentence, tokens: range) -> str:
    text = sentence.text[sentence.tokens[tokens[0]].start : sentence.tokens[tokens[-1]].end]
    unquoted = text.strip(",;: '‘’" + _QUOTES)
    return text.strip(",;: ") if any(mark in unquoted for mark in _QUOTES) else unquoted


def _value(kind: Kind, pieces: list[str]) -> JsonValue:
    if kind is Kind.TEXTS:
        return list(pieces)
    if kind in _PARSES:
        return joined if _PARSES[kind](joined := " ".join(pieces)) else None
    if len(pieces) > 1:
        return None
    return number_in(pieces[0]) if kind is Kind.NUMBER else pieces[0]
