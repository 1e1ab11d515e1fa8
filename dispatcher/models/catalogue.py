"""Which models Rote knows, and where each one lives on disk."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from dispatcher.models.errors import ModelError
from dispatcher.profile import cache_folder

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(:[\w.-]+)?", re.ASCII)


@cache
def catalogue() -> dict[str, Any]:
    return tomllib.loads((files("resources") / "models.toml").read_text(encoding="utf-8"))


def listing(name: str) -> dict[str, Any]:
    """The catalogue's entry for a language model; empty if it has none."""
    return dict(catalogue()["language"].get(name, {}))


def full_name(name: str | None) -> str:
    """The hub name (OWNER/MODEL, or OWNER/MODEL:QUANTISATION) or absolute path that a user's name means."""
    if not name:
        return str(catalogue()["default"])
    for known in catalogue()["language"]:
        if name.casefold() in (known.casefold(), known.partition("/")[2].casefold()):
            return str(known)
    path = Path(name.strip('"')).expanduser().absolute()
    if _HUB_NAME.fullmatch(name) and path.suffix.lower() != ".gguf" and not path.is_file():
        return name
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ModelError(f"{path.name} is not a GGUF model file.")
    except OSError as error:
        raise ModelError(
            f"I can't read {path}: {error.strerror}. Name a GGUF file, or a model on the hub as OWNER/MODEL."
        ) from error
    return str(path)


def model_file(name: str) -> Path:
    """Where the model with this full name is, once it is installed."""
    if Path(name).is_absolute():
        return Path(name)
    return cache_folder() / "models" / f"{re.sub('[/:]', '--', name)}.gguf"


def embedding_path() -> Path:
    return cache_folder() / "models" / str(catalogue()["embedding"]["repository"]).replace("/", "--")
