"""What one construction makes of a request, and how such readings rank."""

from dataclasses import dataclass, replace

from dispatcher.cache.example import Span
from dispatcher.cache.vocabulary import Doubt
from dispatcher.sdk.actions import Call

CLEAR_LEAD = 3


@dataclass(frozen=True)
class Candidate:
    calls: tuple[Call, ...]
    spans: tuple[Span, ...]
    construction: str
    example: str
    """The request that the construction came from."""
    literals: int
    free: int
    """Words in values that neither a type nor a known name vouches for."""
    support: int
    against: int
    taught: bool
    """By the user, as opposed to an agent's phrases."""
    merged: bool
    """No one example or explanation has this phrasing: it combines the phrases of several."""
    exact: bool
    """Even the words that may be left out are those of an example."""
    doubt: Doubt = Doubt.NONE
    named: int = 0
    corrected: int = 0
    ends_open: bool = False
    """Its last words are text that could have gone on."""

    @property
    def rank(self) -> tuple[int, ...]:
        """Lower is better. Support only orders candidates of equal rank."""
        return (
            self.doubt is Doubt.DISOWNED,
            self.free,
            bool(self.doubt),
            self.against * CLEAR_LEAD > self.support,
            -self.literals,
            -self.named,
            -self.corrected,
            self.merged,
            not self.exact,
            not self.taught,
        )

    def followed_by(self, rest: "Candidate", offset: int) -> "Candidate":
        """`rest` answers the request from the character `offset` on."""
        moved = (
            Span(s.parameter, s.start + offset, s.end + offset, s.call + len(self.calls)) for s in rest.spans
        )
        return replace(
            self,
            calls=self.calls + rest.calls,
            spans=(*self.spans, *moved),
            literals=self.literals + rest.literals,
            free=self.free + rest.free,
            support=min(self.support, rest.support),
            taught=self.taught and rest.taught,
            merged=self.merged or rest.merged,
        )
