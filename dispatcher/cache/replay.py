"""Measuring how the cache learns: answer each row of a corpus, then learn it."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, JsonValue, ValidationError

from dispatcher.cache.align import aligned
from dispatcher.cache.cache import Cache
from dispatcher.cache.embedding import load_encoder
from dispatcher.cache.example import Example
from dispatcher.cache.index import Index
from dispatcher.cache.judge.training import train_further
from dispatcher.cache.values import meaning
from dispatcher.models.install import embedding_folder
from dispatcher.sdk.actions import Call
from dispatcher.sdk.results import Problem

_SENTENCES_KEPT = 30_000


class _Row(BaseModel):
    request: str
    action: str | None
    parameters: dict[str, JsonValue] | None = None

    @property
    def calls(self) -> tuple[Call, ...]:
        return (Call(action=self.action, parameters=self.parameters or {}),) if self.action else ()


def replay(rows: Iterable[Any]) -> Iterator[dict[str, Any]]:
    """A prediction for each row, from an empty store with no agents. The row's label is the verdict on it."""
    cache = Cache({}, Index({}), load_encoder(embedding_folder()))
    cache.read = lru_cache(_SENTENCES_KEPT)(cache.read)  # training reads every request again and again
    listed: Counter[tuple[str, str]] = Counter()
    for number, fields in enumerate(rows, 1):
        row = _checked(fields, number)
        if cache.stale:
            cache.judge = train_further(cache.judge, cache.examples, cache.specs, cache.read)
        started = time.perf_counter()
        match = cache.lookup(row.request, None, {})
        call = _as_labelled(match.calls[0], listed) if match else None
        ms = round((time.perf_counter() - started) * 1000, 3)
        yield {"action": call and call.action, "parameters": call.parameters if call else {}, "ms": ms}

        if match:
            cache.record(match.confidence, meaning(match.calls) == meaning(row.calls))
        cache.learn(aligned(Example(row.request, row.calls), cache.specs))
        for name, value in (row.parameters or {}).items():
            if isinstance(value, str) or (isinstance(value, list) and len(value) == 1):
                listed[row.action or "", name] += 1 if isinstance(value, list) else -1


def _checked(fields: Any, number: int) -> _Row:
    try:
        return _Row.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"])
        raise Problem(
            f"Row {number} needs a request, an action and parameters ({where}{first['msg']})."
        ) from error


def _as_labelled(call: Call, listed: Counter[tuple[str, str]]) -> Call:
    """With no schema, a lone value is a list only where the corpus mostly writes it as one."""
    lone = {
        name: value[0]
        for name, value in call.parameters.items()
        if isinstance(value, list) and len(value) == 1 and listed[call.action, name] < 0
    }
    return call.with_values(**lone)
