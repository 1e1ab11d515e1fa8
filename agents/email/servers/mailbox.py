"""What Rote asks of an IMAP server. Everything here blocks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from agents.email.message import HEADERS, Mail
from dispatcher.sdk import Problem, fold

if TYPE_CHECKING:
    from imapclient import IMAPClient

_INBOX = "INBOX"
_DAY = timedelta(days=1)
# Without an index a server reads every body to search them, so the newest mail is tried first.
_FIRST_WINDOW = 200
# Servers take commands of about 8,000 bytes, and imaplib takes answers of 1,000,000.
_MOST_IN_COMMAND = 500
_MOST_IN_ANSWER = 50_000
_SENDERS_AT_ONCE = 100
_LISTED = f"BODY.PEEK[HEADER.FIELDS ({' '.join(HEADERS)})]"
# Leaves out what would be syntax in an IMAP command. Servers match substrings, so little is lost.
_WORD = re.compile(r'[^\s\x00-\x1f\x7f(){}\[\]%*"\\]+')


def search_words(text: str) -> list[str]:
    return [word for found in _WORD.findall(text) if (word := found.strip(".,;:!?'“”‘’<>"))]


@dataclass(frozen=True)
class Query:
    sender: Sequence[str] = ()
    """Words that must all be in the sender's name or address..."""
    addresses: Sequence[str] = ()
    """...unless it is one of these."""
    about: Sequence[str] = ()
    span: tuple[datetime, datetime] | None = None
    unread: bool | None = None

    def criteria(self) -> list[object]:
        # Flat, in prefix notation: the library cannot put text that is not ASCII inside parentheses.
        criteria: list[object] = ["UNDELETED"]
        for word in self.sender or [""]:
            senders = list(filter(None, (*self.addresses, word)))
            criteria += ["OR"] * (len(senders) - 1) + [item for text in senders for item in ("FROM", text)]
        for word in self.about:
            criteria += ["OR", "SUBJECT", word, "BODY", word]
        if self.unread is not None:
            criteria.append("UNSEEN" if self.unread else "SEEN")
        return criteria

    def is_from(self, mail: Mail) -> bool:
        """A server matches any part of the header, so it finds "dan" in Jordan and ana@ in diana@."""
        if mail.sender_address.reveal().lower() in map(str.lower, self.addresses):
            return True
        sender = fold(mail.sender.reveal())
        starts = (re.search(f"(?<![a-z]){re.escape(fold(word))}", sender) for word in self.sender)
        return bool(self.sender) and all(starts)


@dataclass(frozen=True)
class Found:
    mails: list[Mail]
    """Newest first."""
    total: int | None
    """None when there were plenty, and older mail was not searched."""


