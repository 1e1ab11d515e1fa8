"""A store as a file: versioned JSON that holds its examples, their explanations and its deletions."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import FailFast, ValidationError

from dispatcher.admission import MAX_REQUEST
from dispatcher.cache.example import Example, Verdict
from dispatcher.cache.explanation import Explanation
from dispatcher.sdk import Call, Problem, read_text, write_file
from dispatcher.sdk.results import Frozen

FORMAT = "rote-constructions"
VERSION = 1
MAX_VALUES = 5_000_000
MAX_DEPTH = 50
MAX_ENTRIES = 1_000
"""In any one list or object within an example."""


class Saved(Frozen):
    """An example as it is kept. Where its values were said is worked out again on reading."""

    request: str
    calls: tuple[Call, ...]
    verdict: Literal["accepted", "edited", "disowned"] = "accepted"
    explanation: Explanation | None = None

    @classmethod
    def of(cls, example: Example) -> "Saved":
        return cls.model_validate(example, from_attributes=True)

    @property
    def example(self) -> Example:
        return Example(self.request, self.calls, Verdict(self.verdict), explanation=self.explanation)


class Contents(Frozen):
    examples: Annotated[tuple[Saved, ...], FailFast()] = ()
    """Oldest first, for the newest wins."""
    deleted: Annotated[tuple[str, ...], FailFast()] = ()


def write_store(path: Path, contents: Contents) -> None:
    body = {"format": FORMAT, "version": VERSION} | contents.model_dump(mode="json")
    write_file(path, json.dumps(body, ensure_ascii=False, indent=1).encode() + b"\n")


def read_json(path: Path) -> Any:
    text = read_text(path)
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise Problem(f"{path.name} is over the limit of {MAX_VALUES:,} values.")
    try:
        body = json.loads(text)
        _check_shape(path, body)
        # Neither half of a surrogate pair nor NaN could be stored.
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        raise Problem(f"{path.name} is not valid JSON: {error}.") from error
    return body


def _too_deep(path: Path) -> Problem:
    return Problem(f"{path.name} is nested over the limit of {MAX_DEPTH} levels.")


def _check_shape(path: Path, body: Any) -> None:
    level = [body]
    for depth in range(MAX_DEPTH + 1):
        level = [value for value in level if value and isinstance(value, dict | list)]
        # The two outer levels are the file and its list of examples.
        if depth >= 2 and max(map(len, level), default=0) > MAX_ENTRIES:
            raise Problem(f"{path.name} has an example with over {MAX_ENTRIES:,} values in one place.")
        if depth == MAX_DEPTH and level:
            raise _too_deep(path)
        level = [inner for value in level for inner in (value.values() if isinstance(value, dict) else value)]


def read_store(path: Path) -> Contents:
    body = read_json(path)
    if not isinstance(body, dict) or body.get("format") != FORMAT:
        raise Problem(
            f"{path.name} is not a store that Rote saved. For TypeAgent's files, use @const import."
        )
    if body.get("version") != VERSION:
        raise Problem(
            f"{path.name} is a store of version {body.get('version')}; this Rote reads version {VERSION}."
        )
    try:
        contents = Contents.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise Problem(
            f"{path.name} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}."
        ) from error
    if any(len(example.request) > MAX_REQUEST for example in contents.examples):
        raise Problem(f"{path.name} has a request over the limit of {MAX_REQUEST:,} characters.")
    return contents
