"""Reads "it", "that list" and "the second one" against recent results."""

import re
from collections.abc import Sequence

from dispatcher.sdk.results import Problem, Question, Thing
from dispatcher.sdk.text import counted, fold

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_HANDLE = re.compile(r"#([\w.-]+):(.+)", re.DOTALL)
_POINTER = re.compile(r"(?:it|them|him|her|(?:the )?same|(?:that|this|those|these)(?: (?P<noun>\w+))?)")
_POSITION = re.compile(
    rf"(?:the |number )?(?:(?P<word>{'|'.join(_ORDINALS)}|last)|(?P<digits>\d{{1,3}})(?:st|nd|rd|th))"
    r"(?: (?P<noun>\w+))?|number (?P<number>\d{1,3})"
)


POINTING = rf"(?:it|(?:that|this)(?: one)?|the (?:{'|'.join(_ORDINALS)}|last|\d{{1,3}}(?:st|nd|rd|th)) one)"
"""The pattern of words that point at a thing without saying what kind it is."""


def is_reference(words: object) -> bool:
    """Whether these words could point at an earlier result instead of naming something."""
    if isinstance(words, list):
        return any(map(is_reference, words))
    if not isinstance(words, str):
        return False
    return bool(
        _HANDLE.fullmatch(words) or _POINTER.fullmatch(fold(words)) or _POSITION.fullmatch(fold(words))
    )


def position(words: str, nouns: Sequence[str] = ()) -> int | None:
    """The index that "the second one" names; -1 for "the last one"."""
    found = _POSITION.fullmatch(fold(words))
    if not found or found["noun"] not in (None, "one", *nouns):
        return None
    if found["word"]:
        return -1 if found["word"] == "last" else _ORDINALS.index(found["word"])
    number = int(found["digits"] or found["number"])
    return number - 1 if number else None


def refer(
    recent: Sequence[Sequence[Thing]], kind: str, parameter: str, words: str | None, nouns: Sequence[str]
) -> str | None:
    if not words:
        return None
    if handle := _HANDLE.fullmatch(words):
        return handle[2] if handle[1] == kind else None
    nouns = (kind, *nouns)
    pointer, index = _POINTER.fullmatch(fold(words)), position(words, nouns)
    if index is None and not (pointer and pointer["noun"] in (None, "one", *nouns)):
        return None
    things = latest(recent, kind) if index is None else _listing(recent, kind)
    if not things:
        raise Question(parameter, f"Which {kind} do you mean?")
    # After a timer, "it" is not the event from three requests ago.
    stale = re.fullmatch(POINTING, fold(words)) and not latest(recent[:1], kind)
    if stale or (index is None and len(things) > 1):
        raise Question.among(parameter, f"Which {kind} do you mean?", things)
    if (index or 0) >= len(things):
        raise Problem(f"I showed only {counted(len(things), kind)}.")
    return things[index or 0].key


def latest(recent: Sequence[Sequence[Thing]], kind: str) -> list[Thing]:
    of_kind = ([thing for thing in things if thing.kind == kind] for things in recent)
    return next(filter(None, of_kind), [])


def outdate(older: Sequence[Sequence[Thing]], found: Sequence[Thing]) -> list[Sequence[Thing]]:
    """What is left of older results after a search. Even if it found just one, that is "the first one"."""
    kinds = {thing.kind for thing in found}
    return [kept for things in older if (kept := [thing for thing in things if thing.kind not in kinds])]


def _listing(recent: Sequence[Sequence[Thing]], kind: str) -> list[Thing]:
    """What "the second one" counts in. Opening or changing one of a list leaves that list in force."""
    since: set[str] = set()
    for things in filter(None, (latest([shown], kind) for shown in recent)):
        if len(things) > 1:
            return things if since <= {thing.key for thing in things} else latest(recent, kind)
        since.add(things[0].key)
    return latest(recent, kind)
