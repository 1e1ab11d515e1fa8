"""The paths that a construction takes through the trie: its own words, and those its explanation allows."""

import json
from collections.abc import Iterator, Sequence

from dispatcher.cache.construction import Construction, Frame
from dispatcher.cache.explanation import Explanation, SubPhrase
from dispatcher.cache.trie import Part
from dispatcher.cache.wording import spelling


def plain_parts(frame: Frame, gaps: Sequence[str], phrases: Sequence[SubPhrase] = ()) -> list[Part]:
    parts = _gap_parts(gaps[0], phrases)
    for slot, gap in zip(frame.slots, gaps[1:], strict=True):
        parts += [slot.kind, *_gap_parts(gap, phrases)]
    return parts


def explained_parts(
    construction: Construction, explanation: Explanation
) -> Iterator[tuple[Frame, list[Part]]]:
    """The construction with its synonyms, and again for each other value that an implied one can have."""
    frame, gaps = construction.frame, construction.gaps
    yield frame, plain_parts(frame, gaps, explanation.phrases)
    for other in explanation.alternatives:
        implied = json.loads(frame.implied)
        old, new = spelling(other.text), spelling(other.words)
        changed = [f" {gap} ".replace(f" {old} ", f" {new} ", 1).strip() for gap in gaps]
        if (
            old
            and new
            and changed != list(gaps)
            and any(other.parameter in v for v in implied[other.call :][:1])
        ):
            implied[other.call][other.parameter] = other.value
            # The synonyms of the words that gave the old value would give the wrong one here.
            phrases = [
                phrase for phrase in explanation.phrases if f" {new} " not in f" {spelling(phrase.text)} "
            ]
            variant = frame._replace(implied=json.dumps(implied, sort_keys=True))
            yield variant, plain_parts(variant, changed, phrases)


def _gap_parts(gap: str, phrases: Sequence[SubPhrase]) -> list[Part]:
    for phrase in phrases:
        own = spelling(phrase.text)
        before, found, after = f" {gap} ".partition(f" {own} ")
        if own and found:
            options = {own, *filter(None, map(spelling, phrase.synonyms)), *[""] * phrase.optional}
            return [*_gap_parts(before.strip(), phrases), options, *_gap_parts(after.strip(), phrases)]
    return [(gap,)]
