"""From a request's words to the emails that they mean."""

import re
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from agents.email.account import Login, signed_in
from agents.email.actions import Search
from agents.email.addresses import as_address
from agents.email.contacts import book
from agents.email.contacts.people import MAX_CHOICES, People
from agents.email.message import Mail
from agents.email.servers.imap import with_mailbox
from agents.email.servers.mailbox import Found, Query, search_words
from dispatcher.sdk import Context, Problem, Question, Thing, fold

HEADER_BYTES = 64 * 2**10
MAX_WORDS = 20
_CANDIDATES = 30
_NOUNS = ("message", "mail", "emails", "messages")
_NO_ONE = re.compile(r"(?:the |my )?(?:(?P<newest>last|latest|newest|most recent) )?(?:e ?mail|mail|message)")
_FILLERS = {"a", "an", "the", "my", "our", "of", "for", "and", "to"}


def _terms(words: str) -> list[str]:
    terms = search_words(words)
    if not terms or len(terms) > MAX_WORDS:
        raise Problem(f"I can search for one to {MAX_WORDS} words at a time.")
    return [term for term in terms if term.lower() not in _FILLERS] or terms


def _which(things: list[Thing]) -> Question:
    # Not asked as `sender`, which would change the questions that `People` replays.
    return Question.among("email", "Which email do you mean?", things)


@dataclass
class Finder:
    ctx: Context
    login: Login
    people: People
    query: Query
    description: str
    """Such as " from Ana about rent"."""
    key: str | None
    """Set when the request points at one email that was shown."""
    newest: bool
    answer: str
    """To "which email?"."""

    @classmethod
    async def of(cls, action: Search, ctx: Context) -> "Finder":
        login, people, sender = await signed_in(ctx), People(ctx, action.who), action.sender
        # "The last email" is the newest, where "the last one" is the bottom of the list.
        no_one = _NO_ONE.fullmatch(fold(sender or ""))
        sender = None if no_one else sender
        key = None if points_at_contact(ctx, sender) else ctx.refer("email", "sender", sender, _NOUNS)
        query = Query(
            about=_terms(action.about) if action.about else (),
            span=action.when.span(ctx.now.tzinfo) if action.when else None,
            unread=action.unread,
        )
        if sender and not key:
            query, sender = await ctx.store.read(lambda db: _from(ctx, db, people, query, sender or ""))
        parts = {
            "from ": sender,
            "about ": action.about,
            "": action.when and f"({action.when.describe(ctx.now)})",
        }
        description = "".join(f" {word}{text}" for word, text in parts.items() if text)
        newest = bool(action.which or (no_one and no_one["newest"]))
        finder = cls(ctx, login, people, query, description, key, newest, action.email or "")
        if action.which == "next" and not key and query == Query():
            finder.key = _next_shown(ctx)
        return finder

    async def search(self, limit: int) -> Found:
        return await with_mailbox(self.login, lambda box: box.search(self.query, limit))

    async def get(self, key: str, limit: int) -> Mail:
        return await with_mailbox(self.login, lambda box: box.get(key, limit).parsed())

    async def one(self, limit: int) -> Mail:
        """The email that the request means, up to `limit` bytes of it. Asks if that is not clear."""
        return await self.get(self.key or await self._choose(), limit)

    async def _choose(self) -> str:
        if self.answer.startswith("#") and (key := self.ctx.refer("email", "email", self.answer)):
            return key
        unspecific = self.query == Query() and not self.newest
        if unspecific and (shown := self.ctx.latest("email")):
            if len(shown) > 1:
                raise _which(shown)
            return shown[0].key
        mails = (await self.search(_CANDIDATES)).mails
        if not mails:
            raise Problem(f"I found no {self.noun}{self.description} in the inbox.")
        # A search for "dan" finds Danielle too, and a reply must not go to her.
        certain = [mail for mail in mails if self._is_from_sender(mail)]
        latest_of_each = {mail.sender_address: mail for mail in reversed(certain)}
        if certain and (self.newest or (len(latest_of_each) == 1 and not unspecific) or len(mails) == 1):
            return certain[0].key
        by_sender = self.query.sender and certain
        offered = [mail for mail in certain if mail in latest_of_each.values()] if by_sender else mails
        raise _which([mail.thing for mail in offered[:MAX_CHOICES]])

    @property
    def noun(self) -> str:
        return {None: "email", True: "unread email", False: "read email"}[self.query.unread]

    def _is_from_sender(self, mail: Mail) -> bool:
        if mail.sender_address.reveal().lower() in map(str.lower, self.query.addresses):
            return True
        if not self.query.sender:
            return not self.query.addresses
        return set(fold(" ".join(self.query.sender)).split()) <= set(fold(mail.sender.reveal()).split())


def points_at_contact(ctx: Context, words: str | None) -> bool:
    """Whether "her" or "the second one" is a contact, because those were shown after any mail."""
    kinds = (thing.kind for things in ctx.recent for thing in things if thing.kind in ("contact", "email"))
    return (
        next(kinds, None) == "contact"
        and fold(words or "") != "it"
        and not (words or "").startswith("#email")
    )


def _from(ctx: Context, db: Connection, people: People, query: Query, words: str) -> tuple[Query, str]:
    """The query narrowed to a sender, and what to call them."""
    if address := as_address(words):
        return replace(query, addresses=[address]), address
    if book.is_relation(words) or ctx.refer("contact", "sender", words, ("person",)):
        contact = people.contact(db, words)
        name = contact.name.reveal()
        return replace(
            query, addresses=contact.addresses, sender=() if contact.addresses else _terms(name)
        ), name
    addresses = [address for contact in book.find(db, words, MAX_CHOICES) for address in contact.addresses]
    return replace(query, sender=_terms(book.bare(words)), addresses=addresses), words


def _next_shown(ctx: Context) -> str | None:
    """The email below the one that was last opened, in the list that it came from."""
    shown = [[thing.key for thing in things if thing.kind == "email"] for things in ctx.recent]
    latest = ctx.latest("email")
    listing = next((keys for keys in shown if len(keys) > 1), None)
    if not listing or len(latest) > 1 or latest[0].key not in listing:
        return latest[0].key if len(latest) > 1 else None
    if latest[0].key == listing[-1]:
        raise Problem("That was the last email in the list.")
    return listing[listing.index(latest[0].key) + 1]