class Mailbox:
    """The inbox, opened read-only so that looking changes no flag."""

    def __init__(self, client: "IMAPClient") -> None:
        self.client = client
        client.normalise_times = False
        self._examine()

    def refresh(self) -> None:
        """Take in new mail. Opening a big folder again costs more than searching it."""
        if self._examining and self._count:
            self.client.noop()
        else:
            self._examine()

    def _examine(self) -> None:
        folder = self.client.select_folder(_INBOX, readonly=True)
        self._validity, self._count = folder[b"UIDVALIDITY"], folder[b"EXISTS"]
        self._examining = True

    def search(self, query: Query, limit: int) -> Found:
        uids: list[int] = []
        unchecked: list[int] = []
        headers: dict[int, Mail] = {}
        # "*" is an error in an empty folder, to servers that follow the letter.
        end = max(self.client.search(["UID", "*"]), default=0) if self._count else 0
        window = _FIRST_WINDOW if query.about else end if self._count <= _MOST_IN_ANSWER else _MOST_IN_ANSWER
        while (end or unchecked) and len(uids) <= limit:
            if unchecked:
                batch, unchecked = unchecked[:_SENDERS_AT_ONCE], unchecked[_SENDERS_AT_ONCE:]
                headers |= self._fetch(batch, _LISTED)
                uids += [uid for uid in batch if uid in headers and query.is_from(headers[uid])]
                continue
            start = max(1, end - window + 1)
            matches = self._matching(["UID", f"{start}:{end}", *query.criteria()], query.span)
            (unchecked if query.sender or query.addresses else uids).extend(matches)
            end, window = start - 1, window * 10
        headers = headers or self._fetch(uids[:limit], _LISTED)
        mails = [headers[uid] for uid in uids[:limit] if uid in headers]
        total = None if end or unchecked else len(uids)
        return Found(sorted(mails, key=lambda mail: mail.at, reverse=True), total)

    def get(self, key: str, limit: int) -> Mail:
        """The message, or its first `limit` bytes."""
        for mail in self._fetch([self._uid(key)], f"BODY.PEEK[]<0.{limit}>").values():
            return mail
        raise Problem("That email is no longer in the inbox.")

    def flag(self, key: str, flag: str) -> None:
        self._examining = False
        self._validity = self.client.select_folder(_INBOX)[b"UIDVALIDITY"]
        self.client.add_flags([self._uid(key)], [flag], silent=True)

    def file_as_sent(self, message: bytes, message_id: str) -> None:
        """Put a copy in the Sent folder, if there is one and the server has not done so itself."""
        if folder := self.client.find_special_folder(rb"\Sent"):
            self._examining = False
            self.client.select_folder(folder, readonly=True)
            if not self.client.search(["HEADER", "Message-ID", message_id]):
                self.client.append(folder, message, [rb"\Seen"])

    def _uid(self, key: str) -> int:
        validity, _, uid = key.partition(".")
        if validity != str(self._validity) or not uid.isdecimal():
            raise Problem("The inbox has changed since I showed that email. Search for it again.")
        return int(uid)

    def _matching(self, criteria: list[object], span: tuple[datetime, datetime] | None) -> list[int]:
        if span is None:
            return self._newest_first(criteria)
        # A server compares whole days in a zone of its own, so mail near either end is checked here.
        first, last = (moment.astimezone(UTC).date() for moment in span)
        uids = self._newest_first([*criteria, "SINCE", first - _DAY, "BEFORE", last + 2 * _DAY])
        if not uids:
            return []
        among = f"{min(uids)}:{max(uids)}"
        inside = self.client.search(["UID", among, "SINCE", first + 2 * _DAY, "BEFORE", last - _DAY])
        near = self._items(list(set(uids) - set(inside)))
        outside = {uid for uid, data in near.items() if not span[0] <= data[b"INTERNALDATE"] < span[1]}
        return [uid for uid in uids if uid not in outside]

    def _newest_first(self, criteria: list[object]) -> list[int]:
        # Mail that was moved back to the inbox has a new number, so numbers are the second-best order.
        if self.client.has_capability("SORT"):
            return list(reversed(self.client.sort(["ARRIVAL"], criteria)))
        charset = None if all(str(item).isascii() for item in criteria) else "UTF-8"
        return sorted(self.client.search(criteria, charset), reverse=True)

    def _items(self, uids: list[int], *names: str) -> dict[int, dict[bytes, Any]]:
        """With INTERNALDATE, whose absence marks news of a flag that the server adds unasked."""
        batches = (uids[done : done + _MOST_IN_COMMAND] for done in range(0, len(uids), _MOST_IN_COMMAND))
        answers = (self.client.fetch(batch, ["INTERNALDATE", *names]) for batch in batches)
        return {uid: data for answer in answers for uid, data in answer.items() if b"INTERNALDATE" in data}

    def _fetch(self, uids: list[int], section: str) -> dict[int, Mail]:
        def content(data: dict[bytes, Any]) -> bytes:
            return next((value for name, value in data.items() if name.startswith(b"BODY[") and value), b"")

        return {
            uid: Mail(
                key=f"{self._validity}.{uid}",
                at=data[b"INTERNALDATE"],
                unread=rb"\Seen" not in data[b"FLAGS"],
                size=data[b"RFC822.SIZE"],
                raw=content(data),
            )
            for uid, data in self._items(uids, "FLAGS", "RFC822.SIZE", section).items()
        }
