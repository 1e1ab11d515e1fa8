"""The entry points. So far they read ISO times and plain digits only."""

from datetime import datetime

from dispatcher.sdk.times.values import Duration, Leaning, When


def parse_when(words: str, now: datetime, leaning: Leaning = Leaning.FUTURE) -> When:
    return When(text=words, start=datetime.fromisoformat(words))


def parse_duration(words: str) -> Duration:
    return Duration(text=words, seconds=int(words.removesuffix(" seconds")))


def parse_number(words: str) -> int | float:
    return int(words)


def is_when(words: str) -> bool:
    return words[:4].isdecimal() and words[4:5] == "-"


def is_duration(words: str) -> bool:
    return words.endswith(" seconds")


def is_number(words: str) -> bool:
    return words.isdecimal()


def find_times(request: str) -> list[tuple[int, int]]:
    return [(0, len(request))] if is_when(request) else []


def looks_back(request: str) -> bool:
    return "did" in request.split()
