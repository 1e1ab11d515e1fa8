"""A backup's file: a zip of `backup.json` and the profile's folder. Everything here blocks."""

import errno
import os
import re
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from importlib.metadata import version
from pathlib import Path
from typing import IO

from pydantic import BaseModel

from dispatcher.sdk import Problem, one_line
from dispatcher.upkeep.snapshot import Damaged

DATABASE = "rote.db"
_MANIFEST = "backup.json"
_FOLDER = "profile/"
_MAX_MANIFEST_BYTES = 10_000
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EACCES)
_NEVER_CARRIED = (
    *("*.judge", "*.pickle"),  # Derived, and loading one runs whatever is in it.
    *("*.lock", "*.sock", "*.address", "*.token", ".rote-*"),  # Of one run, on one computer.
    *("rote.db-*", "rote-before-*"),
)
_FOLDER_MARKS = ("CACHEDIR.TAG", "Local State", "Last Version")
"""Of a cache, and of a browser's folder, which holds cookies and passwords."""


class _Manifest(BaseModel):
    rote: str
    files: int


def _is_carried(name: str) -> bool:
    plain = name.lower().partition("::")[0].rstrip(". ")  # Some systems take all these for one name.
    return not any(fnmatchcase(plain, pattern) for pattern in _NEVER_CARRIED)


def own_files(folder: Path) -> dict[str, Path]:
    """What a profile holds beside its database, by relative name. A link counts as what it points to."""

    def walk(here: Path, above: frozenset[Path]) -> Iterator[Path]:
        for path in sorted(here.iterdir()):
            if not _is_carried(path.name):
                continue
            if path.is_file():
                yield path
            elif path.is_dir() and not any((path / mark).exists() for mark in _FOLDER_MARKS):
                real = path.resolve()
                if not any(outer.is_relative_to(real) for outer in above):
                    yield from walk(path, above | {real})

    found = walk(folder, frozenset({folder.resolve()})) if folder.is_dir() else ()
    return {path.relative_to(folder).as_posix(): path for path in found if path != folder / DATABASE}


def pack(files: Mapping[str, Path], target: Path) -> None:
    manifest = _Manifest(rote=version("rote-assistant"), files=len(files))
    target.touch(0o600)
    with target.open("wb") as stream:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr(_MANIFEST, manifest.model_dump_json())
            for name, path in files.items():
                try:
                    archive.write(path, _FOLDER + name)
                except UnicodeEncodeError:
                    raise Problem(f"Rename {name!a} in the profile: its name is not valid text.") from None
        stream.flush()
        os.fsync(stream.fileno())


def unpack(file: Path, folder: Path) -> None:
    """Into an empty folder, as plain files that are their owner's alone. Every checksum is verified."""
    try:
        with zipfile.ZipFile(file) as archive:
            entries = _entries(archive, file)
            targets = [_target(entry.filename, folder.resolve(), file) for entry in entries]
            if sum(entry.file_size for entry in entries) > shutil.disk_usage(folder).free:
                raise Problem(f"There is not room to unpack {file.name} in {folder.parent}.")
            for entry, target in zip(entries, targets, strict=True):
                if _is_carried(target.name):
                    with archive.open(entry) as stream:
                        write_privately(stream, target)
    except Problem:
        raise
    except Exception as error:  # zipfile and its decompressors raise nearly anything on a bad file.
        if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
            raise
        raise Problem(f"{file.name} is damaged, or is not a backup of Rote's.") from error


def write_privately(stream: IO[bytes], target: Path) -> None:
    for parent in reversed(target.parents):
        if not parent.exists():
            parent.mkdir(0o700)
    target.touch(0o600, exist_ok=False)
    with target.open("wb") as written:
        shutil.copyfileobj(stream, written)
        written.flush()
        os.fsync(written.fileno())


def _entries(archive: zipfile.ZipFile, file: Path) -> list[zipfile.ZipInfo]:
    with archive.open(_MANIFEST) as stream:
        manifest = _Manifest.model_validate_json(stream.read(_MAX_MANIFEST_BYTES))
    if _release(manifest.rote) > _release(version("rote-assistant")):
        raise Problem(
            f"{file.name} was made by a newer Rote ({one_line(manifest.rote)}). Upgrade Rote first."
        )
    entries = [entry for entry in archive.infolist() if entry.filename != _MANIFEST]
    if len(entries) != manifest.files or _FOLDER + DATABASE not in archive.namelist():
        raise Damaged(file.name)
    return entries


def _release(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)[:3]]


def _target(name: str, folder: Path, file: Path) -> Path:
    target = (folder / name.removeprefix(_FOLDER)).resolve()
    if not name.startswith(_FOLDER) or folder not in target.parents:
        raise Problem(f"{file.name} holds a path outside the profile: {one_line(name)[:200]}")
    return target
