"""Where a user's things are kept."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path, user_data_path


def cache_folder() -> Path:
    """For what can be downloaded or derived again. All profiles share it."""
    return user_cache_path("rote", appauthor=False)


@dataclass(frozen=True)
class Profile:
    name: str
    folder: Path

    @classmethod
    def named(cls, name: str = "default") -> "Profile":
        if not re.fullmatch(r"\w[\w .-]{0,63}", name):
            raise ValueError(f"“{name}” is no profile name: use up to 64 letters, digits, dots and dashes.")
        home = os.environ.get("ROTE_HOME") or user_data_path("rote", appauthor=False)
        return cls(name, Path(home).expanduser().absolute() / name)

    @property
    def database(self) -> Path:
        return self.folder / "rote.db"

    def create(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
