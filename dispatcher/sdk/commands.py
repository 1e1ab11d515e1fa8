"""An @command is one decorated function: its signature gives the parser, the usage line and completion."""

import inspect
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NewType, TypeVar, Union, get_args, get_origin

from dispatcher.sdk.actions import Call
from dispatcher.sdk.results import Answer, Plan, Problem

Rest = NewType("Rest", str)
"""The rest of the line, exactly as typed."""

Reply = Answer | Plan | Call
F = TypeVar("F", bound=Callable[..., Awaitable[Reply]])

# Backslashes stay as typed, for Windows paths.
_WORD = re.compile(r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")
_SWITCH = {"on": True, "off": False}
_LONGEST_NAME = 255


def _plain(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        return next(option for option in get_args(annotation) if option is not NoneType)
    return annotation


def _choices(parameter: inspect.Parameter) -> Sequence[str]:
    kind = _plain(parameter.annotation)
    return tuple(_SWITCH) if kind is bool else get_args(kind) if get_origin(kind) is Literal else ()


def _shown(parameter: inspect.Parameter) -> str:
    return "|".join(_choices(parameter)) or parameter.name.upper()


def _path(word: str) -> Path:
    path = Path(word).expanduser().absolute()
    if "\0" in word or any(len(part) > _LONGEST_NAME for part in path.parts):
        raise ValueError("no file can have this name")
    return path


def _flags(parameter: inspect.Parameter) -> tuple[str, str]:
    return f"-{parameter.name[0]}", f"--{parameter.name}"


@dataclass(frozen=True)
class Command:
    """Positional parameters are arguments, and keyword-only booleans are flags (`all` is `-a`, `--all`).

    Arguments may be `str`, `int`, `Path`, `bool` (on|off), a `Literal` or `Rest`.
    """

    name: str
    run: Callable[..., Awaitable[Reply]]
    setup: str = ""
    """If given, the settings window offers the command under this label."""
    complete: Callable[[Any], Awaitable[Sequence[str]]] | None = None

    @property
    def help(self) -> str:
        return inspect.cleandoc(self.run.__doc__ or "")

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.run, eval_str=True).parameters.values())[1:]

    @property
    def usage(self) -> str:
        words = [f"@{self.name}"]
        for parameter in self._parameters:
            word = _shown(parameter)
            if parameter.kind is parameter.KEYWORD_ONLY:
                word = _flags(parameter)[0]
            elif parameter.kind is parameter.VAR_POSITIONAL:
                word = f"[{word}...]"
            words.append(word if parameter.default is parameter.empty else f"[{word}]")
        return " ".join(words)

    @property
    def choices(self) -> list[str]:
        arguments = (p for p in self._parameters if p.kind is not p.KEYWORD_ONLY)
        return [choice for parameter in arguments for choice in _choices(parameter)]

    def parse(self, text: str) -> tuple[list[Any], dict[str, bool]]:
        flags = {flag: p.name for p in self._parameters if p.kind is p.KEYWORD_ONLY for flag in _flags(p)}
        found = list(_WORD.finditer(text))
        words = [word for word in found if word[0] not in flags]
        positional = [p for p in self._parameters if p.kind is not p.KEYWORD_ONLY]
        arguments: list[Any] = []
        for parameter in positional:
            kind = _plain(parameter.annotation)
            if parameter.kind is parameter.VAR_POSITIONAL:
                taken, words = [word[word.lastindex or 0] for word in words], []
            elif not words:
                if parameter.default is parameter.empty:
                    raise self._misuse(f"{_shown(parameter)} is missing")
                break
            elif kind is Rest or (kind is Path and parameter is positional[-1] and len(words) > 1):
                taken, words = [text[words[0].start() : words[-1].end()]], []
            else:
                taken, words = [words[0][words[0].lastindex or 0]], words[1:]
            arguments += [self._convert(parameter, word) for word in taken]
        if words:
            raise self._misuse(f"I did not expect “{words[0][0]}”")
        return arguments, {flags[word[0]]: True for word in found if word[0] in flags}

    def _convert(self, parameter: inspect.Parameter, word: str) -> object:
        kind = _plain(parameter.annotation)
        if choices := _choices(parameter):
            if word.lower() not in choices:
                raise self._misuse(f"“{word}” is not one of {', '.join(choices)}")
            return _SWITCH[word.lower()] if kind is bool else word.lower()
        try:
            return _path(word) if kind is Path else kind(word)
        except (ValueError, RuntimeError, OSError):
            raise self._misuse(f"“{word}” is no {parameter.name.upper()}") from None

    def _misuse(self, cause: str) -> Problem:
        return Problem(f"{cause}. Usage: {self.usage}")


class Commands(list[Command]):
    """A family of commands."""

    def add(
        self, name: str, *, setup: str = "", complete: Callable[[Any], Awaitable[Sequence[str]]] | None = None
    ) -> Callable[[F], F]:
        """Register `@name`. The function may return a `Plan` to confirm first, or a `Call` to become."""

        def register(run: F) -> F:
            self.append(Command(name, run, setup, complete))
            return run

        return register
