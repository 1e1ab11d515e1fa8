"""The installed programs: desktop entries, the Start menu, or Applications. All of it blocks."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from agents.desktop.naming import named
from dispatcher.sdk import one_line

_ESCAPES = {"s": " ", "n": " ", "t": " ", "r": " "}


@dataclass(frozen=True)
class Program:
    key: str
    name: str
    path: Path
    aliases: tuple[str, ...] = ()
    """Its untranslated name, and what its windows may call it."""
    kinds: tuple[str, ...] = ()
    """Such as "Web Browser"."""
    keywords: tuple[str, ...] = ()


def find(words: str, programs: list[Program], *, slips: bool = True) -> list[Program]:
    return named(
        words,
        programs,
        lambda program: [program.name],
        lambda program: program.aliases,
        lambda program: program.kinds,
        lambda program: program.keywords,
        slips=slips,
    )


def installed() -> list[Program]:
    if sys.platform == "win32":
        homes = filter(None, map(os.environ.get, ("APPDATA", "PROGRAMDATA")))
        found = shortcuts([Path(home, "Microsoft/Windows/Start Menu/Programs") for home in homes])
    elif sys.platform == "darwin":
        found = bundles([Path.home() / "Applications", Path("/Applications"), Path("/System/Applications")])
    else:
        home = os.environ.get("XDG_DATA_HOME") or str(Path.home() / ".local/share")
        shared = (os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
        found = entries([Path(data, "applications") for data in (home, *shared) if data.startswith("/")])
    return sorted(found, key=lambda program: program.name.casefold())


def shortcuts(menus: list[Path]) -> list[Program]:
    paths = (path for menu in menus for path in menu.rglob("*.lnk"))
    # "Uninstall Skype" must never be what "Skype" means.
    return _by_file_name(path for path in paths if "uninstall" not in path.stem.lower())


def bundles(folders: list[Path]) -> list[Program]:
    paths = (path for folder in folders for depth in ("*.app", "*/*.app") for path in folder.glob(depth))
    return _by_file_name(path for path in paths if path.parent.suffix != ".app")


def _by_file_name(paths: Iterator[Path]) -> list[Program]:
    first = {path.stem: path for path in reversed(list(paths))}
    return [Program(name, name, path) for name, path in first.items()]


def entries(folders: list[Path]) -> list[Program]:
    """The first folder with an entry decides, so the user's own can replace or hide the system's."""
    paths: dict[str, Path] = {}
    for folder in folders:
        for path in folder.rglob("*.desktop"):
            paths.setdefault("-".join(path.relative_to(folder).with_suffix("").parts), path)
    return [program for key, path in paths.items() if (program := _entry(key, path))]


def _entry(key: str, path: Path) -> Program | None:
    locales = _locales()
    fields = _fields(path, locales)
    if not _is_shown(fields):
        return None

    def spellings(field: str) -> list[str]:
        keys = (*(f"{field}[{locale}]" for locale in locales), field)
        return [one_line(fields[key]) for key in keys if fields.get(key)]

    name, *untranslated = spellings("Name")
    # A command with arguments may be a mere launcher, as in "flatpak run …".
    command = re.fullmatch(r'"?(?:\S*/)?([^\s"]+)"?(?: %\w)*', fields.get("Exec", ""))
    aliases = (*untranslated, *spellings("StartupWMClass"), key, *(command.groups() if command else ()))
    categories = re.sub("(?<=[a-z])(?=[A-Z])", " ", fields.get("Categories", ""))
    keywords = ";".join([*spellings("Keywords"), categories]).split(";")
    return Program(key, name, path, aliases, tuple(spellings("GenericName")), tuple(filter(None, keywords)))


def _fields(path: Path, locales: list[str]) -> dict[str, str]:
    """The main group alone, and of its many translations only the user's."""
    try:
        text = path.read_text("utf-8", errors="replace") if path.is_file() else ""
    except OSError:
        return {}
    group = text.partition("[Desktop Entry]")[2].partition("\n[")[0]
    lines = re.findall(rf"\n(\w+(?:\[(?:{'|'.join(map(re.escape, locales))})\])?) *= *(.*)", group)
    return {key: re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), value.strip()) for key, value in lines}


def _is_shown(fields: dict[str, str]) -> bool:
    desktops = set(os.environ.get("XDG_CURRENT_DESKTOP", "").split(":")) - {""}
    return (
        fields.get("Type") == "Application"
        and bool(fields.get("Name"))
        and "true" not in (fields.get("Hidden"), fields.get("NoDisplay"))
        and desktops.isdisjoint(fields.get("NotShowIn", "").split(";"))
        and ("OnlyShowIn" not in fields or not desktops.isdisjoint(fields["OnlyShowIn"].split(";")))
        and (not fields.get("TryExec") or shutil.which(fields["TryExec"]) is not None)
    )


def _locales() -> list[str]:
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "C")
    country = re.split("[.@]", locale)[0]
    return [country, country.partition("_")[0]]
