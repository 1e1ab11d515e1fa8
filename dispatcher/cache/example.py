"""What the cache learns from, and what it answers with."""

from dataclasses import dataclass, field
from enum import StrEnum

from dispatcher.cache.explanation import Explanation
from dispatcher.sdk.actions import Call


class Verdict(StrEnum):
    PHRASE = "phrase"
    """One of an agent's example phrases."""
    ACCEPTED = "accepted"
    EDITED = "edited"
    DISOWNED = "disowned"


@dataclass(frozen=True)
class Span:
    """Where in the request a value, one item of it, or one piece of a time was said."""

    parameter: str
    start: int
    end: int
    call: int = 0


@dataclass(frozen=True)
class Example:
    request: str
    calls: tuple[Call, ...]
    """Empty for a request that no action fits."""
    verdict: Verdict = Verdict.ACCEPTED
    spans: tuple[Span, ...] | None = None
    """None until the example is aligned. A parameter with no span is implied by the phrasing."""
    line: int = field(default=0, compare=False)
    """For a phrase, the line of its agent's file. The expansions of one line share it."""
    explanation: Explanation | None = None


@dataclass(frozen=True)
class Match:
    calls: tuple[Call, ...]
    confidence: float = 1.0
    construction: str | None = None
    """The id of the construction that matched; None when the judge answered alone."""
    verbatim: bool = False
    """The user accepted this request before, word for word."""
