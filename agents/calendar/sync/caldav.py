"""The part of CalDAV (RFC 4791) that syncing needs."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from urllib.parse import quote, unquote, urljoin, urlsplit
from xml.etree.ElementTree import Element, ParseError

from agents.calendar.sync.web import Web
from dispatcher.sdk import Problem

_NAMESPACES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav", "s": "http://calendarserver.org/ns/"}
_DECLARATIONS = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in _NAMESPACES.items())
_ONLY_EVENTS = (
    '<c:filter><c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT"/></c:comp-filter></c:filter>'
)
_ABOUT_CALENDARS = (
    "d:resourcetype",
    "d:displayname",
    "d:current-user-privilege-set",
    "c:supported-calendar-component-set",
)


class Refused(Problem):
    """The server turned down this one request."""


class ChangedElsewhere(Exception):
    """The server's copy is no longer the one that a change was based on."""


@dataclass(frozen=True)
class Calendar:
    url: str
    name: str
    writable: bool


@dataclass(frozen=True)
class Resource:
    """One answer in a multistatus."""

    url: str
    properties: Element

    def find(self, path: str) -> list[Element]:
        return self.properties.findall(path, _NAMESPACES)

    def text(self, path: str) -> str:
        return self.properties.findtext(path, "", _NAMESPACES).strip()


def normal(url: str) -> str:
    """Servers differ in what they percent-encode, even between their own answers."""
    parts = urlsplit(url)
    segments = (quote(unquote(segment), safe="@") for segment in parts.path.split("/"))
    return parts._replace(path="/".join(segments)).geturl()


class CalDav:
    def __init__(self, web: Web) -> None:
        self._web = web

    async def discover(self, url: str) -> tuple[list[Calendar], str]:
        """The calendars at a server's, an account's or a calendar's address, and the user's mail address."""
        for start in (url, urljoin(url, "/.well-known/caldav")):
            try:
                here = await self._properties(start, "d:current-user-principal", *_ABOUT_CALENDARS)
            except Refused:
                continue
            calendars, address = _calendars([here]), ""
            if principal := here.text("d:current-user-principal/d:href"):
                wanted = "c:calendar-home-set", "c:calendar-user-address-set"
                user = await self._properties(urljoin(here.url, principal), *wanted)
                hrefs = (href.text or "" for href in user.find("c:calendar-user-address-set/d:href"))
                address = next((href[7:] for href in hrefs if href.lower().startswith("mailto:")), "")
                for home in [] if calendars else user.find("c:calendar-home-set/d:href"):
                    url = urljoin(user.url, (home.text or "").strip())
                    with suppress(Refused):  # A group's home may be listed, yet closed to this member.
                        calendars += _calendars(
                            await self._ask("PROPFIND", url, "d:propfind", _prop(*_ABOUT_CALENDARS), 1)
                        )
            if calendars:
                return calendars, address
        raise Problem(
            f"I found no CalDAV calendar at {self._web.host}. Check the address with your provider."
        )

    async def tag(self, url: str) -> str:
        found = await self._properties(url, "s:getctag", "d:sync-token")
        return found.text("s:getctag") or found.text("d:sync-token")

    async def etags(self, url: str) -> dict[str, str]:
        found = await self._ask("REPORT", url, "c:calendar-query", _prop("d:getetag") + _ONLY_EVENTS, 1)
        # Some servers list the calendar itself, with or without its last slash.
        items = (item for item in found if not item.url.endswith("/") and f"{item.url}/" != url)
        return {item.url: item.text("d:getetag") for item in items}

    async def fetch(self, url: str, items: Sequence[str]) -> list[tuple[str, str, str]]:
        """The address, ETag and text of each item that still exists."""
        hrefs = "".join(f"<d:href>{escape(urlsplit(item).path)}</d:href>" for item in items)
        found = await self._ask(
            "REPORT", url, "c:calendar-multiget", _prop("d:getetag", "c:calendar-data") + hrefs, None
        )
        return [
            (item.url, item.text("d:getetag"), text)
            for item in found
            if (text := item.text("c:calendar-data"))
        ]

    async def put(self, url: str, body: bytes, etag: str | None) -> str:
        """Create an item, or replace the version with this ETag. Returns the new ETag, if there is one."""
        condition = {"If-None-Match": "*"} if etag is None else {"If-Match": etag}
        reply = await self._web.send(
            "PUT", url, {"Content-Type": "text/calendar; charset=utf-8", **condition}, body
        )
        self._check(reply.status)
        # A compressing proxy weakens the tag, and a weak one never satisfies If-Match.
        return "" if (given := reply.headers.get("etag", "")).startswith("W/") else given

    async def delete(self, url: str, etag: str) -> None:
        reply = await self._web.send("DELETE", url, {"If-Match": etag})
        if reply.status != 404:
            self._check(reply.status)

    def _check(self, status: int) -> None:
        if status == 412:
            raise ChangedElsewhere
        if status >= 300:
            raise Refused(f"{self._web.host} refused it (HTTP {status}).")

    async def _properties(self, url: str, *names: str) -> Resource:
        found = await self._ask("PROPFIND", url, "d:propfind", _prop(*names), 0)
        return found[0] if found else Resource(url, Element("none"))

    async def _ask(self, method: str, url: str, root: str, content: str, depth: int | None) -> list[Resource]:
        body = f'<?xml version="1.0" encoding="utf-8"?><{root} {_DECLARATIONS}>{content}</{root}>'
        headers = {"Content-Type": "application/xml; charset=utf-8"}
        headers |= {} if depth is None else {"Depth": str(depth)}
        reply = await self._web.send(method, url, headers, body.encode())
        if reply.status != 207:
            raise Refused(f"{self._web.host} has no such calendar, or won't show it (HTTP {reply.status}).")
        try:
            return await asyncio.to_thread(_multistatus, reply.url, reply.body)
        except (ParseError, ValueError) as error:
            raise Refused(f"{self._web.host} gave an answer that I can't use.") from error


def _prop(*names: str) -> str:
    return f"<d:prop>{''.join(f'<{name}/>' for name in names)}</d:prop>"


def _multistatus(base: str, body: bytes) -> list[Resource]:
    from defusedxml.ElementTree import fromstring

    root, resources = fromstring(body), []
    # Taking either of these for a whole listing would read as "everything else was deleted".
    if root.tag != "{DAV:}multistatus" or any(" 507" in (s.text or "") for s in root.iter("{DAV:}status")):
        raise ValueError("not a whole multistatus")
    for response in root.findall("d:response", _NAMESPACES):
        properties = Element("found")
        for group in response.findall("d:propstat", _NAMESPACES):
            if " 200" in group.findtext("d:status", "", _NAMESPACES):
                properties.extend(group.findall("d:prop/*", _NAMESPACES))
        href = response.findtext("d:href", "", _NAMESPACES).strip()
        resources.append(Resource(normal(urljoin(base, href)), properties))
    return resources


def _calendars(resources: Sequence[Resource]) -> list[Calendar]:
    calendars = []
    for found in resources:
        holds = {kind.get("name") for kind in found.find("c:supported-calendar-component-set/*")}
        rights = {right.tag for right in found.find("d:current-user-privilege-set/d:privilege/*")}
        if found.find("d:resourcetype/c:calendar") and (not holds or "VEVENT" in holds):
            url = found.url.rstrip("/")
            writable = not rights or bool(rights & {"{DAV:}all", "{DAV:}write", "{DAV:}write-content"})
            calendars.append(
                Calendar(f"{url}/", found.text("d:displayname") or unquote(url.rpartition("/")[2]), writable)
            )
    return calendars
