"""Reads contacts from the CSV that Google and Outlook export, and from a plain table of names."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from agents.email.contacts.contact import Contact, Detail, Kind
from dispatcher.sdk import Problem, fold, read_table

Cells = dict[str, str]

_FULL_NAME = ("name", "full name", "display name")
_GIVEN, _FAMILY = ("first name", "given name"), ("last name", "family name", "surname")
_MIDDLE = ("middle name", "additional name")
_COMPANY = ("company", "organization", "organization name", "organization 1 name")
# Headings are folded, so Google's "E-mail 1 - Value" is "email 1 value".
_COLUMNS: dict[Kind, re.Pattern[str]] = {
    "email": re.compile(r"(?P<label>\w+ )??email(?: \d+)?(?: address| value)?(?: \d+)?"),
    "phone": re.compile(
        r"(?P<label>(?:\w+ ){0,2}?)(?:(?:tele)?phone|(?P<device>fax|pager|mobile|cell))"
        r"(?: \d+)?(?: number| value)?"
    ),
}
_POSTAL = re.compile(
    r"(?P<place>address \d+|home|business|other|) ?(?:address )?"
    r"(?P<part>formatted|address|(?:street|extended address|po box|city|state|region|postal code|zip|country)"
    r"(?: \d| region)?)"
)
_POSTAL_ORDER = ("po", "street", "extended", "city", "state", "region", "postal", "zip", "country")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_SEVERAL = ":::"


def read_spreadsheet(file: Path) -> tuple[list[Contact], list[str]]:
    """The contacts, and a note on each value that was left out."""
    table = read_table(file, _known)
    if not table.header:
        missing = "I found no vCard, and no column headed “Name”, “First Name” or “E-mail Address”."
        raise Problem(missing if table.rows else "That file is empty.")
    headings = _headings(table.header)
    contacts: list[Contact] = []
    notes: list[str] = []
    for number, row in enumerate(table.rows, 1):
        if any(row[len(headings) :]):
            notes.append(f"Entry {number} has more cells than there are headings, so I left it out.")
        else:
            cells = {heading: cell for heading, cell in zip(headings, row, strict=False) if cell}
            details = [*_reachable(cells), *_postal(cells), Detail.of("company", _first(cells, _COMPANY))]
            kept = [d for d in details if not (d.kind == "phone" and _ROUNDED.fullmatch(d.value.reveal()))]
            if len(kept) < len(details):
                notes.append(
                    f"A spreadsheet has rounded a phone number in entry {number}, so I left that out."
                )
            if any(map(str.isalnum, "".join(row))) and (contact := Contact.of(_names(cells), kept)):
                contacts.append(contact)
    return contacts, notes


def _headings(row: Sequence[str]) -> list[str]:
    """Folded, and numbered where one repeats."""
    folded = [fold(cell).replace("e mail", "email") for cell in row]
    return [f"{text} {n}" if text in folded[:n] else text for n, text in enumerate(folded)]


def _known(row: Sequence[str]) -> int:
    names = (*_FULL_NAME, *_GIVEN, *_FAMILY)
    return sum(heading in names or bool(_COLUMNS["email"].fullmatch(heading)) for heading in _headings(row))


def _first(cells: Cells, headings: Sequence[str]) -> str:
    return next((cells[heading] for heading in headings if heading in cells), "")


def _names(cells: Cells) -> list[str]:
    given, middle, family = (_first(cells, headings) for headings in (_GIVEN, _MIDDLE, _FAMILY))
    whole = f"{given} {middle} {family}"
    return [_first(cells, _FULL_NAME), whole, f"{given} {family}", cells.get("nickname", "")]


def _google_label(cells: Cells, prefix: str) -> str:
    return _first(cells, (f"{prefix} label", f"{prefix} type"))


def _reachable(cells: Cells) -> Iterator[Detail]:
    for heading, cell in cells.items():
        for kind, pattern in _COLUMNS.items():
            if found := pattern.fullmatch(heading):
                label = " ".join(word for word in found.groups() if word)
                if heading.endswith(" value"):
                    label = _google_label(cells, heading.removesuffix(" value"))
                values = re.split(f"{_SEVERAL}|;", cell) if kind == "email" else cell.split(_SEVERAL)
                for position, value in enumerate(values):
                    # Google stars the main one. An apostrophe is how a spreadsheet keeps "+44…" as text.
                    preferred = label.startswith("*") and position == 0
                    yield Detail.of(kind, value.strip().lstrip("'"), label.lstrip("* "), preferred)


def _postal(cells: Cells) -> Iterator[Detail]:
    places: dict[str, Cells] = {}
    for heading, cell in cells.items():
        if found := _POSTAL.fullmatch(heading):
            places.setdefault(found["place"], {})[found["part"]] = cell
    for place, parts in places.items():
        label = _google_label(cells, place).lstrip("* ") if place.startswith("address") else place
        pieces = [parts[part] for word in _POSTAL_ORDER for part in sorted(parts) if part.split()[0] == word]
        pieces = [parts["formatted"]] if "formatted" in parts else [parts.get("address", ""), *pieces]
        for lines in zip_longest(*(piece.split(_SEVERAL) for piece in pieces), fillvalue=""):
            yield Detail.of("address", "\n".join(lines), label)
