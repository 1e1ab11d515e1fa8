"""A construction: an example's words, with a slot wherever a value was said."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import JsonValue

from dispatcher.cache.align import aligned
from dispatcher.cache.example import Example
from dispatcher.cache.tokens import Token, words
from dispatcher.cache.values import Specs, declared, kind_of, leaves, number_in
from dispatcher.cache.wording import ARTICLES, JOINERS, after_openers, before_closers, symbols
from dispatcher.sdk.schema import Kind
from dispatcher.sdk.times import is_duration, is_when

SWITCH = {"on": True, "off": False}
TIME_LEADS = ARTICLES | {"at", "on"}


class Slot(NamedTuple):
    kind: Kind
    targets: tuple[tuple[int, str], ...]
    """The call and the parameter that it fills; several where calls share the words."""
    bare: bool = False
    """The example kept a leading "the" or "at" out of the value."""
    sign: int = 1


class Frame(NamedTuple):
    """What a construction means, whatever its words."""

    actions: tuple[str, ...]
    implied: str
    """JSON: for each action, the values that no slot gives, by path."""
    slots: tuple[Slot, ...]


class Construction(NamedTuple):
    id: str
    frame: Frame
    gaps: tuple[str, ...]
    """The symbols before, between and after the slots."""
    wording: str
    """The words outside the slots, as they were said."""
    text: str
    """For people: `add <items…> to my <list> list`."""


class _Place(NamedTuple):
    start: int
    end: int
    slot: Slot


def construct(example: Example, specs: Specs) -> Construction | None:
    """None when no word is left to anchor it, for such a rule would match everything."""
    example = aligned(example, specs)
    tokens = words(example.request)
    said = [token.text for token in tokens]
    values = [dict(leaves(call.parameters)) for call in example.calls]
    places = _copied(example, tokens, values, specs)
    places = sorted([*places, *_chosen(example, said, values, places, specs)])
    spelled = symbols(said)
    position = min([after_openers(said), *(place.start for place in places)])
    end = max([before_closers(said), *(place.end for place in places)])
    gaps, slots, outside, text = [], [], [], []
    for start, stop, slot in places:
        leads = TIME_LEADS if slot.kind is Kind.WHEN else ARTICLES
        edge = start
        while edge > position and said[edge - 1] in leads:
            edge -= 1
        gaps.append(" ".join(filter(None, spelled[position:edge])))
        slots.append(slot._replace(bare=edge < start))
        outside += said[position:edge]
        text += [_slice(example, tokens[position:start]), _label(slot)]
        position = stop
    gaps.append(" ".join(filter(None, spelled[position:end])))
    if not any(gaps):
        return None
    filled = {target for slot in slots for target in slot.targets}
    implied = [{p: v for p, v in given.items() if (n, p) not in filled} for n, given in enumerate(values)]
    frame = Frame(
        tuple(call.action for call in example.calls), json.dumps(implied, sort_keys=True), (*slots,)
    )
    # Stores keep these ids as their deletions, so they must not depend on anything but the rule itself.
    identity = json.dumps([frame.actions, frame.implied, [slot.targets for slot in slots], gaps])
    return Construction(
        hashlib.sha256(identity.encode()).hexdigest()[:10],
        frame,
        tuple(gaps),
        " ".join([*outside, *said[position:end]]),
        " ".join(filter(None, [*text, _slice(example, tokens[position:end])])),
    )


def construction_id(example: Example, specs: Specs) -> str | None:
    construction = construct(example, specs)
    return construction.id if construction else None


def _slice(example: Example, tokens: Sequence[Token]) -> str:
    return example.request[tokens[0].start : tokens[-1].end] if tokens else ""


def _label(slot: Slot) -> str:
    return f"<{slot.targets[0][1]}{'…' if slot.kind is Kind.TEXTS else ''}>"


def _copied(
    example: Example, tokens: Sequence[Token], values: Sequence[dict[str, JsonValue]], specs: Specs
) -> list[_Place]:
    """The slots of the example's spans. Neighbouring items of a list become one slot."""
    places: list[_Place] = []
    for span in sorted(example.spans or (), key=lambda span: span.start):
        inside = [n for n, token in enumerate(tokens) if span.start <= token.start and token.end <= span.end]
        if not inside or (value := values[span.call].get(span.parameter)) is None:
            continue
        action, text = example.calls[span.call].action, example.request[span.start : span.end]
        kind = kind_of(specs, action, span.parameter, value)
        if kind is Kind.TEXT and not declared(specs, action, span.parameter):
            kind = Kind.WHEN if is_when(text) else Kind.DURATION if is_duration(text) else kind
        negated = isinstance(value, int | float) and value < 0 < (number_in(text) or 0)
        slot = Slot(kind, ((span.call, span.parameter),), sign=-1 if negated else 1)
        if places and inside[0] < places[-1].end:
            shared = places[-1].slot
            places[-1] = places[-1]._replace(slot=shared._replace(targets=shared.targets + slot.targets))
        else:
            places.append(_Place(inside[0], inside[-1] + 1, slot))
    joined: list[_Place] = []
    for place in places:
        if joined and joined[-1].slot == place.slot and place.slot.kind is Kind.TEXTS:
            between = {token.text for token in tokens[joined[-1].end : place.start]}
            if between <= JOINERS | ARTICLES:
                place = place._replace(start=joined.pop().start)
        joined.append(place)
    return joined


def _chosen(
    example: Example,
    said: Sequence[str],
    values: Sequence[dict[str, JsonValue]],
    places: Sequence[_Place],
    specs: Specs,
) -> Iterator[_Place]:
    """Slots for choices that were named outright, so that "crank it up" teaches "crank it down"."""
    taken = {position for place in places for position in range(place.start, place.end)}
    filled = {target for place in places for target in place.slot.targets}
    for number, call in enumerate(example.calls):
        for path, value in values[number].items():
            kind = kind_of(specs, call.action, path, value)
            if kind is Kind.FLAG and path in ("on", "enabled"):
                value = "on" if value else "off"
            elif kind is not Kind.CHOICE or (number, path) in filled:
                continue
            found = [n for n, word in enumerate(said) if word == value and n not in taken]
            if len(found) == 1:
                taken.update(found)
                yield _Place(found[0], found[0] + 1, Slot(kind, ((number, path),)))
