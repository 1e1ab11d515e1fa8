"""How a server is reached, read from the `mcpServers` JSON that other clients use."""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dispatcher.sdk import Problem

MAX_SERVERS = 50
MAX_NAME = 40

# Cards and the database hold only what is known not to be a secret. The rest goes to the keyring.
_OPTION = re.compile(r"-[a-zA-Z]|--[a-z]+(?:-[a-z]+)*")
_SECRET_OPTION = re.compile("-.*(?:key|token|secret|pass|auth|credential)", re.IGNORECASE)
_PACKAGE = re.compile(r"(?=.*(?:mcp|modelcontextprotocol))[a-z@/._-]+(?:(?:@|==|:)(?:[\d.]{1,12}|latest))?")
_USUAL_PATH = re.compile(r"(?:/(?:mcp|sse|api|v\d))*/?")
_SLOT = re.compile("«([^«»]+)»")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HTTP = ("http", "streamable-http", "streamable_http", "streamablehttp")


@dataclass(frozen=True, repr=False)
class Launch:
    """As stored and shown, each secret's place is held by its «name»."""

    command: str = ""
    args: list[str] = field(default_factory=list)
    cwd: str = ""
    env: dict[str, str] = field(default_factory=dict)
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    sse: bool = False

    @property
    def secret_names(self) -> list[str]:
        return _SLOT.findall("\n".join([*self.args, self.url, *self.env.values(), *self.headers.values()]))

    @property
    def unseen(self) -> list[str]:
        """The hidden parts that may say what is run or reached, and not only who asks."""
        return [name for name in self.secret_names if name.startswith(("argument ", "url "))]

    @property
    def exposes_secrets(self) -> bool:
        address = urlsplit(self.url)
        return address.scheme == "http" and address.hostname not in _LOOPBACK and bool(self.secret_names)

    def filled(self, secrets: Mapping[str, str]) -> "Launch":
        def fill(text: str) -> str:
            return _SLOT.sub(lambda slot: secrets[slot[1]], text)

        return replace(
            self,
            args=[fill(argument) for argument in self.args],
            url=fill(self.url),
            env={name: fill(value) for name, value in self.env.items()},
            headers={name: fill(value) for name, value in self.headers.items()},
        )

    def described(self) -> str:
        if self.url:
            return f"connect to {self.url}" + f", sending {', '.join(self.headers)}" * bool(self.headers)
        settings = f", setting {', '.join(self.env)}" * bool(self.env)
        return f"run {shlex.join([self.command, *self.args])}{f', in {self.cwd}' * bool(self.cwd)}{settings}"


@dataclass(frozen=True, repr=False)
class Entry:
    name: str
    launch: Launch
    secrets: dict[str, str]


def read_entries(text: str) -> list[Entry]:
    """No error quotes a value, for it may be a secret."""
    if text.lstrip().startswith('"'):  # READMEs often show an entry without the braces around it.
        text = f"{{{text}}}"
    try:
        found = json.loads(text)
    except json.JSONDecodeError as error:
        raise Problem(f"That is not JSON. {error.msg}: line {error.lineno}, column {error.colno}.") from None
    except (ValueError, RecursionError):
        raise Problem("That is not JSON that I can read.") from None
    if isinstance(found, dict):
        found = found.get("mcpServers", found.get("servers", found))
    if not isinstance(found, dict) or not all(isinstance(entry, dict) for entry in found.values()):
        raise Problem('I expected {"mcpServers": {"NAME": {"command": …}}}, or a "url" for the "command".')
    entries = [_entry(name, entry) for name, entry in found.items() if entry.get("disabled") is not True]
    if not 0 < len(entries) <= MAX_SERVERS:
        raise Problem(f"Give from 1 to {MAX_SERVERS} servers that are not disabled.")
    if len({entry.name for entry in entries}) < len(entries):
        raise Problem("Two of those servers' names differ only in case or punctuation.")
    return entries


