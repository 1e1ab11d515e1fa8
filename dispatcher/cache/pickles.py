"""Reads the large pickles that the cache keeps of what it has derived."""

import gc
import pickle
from pathlib import Path
from typing import Any


def unpickle(path: Path, stamp: bytes = b"") -> Any:
    """None if the file is missing or damaged, or does not start with the stamp: it is then made again."""
    gc.disable()  # Collecting while thousands of objects are made takes longer than making them.
    try:
        with path.open("rb") as file:
            return pickle.load(file) if file.read(len(stamp)) == stamp else None
    except Exception:  # Unpickling can raise anything.
        return None
    finally:
        gc.enable()
