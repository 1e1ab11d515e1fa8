"""How a server is reached, read from the `mcpServers` JSON that other clients use."""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from dispatcher.sdk import Problem

MAX_SERVERS = 50
MAX_NAME = 40

_SECRET_WORD = "(?:key|token|secret|password)"
_SECRET_FLAG = re.compile(rf"--?[\w-]*{_SECRET_WORD}", re.IGNORECASE)
_TOKEN = r"[\w.~+/=%-]+"
_WITHIN_ARGUMENT = re.compile(
    rf"(://[^\s/:@]*:(?=[^\s/]+@)|{_SECRET_WORD}=|Bearer )((?<=:)[^\s/]+(?=@)|{_TOKEN})", re.IGNORECASE
)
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
    return Launch(
        command,
        _arguments([_text(argument, "args") for argument in args], hide),
        _text(given.get("cwd"), "cwd"),
        {key: hide(key, value) for key, value in _settings(given, "env").items()},
    )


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


def _arguments(args: list[str], hide: Callable[[str, str], str]) -> list[str]:
    def shown(at: int, argument: str) -> str:
        if at and _SECRET_FLAG.fullmatch(args[at - 1]) and re.fullmatch(f"(?!-){_TOKEN}", argument):
            return hide(f"argument {at + 1}", argument)
        return _WITHIN_ARGUMENT.sub(
            lambda found: found[1] + hide(f"argument {at + 1} at {found.start(2)}", found[2]), argument
        )

    return [shown(at, argument) for at, argument in enumerate(args)]


def _address(url: str, hide: Callable[[str, str], str]) -> str:
    try:
        address = urlsplit(url)
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in address.netloc:
        raise ValueError('"url" must be an http or https address. A password goes in "headers"')
    return address._replace(query=hide("url query", address.query), fragment="").geturl()
