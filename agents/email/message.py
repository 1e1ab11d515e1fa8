"""A received email. All of its text is someone else's, and may be malformed in any way."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from email import message_from_bytes, policy
from email.message import Message
from email.utils import getaddresses
from functools import cached_property

from agents.email.addresses import as_address
from agents.email.html_text import html_to_text
from dispatcher.sdk import Problem, Thing, Untrusted, one_line

HEADERS = ("From", "Subject")
"""All that a list of results needs."""

MAX_DEPTH = 30
_MAX_HEADER = 4000
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class _Part(Message):
    """The parser takes time by the square of a header's parameters, and by its depth for every line."""

    depth = 0

    def set_raw(self, name: str, value: str) -> None:
        super().set_raw(name, value[:_MAX_HEADER] if name.lower().startswith("content-") else value)

    def attach(self, payload: Message | str) -> None:
        if self.depth >= MAX_DEPTH:
            raise Problem("That email is nested too deeply for me to read.")
        if isinstance(payload, _Part):
            payload.depth = self.depth + 1
        super().attach(payload)


def _decoded(raw: str) -> str:
    """Read as free text, which unlike the parsers of structured headers accepts anything."""
    try:
        return one_line(str(policy.default.header_factory("Subject", one_line(raw[:_MAX_HEADER]))))
    except ValueError:
        return one_line(raw[:_MAX_HEADER].encode("ascii", "replace").decode())


def _text(part: Message) -> str:
    data = part.get_payload(decode=True)
    if not isinstance(data, bytes):
        return ""
    charset = part.get_content_charset("utf-8")
    try:
        # Mail that claims to be ASCII or Latin-1 is often more than that.
        text = data.decode({"us-ascii": "utf-8", "iso-8859-1": "cp1252"}.get(charset, charset), "replace")
    except (LookupError, ValueError):
        text = data.decode(errors="replace")
    return _CONTROL.sub("", html_to_text(text) if part.get_content_subtype() == "html" else text).strip()


def _is_text(part: Message) -> bool:
    attached = part.get_content_disposition() == "attachment" or part.get_filename()
    return part.get_content_type() in ("text/plain", "text/html") and not attached


def _children(part: Message) -> list[Message]:
    payload = part.get_payload() if part.get_content_maintype() == "multipart" else None
    return [child for child in payload if isinstance(child, Message)] if isinstance(payload, list) else []


def _body(part: Message) -> str:
    if _is_text(part):
        return _text(part)
    texts = filter(None, map(_body, _children(part)))
    # Alternatives come plainest first.
    return next(texts, "") if part.get_content_subtype() == "alternative" else "\n\n".join(texts)


def _attachments(part: Message) -> Iterator[Message]:
    if part.get_content_maintype() != "multipart" and not _is_text(part):
        yield part
    for child in _children(part):
        yield from _attachments(child)


@dataclass(frozen=True)
class Mail:
    key: str
    at: datetime
    unread: bool
    size: int
    raw: bytes = field(repr=False)
    """As much as was fetched: some headers, the start, or all of it."""

    @cached_property
    def _message(self) -> Message:
        return message_from_bytes(self.raw, _Part)

    def parsed(self) -> "Mail":
        """Do the slow part now, for a caller that is off the event loop."""
        _ = self.body
        return self

    def _header(self, name: str) -> str:
        return next((str(value) for key, value in self._message.raw_items() if key.lower() == name), "")

    def _people(self, name: str) -> list[tuple[str, str]]:
        # Parentheses nest, and the parser recurses on them.
        text = one_line(self._header(name)[:_MAX_HEADER])
        return getaddresses([text]) if text.count("(") + text.count(":") < 100 else []

    @cached_property
    def _from(self) -> tuple[str, str]:
        people = self._people("from")
        name, address = next((person for person in people if "@" in person[1]), (self._header("from"), ""))
        return _decoded(name), as_address(address) or ""

    @property
    def sender_name(self) -> Untrusted:
        return Untrusted(self._from[0] or self._from[1] or "(unknown sender)")

    @property
    def sender_address(self) -> Untrusted:
        return Untrusted(self._from[1])

    @property
    def sender(self) -> Untrusted:
        """With the address, since anyone can claim a name."""
        name, address = self._from
        return Untrusted(f"{name} <{address}>") if name and address else self.sender_name

    @property
    def reply_to(self) -> list[Untrusted]:
        asked = [address for _, text in self._people("reply-to") if (address := as_address(text))]
        return [Untrusted(address) for address in asked or [self._from[1]] if address]

    @cached_property
    def subject(self) -> Untrusted:
        return Untrusted(_decoded(self._header("subject")) or "(no subject)")

    @property
    def thread(self) -> list[str]:
        """The ids that a reply refers to, this message's last."""
        earlier = _MESSAGE_ID.findall(self._header("references") or self._header("in-reply-to"))
        return earlier[:1] + earlier[1:][-18:] + _MESSAGE_ID.findall(self._header("message-id"))[:1]

    @cached_property
    def body(self) -> Untrusted:
        return Untrusted(_body(self._message))

    @property
    def attachments(self) -> list[Message]:
        return list(_attachments(self._message))

    @property
    def attachment_names(self) -> list[Untrusted]:
        return [
            Untrusted(_decoded(part.get_filename() or part.get_content_type())) for part in self.attachments
        ]

    @property
    def thing(self) -> Thing:
        return Thing(kind="email", key=self.key, label=f"{self.sender.reveal()}: {self.subject.reveal()}")
