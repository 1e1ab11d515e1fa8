"""A store as a file: versioned JSON that holds its examples, their explanations and its deletions."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from dispatcher.cache.example import Example, Verdict
from dispatcher.cache.explanation import Explanation
from dispatcher.sdk import Call, Problem, read_text, write_file
from dispatcher.sdk.results import Frozen

FORMAT = "rote-constructions"
VERSION = 1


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
    examples: tuple[Saved, ...] = ()
    """Oldest first, for the newest wins."""
    deleted: tuple[str, ...] = ()


def write_store(path: Path, contents: Contents) -> None:
    body = {"format": FORMAT, "version": VERSION} | contents.model_dump(mode="json")
    write_file(path, json.dumps(body, ensure_ascii=False, indent=1).encode() + b"\n")


def read_json(path: Path) -> Any:
    try:
        body = json.loads(read_text(path))
        json.dumps(body, ensure_ascii=False).encode()  # Half of a surrogate pair could not be stored.
    except (ValueError, RecursionError) as error:
        raise Problem(f"{path.name} is not valid JSON: {error}.") from error
    return body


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
        return Contents.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise Problem(
            f"{path.name} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}."
        ) from error
