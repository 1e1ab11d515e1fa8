"""Reads web addresses from the user's words."""

import ipaddress
import re
from urllib.parse import urlsplit

from dispatcher.sdk import Problem

LONGEST_ADDRESS = 8000
_BARE = re.compile(
    r"(?:localhost|(?:[\w-]+\.)+[^\W\d_]{2,}|\d+(?:\.\d+){3}|\[[\da-f:]+\])(?::\d+)?(?:[/?#]\S*)?", re.I
)
_SCHEME = re.compile(r"[a-z][a-z\d+.-]*:\S", re.I)
_PORTS = {"http": 80, "https": 443}


def web_address(words: str) -> str | None:
    """The address that the words spell, or None if they are only a name. Other schemes are refused."""
    text = words.strip().strip("<>\"“”'").rstrip(".,!")
    if _BARE.fullmatch(text):
        return checked(f"{'http' if is_near(f'http://{text}') else 'https'}://{text}")
    return checked(text) if _SCHEME.match(text) else None


def checked(address: str) -> str:
    if not origin_of(address):
        raise Problem("That is not a web address. I take only those that begin with http:// or https://.")
    # A backslash ends the host for a browser and not for Python, and a name before "@" hides the real one.
    if (
        len(address) > LONGEST_ADDRESS
        or not address.isprintable()
        or re.search(r"[@\\ ]", urlsplit(address).netloc)
    ):
        raise Problem("I can't use that address: it is too long, or holds a password or an odd character.")
    return address


def origin_of(address: str) -> str:
    """As a browser writes it. Empty for anything but a web address."""
    try:
        parts = urlsplit(address)
        host, port = parts.hostname, parts.port
    except ValueError:
        return ""
    if parts.scheme not in _PORTS or not host:
        return ""
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, _PORTS[parts.scheme]) else f":{port}")


def is_near(address: str) -> bool:
    """On this machine or its own network, where servers seldom have a certificate."""
    try:
        host = urlsplit(address).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_private
    except ValueError:
        return False
