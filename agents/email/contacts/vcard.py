"""Reads vCard 2.1, 3.0 and 4.0, as phones and mail programs really write them."""

import quopri
import re
from collections.abc import Iterator
from dataclasses import dataclass

from agents.email.contacts.contact import Contact, Detail, Kind
from dispatcher.sdk import Problem

MAX_CARDS = 100_000
MAX_PROPERTIES = 1_000
MAX_LINE = 10_000
MAX_DEPTH = 8

# Possessive, since a repeated group otherwise keeps a place to return to for every character.
_LINE = re.compile(r'(?:([\w-]+)\.)?([\w-]+)((?:;(?:"[^"]*"|[^:";]++)*+)*+):(.*)', re.DOTALL)
_PARAMETER = re.compile(r';((?:"[^"]*"|[^";])*)')
_QUOTED_PRINTABLE = re.compile(r"[^:]*QUOTED-PRINTABLE", re.IGNORECASE)
_PART = re.compile(r"((?:\\.|[^;])*);", re.DOTALL)
_KINDS: dict[str, Kind] = {"EMAIL": "email", "TEL": "phone", "ADR": "address", "ORG": "company"}
_READ = {*_KINDS, "FN", "N", "NICKNAME", "X-ABLABEL"}
_NOT_LABELS = {"internet", "voice", "pref", "quoted-printable", "8bit", "postal", "parcel", "dom", "intl"}


@dataclass(frozen=True)
class _Property:
    group: str
    name: str
    parameters: list[tuple[str, str]]
    raw: str

    @property
    def types(self) -> list[str]:
        """Version 2.1 writes them bare, and later ones after TYPE=."""
        values = (value for key, value in self.parameters if key in ("", "type"))
        return [word for value in values for word in value.split(",") if word]

    @property
    def preferred(self) -> bool:
        return "pref" in self.types or ("pref", "1") in self.parameters

    @property
    def parts(self) -> list[str]:
        text = self.raw
        if any(value == "quoted-printable" for _, value in self.parameters):
            data = quopri.decodestring(text.encode())
            try:
                text = data.decode(dict(self.parameters).get("charset", "utf-8"), "replace")
            except (LookupError, ValueError):
                text = data.decode(errors="replace")
            text = text.encode(errors="replace").decode()  # Some charsets can spell half a surrogate pair.
        return [
            re.sub(r"\\([nN,;:\\\"])", lambda escape: "\n" if escape[1] in "nN" else escape[1], part)
            for part in _PART.findall(f"{text};")
        ]

    @property
    def text(self) -> str:
        return ";".join(self.parts)


def is_vcard(text: str) -> bool:
    return bool(re.search(r"^\s{0,8}BEGIN:VCARD", text, re.IGNORECASE | re.MULTILINE))


def read_vcards(text: str) -> tuple[list[Contact], list[str]]:
    """The contacts, and a note on each card that was left out."""
    contacts: list[Contact] = []
    notes: list[str] = []
    for number, (card, whole) in enumerate(_cards(text), 1):
        _check(number, MAX_CARDS, "cards")
        if whole and (contact := _contact(card)):
            contacts.append(contact)
        else:
            notes.append(f"Card {number} {'is empty' if whole else 'is cut off'}, so I left it out.")
    return contacts, notes


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Problem(f"That file is over the limit of {limit:,} {what}.")


def _unfolded(text: str) -> Iterator[str]:
    pieces: list[str] = []
    for line in re.split(r"\r{0,2}\n|\r", text):
        soft_break = (
            pieces and pieces[-1].rstrip().endswith("=") and _QUOTED_PRINTABLE.match(pieces[0], 0, 200)
        )
        if soft_break and line.strip().upper() != "END:VCARD":
            pieces[-1:] = [pieces[-1].rstrip()[:-1], line]
        elif line.startswith((" ", "\t")) and pieces and pieces[0]:
            pieces.append(line[1:])
        else:
            yield "".join(pieces)
            pieces = [line.lstrip()]
    yield "".join(pieces)


def _cards(text: str) -> Iterator[tuple[list[_Property], bool]]:
    """Each card's properties, and whether the card has its end."""
    cards: list[list[_Property]] = []
    for line in _unfolded(text):
        if not (found := _LINE.fullmatch(line)):
            continue
        # Photos and notes are long, but only their names and parameters are read.
        _check(len(line) if found[2].upper() in _READ else found.end(3), MAX_LINE, "characters in a line")
        pairs = (item.replace('"', "").rpartition("=") for item in _PARAMETER.findall(found[3].lower()))
        item = _Property(
            found[1] or "", found[2].upper(), [(key, value) for key, _, value in pairs], found[4]
        )
        if item.name == "BEGIN":
            # Only an AGENT property may hold a card within a card.
            if cards and not (cards[-1] and cards[-1][-1].name == "AGENT"):
                yield cards.pop(), False
            cards.append([])
            _check(len(cards), MAX_DEPTH, "cards within cards")
        elif cards and item.name == "END":
            card = cards.pop()
            if not cards:
                yield card, True
        elif cards:
            cards[-1].append(item)
            _check(len(cards[-1]), MAX_PROPERTIES, "lines in a card")
    if cards:
        yield cards[0], False


def _contact(card: list[_Property]) -> Contact | None:
    names = [item.text for item in card if item.name == "FN"]
    for item in card:
        if item.name == "N":
            family, given, middle, *_ = [*item.parts, "", ""]
            names += [f"{given} {family}"] if "".join(names).strip() else [f"{given} {middle} {family}"]
    names += [nickname for item in card if item.name == "NICKNAME" for nickname in item.text.split(",")]
    # Apple and Google give a custom label in another property of the same group.
    labels = {
        item.group: item.text.strip("_$!<>") for item in card if item.group and item.name == "X-ABLABEL"
    }
    details = []
    for item in card:
        if kind := _KINDS.get(item.name):
            value = "\n".join(item.parts) if kind in ("address", "company") else item.text
            label = labels.get(item.group) or " ".join(t for t in item.types if t not in _NOT_LABELS)
            details.append(Detail.of(kind, re.sub("^(?:tel|mailto):", "", value), label, item.preferred))
    return Contact.of(names, details)
