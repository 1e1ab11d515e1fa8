"""Reading the test-data files of Microsoft's TypeAgent."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError
from pydantic.alias_generators import to_camel

from dispatcher.admission import MAX_REQUEST
from dispatcher.cache.example import Example
from dispatcher.cache.explainers.checks import Checks, Standing
from dispatcher.cache.explainers.replies import Phrase, Phrases
from dispatcher.cache.explanation import Explanation
from dispatcher.cache.store_file import Saved, read_json
from dispatcher.cache.values import Specs, fault
from dispatcher.sdk import Call, Problem

MAX_EXAMPLES = 100_000


class _Theirs(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class _Action(_Theirs):
    full_action_name: str = ""
    action_name: str = ""
    schema_name: str = ""
    parameters: dict[str, JsonValue] | None = None


class _SubPhrase(_Theirs):
    text: str
    synonyms: list[str] = []
    is_optional: bool = False


class _Explanation(_Theirs):
    sub_phrases: list[_SubPhrase] = []


class _Entry(_Theirs):
    request: str = Field(pattern=r"\S", max_length=MAX_REQUEST)
    action: _Action | list[_Action]
    explanation: _Explanation | None = None


@dataclass
class Imported:
    examples: list[Saved] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    """How many entries were left out, by reason."""


def read_typeagent(path: Path, specs: Specs, others: Standing) -> Imported:
    """Blocks. An explanation that fails the checks against the `others` is dropped, and its pair is kept."""
    body = read_json(path)
    if not isinstance(body, dict) or not isinstance(body.get("entries"), list):
        raise Problem(f"{path.name} has no list of entries. For a store that Rote saved, use @const load.")
    if len(body["entries"]) > MAX_EXAMPLES:
        raise Problem(f"{path.name} is over the limit of {MAX_EXAMPLES:,} entries.")
    imported = Imported()
    for fields in body["entries"]:
        try:
            entry = _Entry.model_validate(fields)
        except ValidationError as error:
            imported.skipped[f"The entry has no valid {(*error.errors()[0]['loc'], 'request')[0]}."] += 1
            continue
        actions = entry.action if isinstance(entry.action, list) else [entry.action]
        calls = tuple(_call(action, body.get("schemaName")) for action in actions)
        if why := fault(calls, specs):
            imported.skipped[why] += 1
        else:
            example = Example(entry.request.strip(), calls)
            explanation = _explanation(entry, Checks("typeagent", example, specs, others))
            imported.examples.append(Saved(request=example.request, calls=calls, explanation=explanation))
    return imported


def _call(action: _Action, schema: Any) -> Call:
    name = action.full_action_name or f"{action.schema_name or schema}.{action.action_name}"
    return Call(action=name, parameters=action.parameters or {})


def _explanation(entry: _Entry, checks: Checks) -> Explanation | None:
    theirs = entry.explanation.sub_phrases if entry.explanation else []
    phrases = [Phrase(text=p.text, synonyms=p.synonyms[:8], optional=p.is_optional) for p in theirs]
    try:
        return checks.phrases(Phrases(phrases=phrases)) if phrases else None
    except ValueError:
        return None
