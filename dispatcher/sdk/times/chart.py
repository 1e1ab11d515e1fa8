"""A small bottom-up parser: rules combine neighbouring readings into longer ones.

In a pattern, `a|b` is a choice and `a?` is optional. A capitalised symbol is another reading, whose value is
passed to the rule's function (None if it was optional and absent). That function returns None to refuse.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from dispatcher.sdk.times.words import Token

MAX_TOKENS = 30
"""No reading is longer, which keeps parsing linear in the length of the text."""

Build = Callable[..., object]


class Edge(NamedTuple):
    """One reading of the tokens up to `end`. Of two with the same label and extent, the cheaper stays."""

    end: int
    value: Any
    cost: int
    sure: bool
    """Whether the words could hardly be anything but a time: "at 5", as against "5"."""


Cell = dict[str, dict[int, Edge]]
"""The readings that start at one token, by label and end."""


class Rule(NamedTuple):
    label: str
    pattern: str
    build: Build
    cost: int
    weak: bool


class _Ending(NamedTuple):
    rule: Rule
    arguments: tuple[int | None, ...]
    sure: bool


@dataclass(slots=True)
class _Node:
    next: dict[str, "_Node"] = field(default_factory=dict)
    endings: list[_Ending] = field(default_factory=list)


def same(value: object) -> object:
    return value


def always(value: object) -> Build:
    return lambda: value


class Grammar:
    def __init__(self) -> None:
        self._rules: list[Rule] = []

    def rule(self, label: str, pattern: str, build: Build = same, cost: int = 0, weak: bool = False) -> None:
        """A match of several symbols or of a plain word is sure, unless the rule is `weak`."""
        self._rules.append(Rule(label, pattern, build, cost, weak))

    @cached_property
    def _root(self) -> _Node:
        root = _Node()
        for rule in self._rules:
            for symbols, ending in _expand(rule):
                node = root
                for symbol in symbols:
                    node = node.next.get(symbol) or node.next.setdefault(symbol, _Node())
                node.endings.append(ending)
        return root

    def parse(self, tokens: Sequence[Token]) -> list[Cell]:
        """Works from the right, so that whatever a rule needs after its first symbol is already there."""
        chart: list[Cell] = [{} for _ in range(len(tokens) + 1)]
        openers = self._root.next
        for start in reversed(range(len(tokens))):
            ends = (start + 1, start + 2) if _hyphenated(tokens[start : start + 3]) else (start + 1,)
            agenda = [(s.label, Edge(end, s.value, 0, s.sure)) for s in tokens[start].senses for end in ends]
            for label, edge in agenda:  # It grows as rules fire.
                edges = chart[start].setdefault(label, {})
                rival = edges.get(edge.end)
                if edge.end - start > MAX_TOKENS or (rival and rival.cost <= edge.cost):
                    continue
                edges[edge.end] = edge
                if node := openers.get(label):
                    _follow(node, chart, (edge.value,), edge, agenda)
        return chart


def _expand(rule: Rule) -> Iterator[tuple[list[str], _Ending]]:
    parts = rule.pattern.split()
    choices = [part.rstrip("?").split("|") + [""] * part.endswith("?") for part in parts]
    valued = [n for n, part in enumerate(parts) if part[0].isupper()]
    for chosen in product(*choices):
        symbols = [symbol for symbol in chosen if symbol]
        arguments = tuple(n - chosen[:n].count("") if chosen[n] else None for n in valued)
        sure = not rule.weak and (len(symbols) > 1 or symbols[0].islower())
        yield symbols, _Ending(rule, arguments, sure)


def _follow(
    node: _Node, chart: list[Cell], values: tuple[object, ...], so_far: Edge, found: list[tuple[str, Edge]]
) -> None:
    end, _, cost, sure = so_far
    for rule, arguments, sure_rule in node.endings:
        value = rule.build(*[None if n is None else values[n] for n in arguments])
        if value is not None:
            found.append((rule.label, Edge(end, value, cost + rule.cost, sure or sure_rule)))
    if node.next:
        for label, edges in chart[end].items():
            if following := node.next.get(label):
                for edge in edges.values():
                    longer = Edge(edge.end, None, cost + edge.cost, sure or edge.sure)
                    _follow(following, chart, (*values, edge.value), longer, found)


def _hyphenated(three: Sequence[Token]) -> bool:
    """Whether a hyphen may just join two words, as in "10-minute". In "9-11" it always means "to"."""
    if len(three) < 3 or three[1].word not in ("-", "/"):
        return False
    left, _, right = three
    if left.word in ("am", "pm") or left.word.endswith("day"):
        return left.word.endswith("day") and three[1].word == "/"
    return right.start - left.end == 1 and (left.word.isalpha() or right.word.isalpha())


grammar = Grammar()
rule = grammar.rule
TO = "to|-|until|through"
