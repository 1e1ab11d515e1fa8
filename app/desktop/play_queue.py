"""Which file plays next."""

import random
from collections.abc import Sequence


class PlayQueue:
    def __init__(self) -> None:
        self.shuffle = self.repeat = False
        self._paths: list[str] = []
        self._order: list[int] = []
        """Places in `_paths`, as they will be played."""
        self._at = 0

    @property
    def current(self) -> str | None:
        return self._paths[self._order[self._at]] if self._at < len(self._order) else None

    def upcoming(self, most: int) -> list[str]:
        again = self._order[: self._at] if self.repeat else []
        return [self._paths[place] for place in (self._order[self._at + 1 :] + again)[:most]]

    def replace(self, paths: Sequence[str]) -> None:
        self._paths, self._order, self._at = list(paths), list(range(len(paths))), 0
        if self.shuffle:
            random.shuffle(self._order)

    def extend(self, paths: Sequence[str]) -> None:
        self._order += range(len(self._paths), len(self._paths) + len(paths))
        self._paths += paths

    def set_shuffle(self, shuffle: bool) -> None:
        """The current file stays. Without shuffle, the queue goes on from its first place there."""
        if shuffle and not self.shuffle:
            rest = self._order[self._at + 1 :]
            self._order[self._at + 1 :] = random.sample(rest, len(rest))
        elif not shuffle:
            if self.current is not None:
                self._at = sorted(self._order).index(self._order[self._at])
            self._order.sort()
        self.shuffle = shuffle

    def advance(self) -> None:
        self._at = min(self._at + 1, len(self._order))
        self._wrap()

    def back(self) -> None:
        self._at = max(self._at - 1 if self._at or not self.repeat else len(self._order) - 1, 0)

    def rewind(self) -> None:
        self._at = 0

    def drop(self) -> None:
        """Forget the current file, so that a repeat does not try it for ever."""
        del self._order[self._at : self._at + 1]
        self._wrap()

    def _wrap(self) -> None:
        if self.repeat and self.current is None:
            self.rewind()
