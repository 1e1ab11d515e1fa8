"""Completing a request from the user's names and from the requests that constructions came from."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import chain, islice

from dispatcher.cache.index import LONGEST_REQUEST, Record
from dispatcher.cache.values import Specs, declared
from dispatcher.cache.wording import spelling
from dispatcher.sdk.schema import Names
from dispatcher.sdk.text import fold

MOST = 8
_LONGEST_NAME = 4
_TWIN = 0.9


def complete(
    prefix: str, records: Sequence[Record], specs: Specs, allowed: Container[str], names: Names
) -> list[str]:
    """Whole lines that start with the prefix."""
    typed = prefix.lstrip().lower()
    if not typed or len(prefix) > LONGEST_REQUEST:
        return []
    usable = [
        r for r in records if (actions := r.construction.frame.actions) and all(a in allowed for a in actions)
    ]
    starting = [r for r in usable if r.example.lower().startswith(typed)]
    own = (r.example for r in starting if not r.built_in)
    # An agent's phrase is offered only as far as its first value, which is not the user's.
    phrases = _usual([r.construction.text.partition("<")[0] for r in starting if r.built_in])
    continued = (
        prefix + line[len(typed) :] for line in chain(own, phrases) if line.lower().startswith(typed)
    )
    lines = chain(islice(_named(prefix, usable, specs, names), MOST), continued)
    return [line for line in dict.fromkeys(lines) if line.strip() != prefix.strip()][:MOST]


def _usual(lines: list[str]) -> list[str]:
    """The commonest first, without their near twins: some phrases are mistyped on purpose."""
    kept: list[str] = []
    for line, _ in Counter(sorted(lines, key=len)).most_common(MOST * 2):
        if not get_close_matches(line, kept, 1, _TWIN):
            kept.append(line)
    return kept


def _named(prefix: str, records: Sequence[Record], specs: Specs, names: Names) -> Iterator[str]:
    """The prefix with a name finished, where a construction that starts the same way takes such a name."""
    for word in list(re.finditer(r"(?<=\s)(?=\S)|(?<=\s)$", prefix))[-_LONGEST_NAME:]:
        before, begun = prefix[: word.start()], prefix[word.start() :]
        start = fold(begun) + " " * begun.endswith(" ")
        for kind in _kinds_after(spelling(before), records, specs):
            known = names.get(kind)
            if isinstance(known, Iterable):
                found = sorted(name for name in known if name.startswith(start))
                yield from (prefix + name[len(start) :] for name in found[:MOST])


def _kinds_after(said: str, records: Sequence[Record], specs: Specs) -> list[str]:
    kinds: set[str] = set()
    for record in records:
        frame, gaps = record.construction.frame, record.construction.gaps
        if not gaps[0] or not said.startswith(gaps[0]):
            continue
        for number, slot in enumerate(frame.slots):
            reached = gaps[number] and said.endswith(f" {gaps[number]}") if number else said == gaps[0]
            call, path = slot.targets[0]
            if reached and (parameter := declared(specs, frame.actions[call], path)) and parameter.known:
                kinds.add(parameter.known)
    return sorted(kinds)
