"""Finds the times in a whole request."""

import re

from dispatcher.sdk.times.chart import Cell, grammar
from dispatcher.sdk.times.phrases import JOINING, is_complete
from dispatcher.sdk.times.words import Token, tokenize

_LOOKS_BACK = re.compile(
    r"\b(?:did|didn['’]?t|was|were|had|happened|missed|ago|yesterday|last time"
    r"|have i (?:had|been|got(?:ten)?|received))\b",
    re.IGNORECASE,
)
_AFTER_A_TIME = {"with", "and", "to", "for", "about", "at", "in", "on", "please", "so", "that", "called"}
_STREETS = {"street", "saint", "road", "rd", "avenue", "ave", "lane", "boulevard", "blvd"}


def looks_back(request: str) -> bool:
    """Whether a request is about the past, so that "Monday" in it is the last one."""
    return _LOOKS_BACK.search(request) is not None


def find_times(request: str) -> list[tuple[int, int]]:
    """The character spans of the longest phrases that are surely times or durations."""
    tokens = tokenize(request)
    chart = grammar.parse(tokens)
    spans, start = [], 0
    while start < len(tokens):
        ends = sorted(chart[start].get("PHRASE", ()), reverse=True)
        end = next((end for end in ends if _is_meant(tokens, chart, start, end)), None)
        if end:
            spans.append((tokens[start].start, tokens[end - 1].end))
        start = end or start + 1
    return spans


def _is_meant(tokens: list[Token], chart: list[Cell], start: int, end: int) -> bool:
    phrases = chart[start]["PHRASE"]
    phrase, following = phrases[end], [token.word for token in tokens[end : end + 3]]
    if not is_complete(phrase.value):
        return False
    if "MONTH" in chart[start] and start and tokens[start - 1].word == "my":
        return True
    if not following or not following[0].isalpha():
        # With nothing after them, "for 6" and "sat" are times as well.
        lone_weekday = "WEEKDAY" in chart[start] and not (start and tokens[start - 1].word in ("the", "a"))
        return phrase.sure or lone_weekday or "SLASHED" in chart[start] or tokens[start].word in ("for", "in")
    if following[0] in _AFTER_A_TIME:
        return phrase.sure
    if tokens[end - 1].word.isdecimal() and not _STREETS.isdisjoint(following[1:]):
        return False
    # In "tomorrow 5 people come", the last piece is a mere number that belongs to what follows.
    splits = ((head, chart[middle].get("PIECE", {}).get(end)) for middle, head in phrases.items())
    return phrase.sure and not any(
        last and not last.sure and "time" in last.value and head.cost + JOINING + last.cost == phrase.cost
        for head, last in splits
    )
