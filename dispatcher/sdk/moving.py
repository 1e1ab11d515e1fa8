"""Reads how far a request moves something that already has a time."""

import re
from datetime import timedelta

from dispatcher.sdk.results import Choice, Question
from dispatcher.sdk.times import When, parse_duration

_LATER = re.compile(r"\b(back|postpone|delay|later)\b", re.IGNORECASE)
_PERHAPS_EARLIER = re.compile(r"\b(up|forwards?|ahead|earlier|sooner|bring)\b", re.IGNORECASE)


def shift_of(to: When, request: str, parameter: str = "to") -> timedelta | None:
    """What to add to the old time, or None if `to` names the new one.

    In "push it back an hour" the direction is outside `to`. People use "forward" both ways, so it is asked.
    """
    length = re.sub(r"(?i)^(?:by|for) ", "", to.text.strip())
    try:
        seconds = 0 if re.match(r"(?i)(?:in|to|until)\b", length) else parse_duration(length).seconds
    except ValueError:
        seconds = 0
    if not seconds:
        return to.shift
    if _LATER.search(request) and not _PERHAPS_EARLIER.search(request):
        return timedelta(seconds=seconds)
    ways = [f"{length} {way}" for way in ("earlier", "later")]
    raise Question(parameter, "Earlier or later?", [Choice(label=way, value=way) for way in ways])