def _entry(title: str, given: dict[str, Any]) -> Entry:
    name = re.sub("[^a-z0-9]+", "-", title.lower())[:MAX_NAME].strip("-")
    if not name:
        raise Problem("A server's name needs a letter from a to z, or a digit.")
    secrets: dict[str, str] = {}

    def hide(label: str, secret: str) -> str:
        if not secret:
            return ""
        secrets[label] = secret
        return f"«{label}»"

    try:
        return Entry(name, _launch(given, hide), secrets)
    except ValueError as error:
        raise Problem(f"The server {name}: {error}.") from None


def _launch(given: dict[str, Any], hide: Callable[[str, str], str]) -> Launch:
    command = _text(given.get("command"), "command").strip()
    url = _text(given.get("url") or given.get("serverUrl") or given.get("httpUrl"), "url")
    kind = _text(given.get("type"), "type").lower()
    if bool(command) == bool(url):
        raise ValueError('give it either a "command" or a "url"')
    if kind not in (("", "stdio") if command else ("", "sse", *_HTTP)):
        raise ValueError('its "type" must be stdio with a command, or http or sse with a url')
    if url:
        headers = {key: hide(key, value.strip()) for key, value in _settings(given, "headers").items()}
        return Launch(url=_address(url, hide), headers=headers, sse=kind == "sse")
    if not isinstance(args := given.get("args") or [], list):
        raise ValueError('"args" must be a list')
    cwd, env = _text(given.get("cwd"), "cwd"), _settings(given, "env")

    def plain(word: str) -> bool:
        with suppress(OSError, RuntimeError):  # Too long for a file's name, or no such user's home.
            if (Path.home() / Path(cwd).expanduser() / Path(word).expanduser()).exists():
                return True
        return word in ("run", *env) or bool(_PACKAGE.fullmatch(word))

    shown = _arguments([_text(argument, "args") for argument in args], plain, hide)
    return Launch(command, shown, cwd, {key: hide(key, value) for key, value in env.items()})


def _text(value: object, key: str) -> str:
    """Text that reads on a card as it runs."""
    text = str(value) if type(value) is int else "" if value is None else value
    if not isinstance(text, str) or not text.isprintable() or _SLOT.search(text):
        raise ValueError(f'"{key}" must be plain text, on one line')
    return text


def _settings(given: dict[str, Any], key: str) -> dict[str, str]:
    settings = given.get(key) or {}
    if not isinstance(settings, dict) or not all(re.fullmatch(r"[\w.-]+", n, re.ASCII) for n in settings):
        raise ValueError(f'"{key}" must map plain names to text')
    texts = {name: json.dumps(v) if isinstance(v, int | float) else v for name, v in settings.items()}
    for name, value in texts.items():
        if not isinstance(value, str) or not re.fullmatch("[^\0]*" if key == "env" else "[ -~]*", value):
            raise ValueError(f"the value of {name} must be plain text")
        if re.search(r"\$\{[\w:-]+\}", value):
            raise ValueError(f"I don't expand ${{…}}. Write the value of {name} in its place")
    return texts


def _arguments(args: list[str], plain: Callable[[str], bool], hide: Callable[[str, str], str]) -> list[str]:
    def shown(at: int, argument: str) -> str:
        option, equals, value = argument.partition("=")
        if not _OPTION.fullmatch(option):
            return value_of(args[at - 1] if at else "", argument, at)
        return option + equals + value_of(option, value, at)

    def value_of(option: str, value: str, at: int) -> str:
        if _OPTION.fullmatch(option) and _SECRET_OPTION.match(option):
            return hide(f"secret argument {at + 1}", value)
        return value if plain(value) else hide(f"argument {at + 1}", value)

    return [shown(at, argument) for at, argument in enumerate(args)]


def _address(url: str, hide: Callable[[str, str], str]) -> str:
    try:
        address = urlsplit(url)
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in address.netloc:
        raise ValueError('"url" must be an http or https address. A password goes in "headers"')
    path = address.path if _USUAL_PATH.fullmatch(address.path) else "/" + hide("url path", address.path[1:])
    return address._replace(path=path, query=hide("url query", address.query), fragment="").geturl()
