"""Reads email addresses."""

import re

_LOCAL = r"[A-Za-z0-9!#$%&'*+/=^_`{}~-]+"
_ADDRESS = re.compile(rf"({_LOCAL}(?:\.{_LOCAL})*)@([\w-]+(?:\.[\w-]+)+|localhost)")
_NAMED = re.compile(r"[^<>@]*<([^<>]*)>")


def as_address(text: str) -> str | None:
    """The address in "ana@example.org" or "Ana <ana@example.org>", as SMTP needs it. Else None."""
    text = text.strip().removeprefix("mailto:").rstrip(".")
    named = _NAMED.fullmatch(text)
    found = _ADDRESS.fullmatch(named[1] if named else text)
    if not found or len(found[0]) > 254:
        return None
    try:
        return f"{found[1]}@{found[2].encode('idna').decode().lower()}"
    except UnicodeError:
        return None
