"""A person in the address book."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from agents.email.addresses import as_address
from dispatcher.sdk import Thing, Untrusted, fold, one_line

Kind = Literal["email", "phone", "address", "company"]


@dataclass(frozen=True)
class Detail:
    kind: Kind
    value: Untrusted
    label: Untrusted
    """Such as "work"."""
    preferred: bool = False

    @classmethod
    def of(cls, kind: Kind, value: str, label: str = "", preferred: bool = False) -> "Detail":
        lines = filter(None, (one_line(line).strip(", ") for line in value.splitlines()))
        return cls(kind, Untrusted(", ".join(lines)), Untrusted(one_line(label).lower()), preferred)

    @cached_property
    def key(self) -> tuple[Kind, str]:
        """The same for two spellings of one value."""
        text = self.value.reveal()
        if self.kind == "phone":
            return self.kind, re.sub(r"\D", "", text) or text
        return self.kind, text.lower() if self.kind == "email" else fold(text)


@dataclass
class Contact:
    name: Untrusted
    aliases: list[Untrusted] = field(default_factory=list)
    """The name without its titles, nicknames, and what the user calls them."""
    details: list[Detail] = field(default_factory=list)
    id: int = 0

    @classmethod
    def of(cls, names: Iterable[str], details: Iterable[Detail]) -> "Contact | None":
        """Named by the first name that is not blank, or else by a detail. None if all are blank."""
        given = [Untrusted(line) for name in names if (line := one_line(name))]
        kept = [detail for detail in details if detail.value.reveal()]
        if not given and not kept:
            return None
        stand_ins = [d.value for kind in ("company", "email") for d in kept if d.kind == kind]
        contact = cls((given or stand_ins or [kept[0].value])[0])
        contact.absorb(given, kept)
        return contact

    @property
    def names(self) -> list[str]:
        return [fold(name.reveal()) for name in (self.name, *self.aliases)]

    @property
    def addresses(self) -> list[str]:
        """The ones that mail can be sent to."""
        return [a for d in self.details if d.kind == "email" and (a := as_address(d.value.reveal()))]

    @property
    def usual_address(self) -> str | None:
        """The only address, or the one marked as preferred."""
        marked = [as_address(d.value.reveal()) for d in self.details if d.kind == "email" and d.preferred]
        candidates = list(filter(None, marked)) or self.addresses
        return candidates[0] if len(candidates) == 1 else None

    @property
    def summary(self) -> Untrusted:
        """The first detail of each kind: enough to tell namesakes apart."""
        firsts = {detail.kind: detail.value.reveal() for detail in reversed(self.details)}
        return Untrusted(" · ".join(firsts[kind] for kind in ("email", "phone", "company") if kind in firsts))

    @property
    def thing(self) -> Thing:
        name, summary = self.name.reveal(), self.summary.reveal()
        return Thing(kind="contact", key=str(self.id), label=f"{name} ({summary})" if summary else name)

    def values(self, *kinds: Kind) -> set[tuple[Kind, str]]:
        return {detail.key for detail in self.details if detail.kind in kinds}

    def absorb(self, names: Iterable[Untrusted], details: Iterable[Detail] = ()) -> bool:
        """Take on what is new, and say whether anything was."""
        before = len(self.aliases), len(self.details)
        known: set[object] = {*self.names, *(detail.key for detail in self.details)}
        for name in names:
            if (folded := fold(name.reveal())) not in known:
                known.add(folded)
                self.aliases.append(name)
        for detail in details:
            if detail.key not in known:
                known.add(detail.key)
                self.details.append(detail)
        return before != (len(self.aliases), len(self.details))

    def is_same_person(self, other: "Contact") -> bool:
        """A name alone is not enough, and neither is an address, which a couple may share."""
        mine, theirs = self.values("email"), other.values("email")
        if mine and theirs:
            return bool(mine & theirs) and self._named_alike(other)
        if self.names[0] not in other.names and other.names[0] not in self.names:
            return False
        kinds: tuple[Kind, ...] = (
            ("phone",) if self.values("phone") and other.values("phone") else ("address",)
        )
        shared = self.values(*kinds) & other.values(*kinds)
        return bool(shared) or not all(c.values("email", "phone", "address") for c in (self, other))

    def _named_alike(self, other: "Contact") -> bool:
        if any("@" in contact.name.reveal() for contact in (self, other)):
            return True
        mine, theirs = ([set(name.split()) for name in contact.names] for contact in (self, other))
        return any(mine[0] <= words for words in theirs) or any(theirs[0] <= words for words in mine)
