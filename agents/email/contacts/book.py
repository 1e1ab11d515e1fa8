"""Finds and stores contacts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from agents.email.addresses import as_address
from agents.email.contacts.contact import Contact, Detail
from agents.email.tables import agent, contacts
from dispatcher.sdk import Untrusted, fold

_RELATION = re.compile(
    r"(?:step|grand)?(?:m[ou]m(?:my)?|mother|dad(?:dy)?|father|son|daughter|brother|sister)(?: in law)?"
    r"|mama|papa|grand[mp]a|granny|wife|husband|partner|spouse|(?:boy|girl|best )friend|aunt|uncle|cousin"
    r"|boss|manager|assistant|landlord|landlady|doctor|dentist|lawyer|accountant|roommate"
)
_MOST_COMPARED = 20
"""Of those who share one name or one number. A crowd of namesakes is told apart by its other details."""
_SPACED_NAMES = func.replace(contacts.c.names, "|", " ")


def bare(words: str) -> str:
    """The name in "my mom" or "Ana's"."""
    return re.sub(r"^(?:my|our)\s+|['’]s?$", "", words.strip(), flags=re.IGNORECASE)


def is_relation(words: str) -> bool:
    return bool(_RELATION.fullmatch(fold(bare(words))))


def find(db: Connection, words: str, limit: int | None = None) -> list[Contact]:
    """Whoever has this address or whole name; failing that, whoever has all these words in theirs."""
    conditions = _best_match(db, words)
    return [] if conditions is None else load(db, *conditions, limit=limit)


def search(db: Connection, words: str | None, limit: int) -> tuple[list[Contact], int]:
    """For looking someone up, so "Ana" finds Anabel and ana@example.org too. The first few, and how many."""
    conditions: list[ColumnElement[bool]] | None = []
    if words and (is_relation(words) or as_address(words)):
        conditions = _best_match(db, words)
    elif words:
        starts: list[ColumnElement[bool]] = [
            _has(_SPACED_NAMES, f" {word}") | _has(contacts.c.addresses, f"|{word}")
            for word in fold(bare(words)).split()
        ]
        conditions = starts if count(db, *starts) else _best_match(db, words)
    return ([], 0) if conditions is None else (load(db, *conditions, limit=limit), count(db, *conditions))


def _best_match(db: Connection, words: str) -> list[ColumnElement[bool]] | None:
    name = fold(bare(words))
    if address := as_address(words):
        attempts = [[_has(contacts.c.addresses, f"|{address.lower()}|")]]
    else:
        attempts = [[_has(contacts.c.names, f"|{spelling}|")] for spelling in (fold(words), name)]
        if name and not is_relation(name):  # "Jake's mom" is not the user's.
            for spelling in (name, name.removesuffix("s") or name):
                attempts.append([_has(_SPACED_NAMES, f" {word} ") for word in spelling.split()])
    return next((conditions for conditions in attempts if count(db, *conditions)), None)


def _has(column: ColumnElement[str], text: str) -> ColumnElement[bool]:
    return func.instr(column, text) > 0


def count(db: Connection, *conditions: ColumnElement[bool]) -> int:
    return db.execute(select(func.count()).select_from(contacts).where(*conditions)).scalar_one()


def load(db: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Contact]:
    rows = db.execute(select(contacts).where(*conditions).order_by(contacts.c.names).limit(limit))
    return [
        Contact(
            Untrusted(row.name),
            [Untrusted(alias) for alias in row.aliases],
            [
                Detail(kind, Untrusted(value), Untrusted(label), mark)
                for kind, value, label, mark in row.details
            ],
            row.id,
        )
        for row in rows
    ]


def by_key(db: Connection, key: str) -> list[Contact]:
    return load(db, contacts.c.id == key)


def _row(contact: Contact) -> dict[str, Any]:
    return {
        "name": contact.name.reveal(),
        "aliases": [alias.reveal() for alias in contact.aliases],
        "details": [[d.kind, d.value.reveal(), d.label.reveal(), d.preferred] for d in contact.details],
        "names": f"|{'|'.join(contact.names)}|",
        "addresses": f"|{'|'.join(contact.addresses).lower()}|",
    }


def save(db: Connection, contact: Contact) -> None:
    if contact.id:
        db.execute(contacts.update().where(contacts.c.id == contact.id).values(_row(contact)))
    else:
        contact.id = db.execute(contacts.insert().values(_row(contact)).returning(contacts.c.id)).scalar_one()


def merge(db: Connection, arrivals: Sequence[Contact]) -> tuple[int, int]:
    """Add people, or what is new about those already here. Returns how many were added and updated."""
    index: defaultdict[object, dict[int, Contact]] = defaultdict(dict)

    def keys(contact: Contact) -> list[object]:
        return [*contact.values("email"), *contact.names, *contact.values("phone", "address")]

    def file(contact: Contact) -> None:
        for key in keys(contact):
            index[key][id(contact)] = contact

    for contact in load(db):
        file(contact)
    added: list[Contact] = []
    updated: dict[int, Contact] = {}
    for arrival in arrivals:
        similar = (
            contact for key in keys(arrival) for contact in islice(index[key].values(), _MOST_COMPARED)
        )
        known = next((contact for contact in similar if contact.is_same_person(arrival)), None)
        if known is None:
            added.append(arrival)
        elif known.absorb([arrival.name, *arrival.aliases], arrival.details) and known.id:
            updated[known.id] = known
        file(known or arrival)
    for contact in updated.values():
        save(db, contact)
    if added:
        db.execute(contacts.insert(), [_row(contact) for contact in added])
    return len(added), len(updated)


@agent.names("contact")
def known_names(db: Connection) -> Iterator[str]:
    for names in db.scalars(select(contacts.c.names)):
        for name in filter(None, names.split("|")):
            yield name
            yield name.partition(" ")[0]
