"""Adding, finding, removing and importing contacts."""

import asyncio
import re
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from agents.email.actions import AddContact, FindContact, RemoveContact
from agents.email.addresses import as_address
from agents.email.contacts import book
from agents.email.contacts.contact import Contact, Detail
from agents.email.contacts.people import People, which_one
from agents.email.contacts.spreadsheet import read_spreadsheet
from agents.email.contacts.vcard import is_vcard, read_vcards
from agents.email.tables import agent, contacts
from dispatcher.sdk import (
    Card,
    Context,
    Effect,
    Outcome,
    Plan,
    Problem,
    Question,
    Result,
    Row,
    Untrusted,
    counted,
    fold,
    listed,
    one_line,
    read_text,
)

MAX_LISTED = 50
MAX_IN_FULL = 3
MAX_NOTES = 10
_PHONE = re.compile(r"\+?[\d ()./-]*\d{2}[\d ()./-]*(?:(?:x|ext\.?) ?\d+)?", re.IGNORECASE)


def _detail(parameter: str, words: str) -> Detail:
    """An "address" may turn out to be any of the three kinds."""
    if address := as_address(words):
        return Detail.of("email", address)
    if len(words) < 40 and _PHONE.fullmatch(words):
        return Detail.of("phone", words)
    if "@" not in words and re.search(r"\d", words) and " " in words:
        return Detail.of("address", words)
    raise Question(parameter, f"“{words}” is no email address or phone number. What should I save?")


agent.follow_up("contact", "(?:delete|remove) (?P<name>{it})", RemoveContact)


@agent.local(Effect.UNDOABLE)
def add_contact(action: AddContact, ctx: Context, db: Connection) -> Outcome:
    name = one_line(book.bare(action.name))
    given = {"address": action.address, "phone": action.phone}
    details = [_detail(parameter, words) for parameter, words in given.items() if words]
    if not name:
        raise Question("name", "What is the contact's name?")
    if not details and (own := as_address(name)):
        details = [Detail.of("email", own)]
    if key := ctx.refer("contact", "name", action.name, ("person",)):
        found = book.by_key(db, key)
        if not found:
            raise Problem("That contact is gone.")
    else:
        found = [contact for contact in book.find(db, name) if fold(name) in contact.names]
    if len(found) > 1:
        raise which_one("name", name, found)
    contact = found[0] if found else Contact(Untrusted(name))
    name = contact.name.reveal()
    if not details:
        raise Question("address", f"What is the email address or phone number of {name}?")

    values = listed([detail.value.reveal() for detail in details])
    addresses = len(contact.addresses)
    if not contact.absorb([], details):
        raise Problem(f"I already have {values} for {name}.")
    if len(contact.addresses) > addresses:  # Mail must not go on to the old address unasked.
        contact.details = [replace(detail, preferred=False) for detail in contact.details]
    book.save(db, contact)
    change = f"{values} to the contact {name}" if found else f"{name} ({values}) to your contacts"
    return Outcome(f"Add {change}", Result(text=f"Added {change}.", things=[contact.thing]))


@agent.outside(Effect.READS)
async def find_contact(action: FindContact, ctx: Context) -> Plan:
    people, words = People(ctx, action.who), action.name

    def look(db: Connection) -> tuple[list[Contact], int]:
        if key := ctx.refer("contact", "name", words, ("person",)):
            return (found := book.by_key(db, key)), len(found)
        found, total = book.search(db, words, MAX_LISTED)
        if words and not found and book.is_relation(words):
            return [people.contact(db, words)], 1
        return found, total

    found, total = await ctx.store.read(look)

    async def run() -> Result:
        await people.remember()
        if not found:
            missing = f"No contact matches “{words}”." if words else "You have no contacts yet."
            return Result(text=f"{missing} Add one, or bring yours in with @email import FILE.")
        tally = counted(total, "contact")
        return Result(
            text=f"{tally}. These are the first {len(found)}." if total > len(found) else f"{tally}.",
            rows=[row for contact in found for row in _rows(contact, in_full=total <= MAX_IN_FULL)],
            things=[contact.thing for contact in found],
            brief=f"Found {tally}.",
        )

    name = found[0].name.reveal() if total == 1 else words
    text = f"Look up {name} in your contacts" if words else "Show your contacts"
    return Plan(Card(text=text, details=people.notes), run)


def _rows(contact: Contact, *, in_full: bool) -> list[Row]:
    if not (in_full and contact.details):
        call = agent.call(FindContact, name=contact.thing.handle)
        return [Row(title=contact.name, detail=contact.summary, call=call)]
    return [
        Row(group=contact.name, lead=detail.kind, title=detail.value, detail=detail.label)
        for detail in sorted(
            contact.details, key=lambda d: ("email", "phone", "address", "company").index(d.kind)
        )
    ]


@agent.local(Effect.DELETES)
def remove_contact(action: RemoveContact, ctx: Context, db: Connection) -> Outcome:
    words = action.name
    if not words and not action.all:
        raise Question("name", "Which contact should I remove?")
    if key := ctx.refer("contact", "name", words, ("person",)):
        found = book.by_key(db, key)
    else:
        found = book.find(db, words) if words else book.load(db)
    if not found:
        raise Problem(f"No contact matches “{words}”." if words else "You have no contacts.")
    if len(found) > 1 and not action.all:
        raise which_one("name", words or "", found)
    if words and len(found) == 1 and book.is_relation(words) and fold(book.bare(words)) != found[0].names[0]:
        return _forget_alias(db, found[0], book.bare(words))
    for contact in found:
        db.execute(contacts.delete().where(contacts.c.id == contact.id))
    what = found[0].name.reveal() if len(found) == 1 else counted(len(found), "person", "people")
    card = Card(text=f"Remove {what} from your contacts", details=[contact.thing.label for contact in found])
    return Outcome(card, f"Removed {what} from your contacts.")


def _forget_alias(db: Connection, contact: Contact, alias: str) -> Outcome:
    contact.aliases = [known for known in contact.aliases if fold(known.reveal()) != fold(alias)]
    book.save(db, contact)
    fact = f"that “{alias}” is {contact.name.reveal()}, who stays in your contacts"
    return Outcome(f"Forget {fact}", f"Forgot {fact}.")


def read_contacts(file: Path) -> tuple[list[Contact], list[str]]:
    """What is in the file decides how it is read, whatever it is called. Blocking."""
    text = read_text(file, folded=True)
    return read_vcards(text) if is_vcard(text) else read_spreadsheet(file)


@agent.commands.add("import")
async def import_contacts(ctx: Context, file: Path) -> Result:
    """Import contacts from a vCard file, or from Google's or Outlook's CSV."""
    found, notes = await asyncio.to_thread(read_contacts, file)
    if not found:
        raise Problem(" ".join([f"{file.name} holds no contacts.", *notes[:MAX_NOTES]]))
    added, updated = await ctx.store.write(lambda db: book.merge(db, found))
    lines = [f"Imported {counted(added, 'new contact')} from {file.name}."]
    if known := len(found) - added:
        lines.append(
            f"Already here: {known:,}" + (f", of which {updated:,} gained details." if updated else ".")
        )
    lines += notes[:MAX_NOTES]
    if len(notes) > MAX_NOTES:
        lines.append(f"There were {len(notes) - MAX_NOTES:,} more such problems.")
    return Result(text="\n".join(lines), brief=f"Imported {counted(added, 'contact')}.")
