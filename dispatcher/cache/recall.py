"""What the user taught or disowned, word for word. The newest verdict on a request stands."""

from collections.abc import Sequence

from dispatcher.cache.example import Example, Verdict
from dispatcher.cache.tokens import request_key
from dispatcher.cache.values import meaning
from dispatcher.sdk.actions import Call


class Recall:
    def __init__(self) -> None:
        self._taught: dict[str, Example] = {}
        self._disowned: set[tuple[str, str]] = set()

    def add(self, example: Example) -> None:
        pair = key, meant = request_key(example.request), meaning(example.calls)
        if example.verdict is Verdict.DISOWNED:
            self._disowned.add(pair)
            if key in self._taught and meaning(self._taught[key].calls) == meant:
                del self._taught[key]
        else:
            self._disowned.discard(pair)
            self._taught[key] = example

    def get(self, request: str) -> Example | None:
        return self._taught.get(request_key(request))

    def refuses(self, request: str, calls: Sequence[Call]) -> bool:
        return bool(self._disowned) and (request_key(request), meaning(calls)) in self._disowned
