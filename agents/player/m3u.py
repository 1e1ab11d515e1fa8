"""Reads and extends .m3u playlists. Blocking."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from dispatcher.sdk import Problem, read_text, write_file

SUFFIXES = {".m3u", ".m3u8"}
AUDIO_SUFFIXES = {".mp3", ".flac", ".ogg", ".oga", ".opus", ".m4a", ".m4b", ".wav", ".wma", ".aif", ".aiff"}
MOST_ENTRIES = 50_000


@dataclass(frozen=True)
class Contents:
    paths: list[str]
    missing: int
    """Entries that are no audio file on this machine. A stream's address is one: it is never fetched."""


def read(playlist: Path) -> Contents:
    entries = [line for line in map(str.strip, _lines(playlist)) if line and not line.startswith("#")]
    if len(entries) > MOST_ENTRIES:
        raise Problem(f"{playlist.name} is over the limit of {MOST_ENTRIES:,} entries.")
    paths = [path for entry in entries if (path := _locate(entry, playlist.parent))]
    return Contents(paths, len(entries) - len(paths))


def append(playlist: Path, paths: Sequence[str]) -> None:
    """Creates the file if need be. Paths are relative, so that the folder can be moved or copied."""
    lines = _lines(playlist) if playlist.exists() else ["#EXTM3U"]
    for path in paths:
        entry = os.path.relpath(path, playlist.parent) if Path(path).anchor == playlist.anchor else path
        lines.append(f"./{entry}" if entry[0] == "#" or entry[0].isspace() else entry)
    write_file(playlist, "\n".join([*lines, ""]).encode())


def local_path(url: str) -> str | None:
    """The path in a file: URL."""
    from urllib.request import url2pathname

    return url2pathname(urlsplit(url).path) if re.match("file:(//(localhost)?/|/[^/])", url, re.I) else None


def _lines(playlist: Path) -> list[str]:
    return re.split(r"\r\n?|\n", read_text(playlist).rstrip())


def _locate(entry: str, folder: Path) -> str | None:
    # A Windows share is left alone, as even looking at it would sign in to that machine.
    if re.match(r"[\\/]{2}", entry):
        return None
    for spelling in (local_path(entry) or entry, entry.replace("\\", "/")):
        path = os.path.normpath(folder / spelling)
        if Path(path).suffix.lower() in AUDIO_SUFFIXES and os.path.isfile(path):  # noqa: PTH113 (never raises)
            return path
    return None
