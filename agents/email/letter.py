"""An outgoing email, and its forms: card lines, MIME bytes, a mailto: link."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from email import encoders, policy
from email.header import Header
from email.message import EmailMessage, Message
from email.utils import format_datetime
from typing import Any
from urllib.parse import quote, urlencode

from agents.email.account import Account
from dispatcher.sdk import Untrusted, one_line

# Headers are set already encoded. Left to itself, the library would decode "=?utf-8?q?=0A?=" in a subject.
_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")


@dataclass(frozen=True, repr=False)
class Letter:
    """Replies and forwards carry outside text, so it leaves here only to be shown, stored or sent."""

    to: list[str]
    subject: str
    body: str
    thread: list[str] = field(default_factory=list)
    """The ids of the messages that it answers."""
    source: str = ""
    """The key of the email that it answers, or whose attachments it carries."""
    attachments: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, to: Sequence[str], subject: str | None, body: str | None, **more: Any) -> "Letter":
        distinct = {address.lower(): address for address in to}
        return cls(list(distinct.values()), one_line(subject or ""), body or "", **more)

    @property
    def fingerprint(self) -> str:
        content = asdict(self) | {"to": sorted(address.lower() for address in self.to)}
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()

    @property
    def recipients(self) -> Untrusted:
        return Untrusted(", ".join(self.to))

    @property
    def lines(self) -> list[Untrusted]:
        """Everything that would be sent."""
        lines = [f"To: {self.recipients.reveal()}", f"Subject: {self.subject or '(none)'}"]
        lines += [f"Attached: {name}" for name in self.attachments]
        return [Untrusted(line) for line in (*lines, self.body) if line]

    @property
    def mailto(self) -> str:
        fields = {"subject": self.subject, "body": "\r\n".join(self.body.splitlines())}
        query = urlencode({name: text for name, text in fields.items() if text}, quote_via=quote)
        return f"mailto:{','.join(quote(address, safe='@') for address in self.to)}?{query}".rstrip("?")

    def encode(
        self, account: Account, message_id: str, now: datetime, attachments: Sequence[Message]
    ) -> bytes:
        message = EmailMessage(_POLICY)
        message.set_content(self.body)
        if attachments:
            message.make_mixed()
            for part in attachments:
                message.attach(_in_ascii(part))  # type: ignore[arg-type]
        headers = {
            "From": f"{_display_name(account.name)} <{account.address}>" if account.name else account.address,
            "To": ",\n ".join(self.to),
            "Subject": _encoded(self.subject),
            "Date": format_datetime(now),
            "Message-ID": message_id,
            "In-Reply-To": "".join(self.thread[-1:]),
            "References": "\n ".join(self.thread),
        }
        for name, value in headers.items():
            if value:
                message.set_raw(name, value)
        return message.as_bytes()


def _in_ascii(attachment: Message) -> Message:
    """Mail may arrive with raw bytes in it, which not every server passes on."""
    for part in attachment.walk():
        if not part.is_multipart() and (not (text := str(part.get_payload())).isascii() or "\0" in text):
            encoders.encode_base64(part)
            del part["Content-Transfer-Encoding"]
            part["Content-Transfer-Encoding"] = "base64"
    return attachment


def _is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text and len(text) < 900


def _encoded(text: str) -> str:
    return text if _is_plain(text) else Header(text, "utf-8", header_name="Subject").encode()


def _display_name(name: str) -> str:
    return json.dumps(name) if _is_plain(name) else _encoded(name)  # JSON quotes as a header does.
