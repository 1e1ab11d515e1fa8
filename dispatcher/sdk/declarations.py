"""Reads a prompt, a mode or a flow from its file. A fault is reported with the file's name and line."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import TypeVar

from pydantic import ValidationError

from dispatcher.sdk.modes import Mode, Prompt
from dispatcher.sdk.results import Problem

D = TypeVar("D", bound=Prompt | Mode)

MAX_CHARACTERS = 100_000
MAX_KEY_PARTS = 50
# tomllib needs memory by the square of a dotted key's length.
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_KEY_PARTS}}}"""
)
_FRONT_MATTER = re.compile(r"\+\+\+([ \t\r]*+\n.*?)^\+\+\+[ \t\r]*$", re.DOTALL | re.MULTILINE)


def parse_declaration(kind: type[D], file_name: str, text: str) -> D:
    """A prompt is its template, after optional TOML between `+++` lines. The others are TOML."""
    if len(text) > MAX_CHARACTERS:
        raise Problem(f"{file_name} is over the limit of {MAX_CHARACTERS:,} characters.")
    values, toml = {"name": PurePosixPath(file_name).stem}, text
    if kind is Prompt:
        front = _FRONT_MATTER.match(text)
        toml, values["template"] = (front[1], text[front.end() :].strip()) if front else ("", text.strip())
    if _LONG_KEY.search(toml):
        raise Problem(f"{file_name} is nested too deeply.")
    try:
        return kind(**(values | tomllib.loads(toml)))
    except RecursionError:
        raise Problem(f"{file_name} is nested too deeply.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        cause = (
            fault["msg"]
            .removeprefix("Value error, ")
            .replace("Extra inputs are not permitted", "no such setting")
        )
        if fault["loc"]:
            cause = f"{'.'.join(map(str, fault['loc']))}: {cause}"
        raise Problem(
            f"{file_name}, line {line_of(text, cause.partition(':')[0].split('.'))}: {cause}."
        ) from None
    except ValueError as error:  # Bad TOML, or a number with thousands of digits.
        line = re.search(r"line (\d+)", str(error))
        cause = re.split(r" \(at | for integer", str(error))[0]
        raise Problem(f"{file_name}, line {line[1] if line else len(text.splitlines())}: {cause}.") from None


def line_of(text: str, keys: Sequence[str]) -> int:
    """The line of the last of these words, each looked for after the one before; as a key if possible."""
    place = 0
    for key in map(re.escape, keys):
        as_key = re.compile(rf"(?:^[ \t]*|[\[.{{,] ?){key}(?=\s*[=\].])", re.MULTILINE)
        if found := as_key.search(text, place) or re.compile(rf"\b{key}\b").search(text, place):
            place = found.start()
    return text.count("\n", 0, place) + 1
