"""What is to be translated, and what any model's answer must satisfy."""

from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from dispatcher.cache.example import Example, Match
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import ActionSpec, InvalidCall, Kind, Reading
from dispatcher.sdk.text import split_items

Shortlist = Sequence[tuple[str, float, Sequence[Example]]]
"""The likeliest actions, best first, each with its probability and its nearest examples."""

Guess = Callable[[str], Awaitable[Sequence[Match]]]
"""The cache's best readings of a text, however doubtful."""

MAX_CALLS = 8


@dataclass(frozen=True)
class Translation:
    calls: tuple[Call, ...]
    """The fallback action, or none, when nothing fits."""
    tokens: int = 0


@dataclass(frozen=True)
class Task:
    request: str
    specs: Mapping[str, ActionSpec]
    allowed: Container[str]
    shortlist: Shortlist
    reading: Reading
    avoid: Sequence[tuple[Call, ...]] = ()

    def offers(self, action: str) -> bool:
        """Whether a model may choose this action. The fallback is what choosing none means."""
        return action in self.specs and action in self.allowed and not self.specs[action].fallback

    @property
    def fallback(self) -> tuple[Call, ...]:
        names = [name for name, spec in self.specs.items() if spec.fallback and name in self.allowed]
        return tuple(Call(action=name) for name in names[:1])

    def call(self, action: str, words: Mapping[str, JsonValue]) -> Call:
        """A model's answer in the form that is learned. Raises `InvalidCall`."""
        visible = {parameter.name: parameter for parameter in self.specs[action].visible}
        given: dict[str, JsonValue] = {}
        for name, value in words.items():
            if value in (None, "", []):
                continue
            if name not in visible:
                known = ", ".join(visible) or "none"
                raise InvalidCall(f"{action} has no parameter “{name}”. Its parameters: {known}.")
            is_one_text = visible[name].kind is Kind.TEXTS and isinstance(value, str)
            given[name] = [*split_items(str(value))] if is_one_text else value
        call = Call(action=action, parameters=given)
        self.specs[action].resolve(call, self.reading)
        return call
