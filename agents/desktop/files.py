"""Opening a file or a folder in the program that the user has for it."""

import asyncio
import hashlib
import os
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agents.desktop.actions import OpenFile
from agents.desktop.agent import agent
from agents.desktop.naming import MOST_CHOICES, named
from agents.desktop.starting import start
from dispatcher.sdk import Card, Choice, Context, Effect, Plan, Problem, Question, Result, one_line

MOST_ENTRIES = 20_000

# What is safe is listed, as no list of what some system would run is ever complete.
_DOCUMENT = re.compile(
    r"\.(txt|md|rst|log|csv|tsv|json|toml|ya?ml|pdf|epub|rtf|od[tspg]|docx|xlsx|pptx|ics|vcf|zip"
    r"|png|jpe?g|gif|webp|bmp|tiff?|heic|avif|mp[34]|m4[av]|flac|og[gv]|opus|wav|mkv|webm|mov|avi)",
    re.IGNORECASE,
)
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"MZ", b"[Desktop Entry]")


@agent.outside(Effect.PASSING)
async def open_file(action: OpenFile, ctx: Context) -> Plan:
    found = await asyncio.to_thread(_find, action.path)
    if not found:
        raise Problem(f"I found no file or folder called “{action.path}”. Try its whole path.")
    if len(found := [path for path in found if _key(path) == action.chosen] or found) > 1:
        choices = [Choice(label=_label(path), value=_key(path)) for path in found[:MOST_CHOICES]]
        raise Question("chosen", "Which one?", choices)
    path = await asyncio.to_thread(found[0].resolve)  # A link is judged by what it leads to.
    label = _label(path)

    async def run() -> Result:
        await asyncio.to_thread(start, "open", path, label)
        return Result(text=f"Opened {label}.", brief="Opened it.")

    if await asyncio.to_thread(_is_inert, path):
        return Plan(f"Open {label}", run)
    warning = "This is not a plain document. Opening it may run it as a program."
    return Plan(Card(text=f"Open {label}", warnings=[warning], effect=Effect.FINAL), run)


def _find(words: str) -> list[Path]:
    """By path, as one of the usual folders, or by name anywhere in them."""
    words = words.strip().strip('"“”')
    if re.match(r"[\\/]{2}", words):  # Even looking at a Windows share would sign in to that machine.
        raise Problem("I don't open network shares.")
    with suppress(OSError, RuntimeError):  # A name that is too long, or the home of no user.
        if words and (path := Path.home() / Path(words).expanduser()).exists():
            return [path]
    if re.search(r"[\\/]", words):
        return []
    usual = _usual_folders()
    if names := named(words, list(usual), lambda name: [name], slips=False):
        return [usual[name] for name in names]
    everything = list(islice(_walk(list(usual.values())), MOST_ENTRIES))
    return named(words, everything, lambda path: (path.name, path.stem), slips=False)


def _usual_folders() -> dict[str, Path]:
    import platformdirs

    names = ("desktop", "documents", "downloads", "music", "pictures", "videos")
    folders = {name: getattr(platformdirs, f"user_{name}_path")() for name in names} | {"home": Path.home()}
    return {name: folder for name, folder in folders.items() if folder.is_dir()}


def _walk(roots: list[Path]) -> Iterator[Path]:
    """The shallowest first. It passes over what is hidden, and follows no link to a folder."""
    waiting = deque(dict.fromkeys(roots))
    while waiting:
        with suppress(OSError), os.scandir(waiting.popleft()) as entries:
            for entry in entries:
                if not entry.name.startswith("."):
                    yield (path := Path(entry.path))
                    if entry.is_dir(follow_symlinks=False) and path not in roots:
                        waiting.append(path)


def _is_inert(path: Path) -> bool:
    if path.is_dir():
        return not (sys.platform == "darwin" and path.suffix)  # There, a program is a folder.
    if not path.is_file():
        raise Problem(f"{_label(path)} is not a file or a folder.")
    try:
        with path.open("rb") as file:
            return bool(_DOCUMENT.fullmatch(path.suffix)) and not file.read(16).startswith(_PROGRAM_STARTS)
    except OSError as error:
        raise Problem(f"I can't read {_label(path)}: {error.strerror}.") from error


def _key(path: Path) -> str:
    """Someone else may have named the file, so an answer does not spell it out."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


def _label(path: Path) -> str:
    short = Path("~", path.relative_to(Path.home())) if Path.home() in path.parents else path
    return one_line(os.fsencode(short).decode(errors="replace"))
