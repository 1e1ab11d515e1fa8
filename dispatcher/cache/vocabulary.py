"""What the examples show about each parameter, and from that, when a value is a near miss."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import StrEnum

from dispatcher.cache.construction import Construction
from dispatcher.cache.example import Example
from dispatcher.cache.tokens import words
from dispatcher.cache.wording import (
    ADVERBS,
    ARTICLES,
    CONNECTIVES,
    FILLERS,
    FUNCTION_WORDS,
    NEGATIONS,
    POINTERS,
)
from dispatcher.sdk.schema import Kind
from dispatcher.sdk.text import fold
from dispatcher.sdk.times import find_times

_PROSE_WORDS = 2.5
_COMMON_LITERAL = 3
_SHARED_VALUES = 0.2


class Doubt(StrEnum):
    NONE = ""
    NEGATION = "negation"
    QUALIFIER = "qualifier"
    """A slot took words that look like more than a value: "jazz *on Friday*"."""
    SWAPPED = "swapped"
    """A value is known in another role."""
    GENERAL = "general"
    """Only words that any question has, around an unknown name: "what is on the *moon*"."""
    AMBIGUOUS = "ambiguous"
    DISOWNED = "disowned"
    """The construction has been wrong as often as right."""


@dataclass(slots=True)
class Habits:
    """How one parameter's values have looked."""

    values: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    length: int = 0
    articles: dict[str, int] = field(default_factory=dict)
    """How many more times each article stood before a value than in it."""

    def see(self, value: str, before: str = "") -> None:
        if (folded := fold(value)) not in self.values:
            said = [token.text for token in words(value)]
            self.values.add(folded)
            self.words.update(said)
            self.length += len(said)
            for word, change in ((before, 1), ("".join(said[:1]), -1)):
                if word in ARTICLES:
                    self.articles[word] = self.articles.get(word, 0) + change

    @property
    def is_prose(self) -> bool:
        """A message rather than a name. One long title is not enough to say so."""
        return self.length >= _PROSE_WORDS * (len(self.values) + 1)


class Vocabulary:
    def __init__(self) -> None:
        self.habits: defaultdict[str, defaultdict[str, Habits]] = defaultdict(_habits_by_path)
        """By action, then by parameter."""
        self._literals: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._anywhere: Counter[str] = Counter()
        self._verbs: set[str] = set()
        self._timed: set[str] = set()

    def see_values(self, example: Example) -> None:
        for span in example.spans or ():
            habits = self.habits[example.calls[span.call].action][span.parameter]
            before = example.request[: span.start].rstrip().rpartition(" ")[2].lower()
            habits.see(example.request[span.start : span.end], before)

    def see_construction(self, construction: Construction) -> None:
        actions = construction.frame.actions
        self._verbs.update(construction.gaps[0].split()[:1] if actions else ())
        said = set(construction.wording.split())
        for action in actions:
            self._literals[action].update(said)
        self._anywhere.update(said if construction.frame.slots else ())
        for slot in construction.frame.slots:
            if slot.kind in (Kind.WHEN, Kind.DURATION):
                self._timed.update(actions[call] for call, _ in slot.targets)

    def doubt(self, action: str, path: str, value: str, *, is_name: bool, opens: bool, thin: bool) -> Doubt:
        """Why the words of an unknown value may not be one.

        `opens`: nothing stands before it in the request. `thin`: a single word anchors the construction.
        """
        habits, said = self.habits[action][path], [token.text for token in words(value)]
        prose = habits.is_prose and not is_name
        if not NEGATIONS.isdisjoint(said) and (opens or not prose):
            return Doubt.NEGATION
        suspect = (
            FUNCTION_WORDS.issuperset(said)
            or said[0] in CONNECTIVES
            or (opens and said[0] in self._verbs)
            or (not prose and any(self._is_phrasing(word, action, habits, thin) for word in said))
            or (not prose and len(said) > 1 and said[-1] in ADVERBS)
            or (not prose and len(said) > 1 and any(start for start, _ in find_times(value)))
        )
        return Doubt.QUALIFIER if suspect else Doubt.NONE

    def are_alike(self, action: str, one: str, other: str) -> bool:
        """Whether two parameters take the same values, as an origin and a destination do."""
        these, those = (self.habits[action][path].values for path in (one, other))
        return len(these & those) > _SHARED_VALUES * min(len(these), len(those))

    def hides_a_time(self, action: str, value: str) -> bool:
        return action in self._timed and bool(find_times(value))

    def _is_phrasing(self, word: str, action: str, habits: Habits, thin: bool) -> bool:
        """Whether the word belongs to the sentence around a name, rather than to the name."""
        as_literal = self._literals[action][word]
        if word in CONNECTIVES or word in POINTERS or word in FILLERS:
            return as_literal > 0 or word not in habits.words
        if thin:  # One verb says little: "open calendar" is not for "open <sender>".
            as_literal = self._anywhere[word]
        return as_literal >= _COMMON_LITERAL and word not in habits.words and word not in FUNCTION_WORDS


def _habits_by_path() -> defaultdict[str, Habits]:
    return defaultdict(Habits)
