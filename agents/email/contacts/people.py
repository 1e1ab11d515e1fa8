"""Works out who the user's words mean, asking where it must."""

from collections.abc import Sequence

from sqlalchemy import Connection

from agents.email.addresses import as_address
from agents.email.contacts import book
from agents.email.contacts.contact import Contact, Detail
from dispatcher.sdk import Choice, Context, Problem, Question, Untrusted, fold

MAX_CHOICES = 12


def which_one(parameter: str, words: str, namesakes: Sequence[Contact]) -> Question:
    more = " These are the first few; a full name will do too." if len(namesakes) > MAX_CHOICES else ""
    things = [contact.thing for contact in namesakes[:MAX_CHOICES]]
    return Question.among(parameter, f"Which {book.bare(words)} do you mean?{more}", things)


class People:
    """One request's people.

    The handler runs afresh after each answer and meets the same questions in the same order, so the
    answers are replayed. What they taught is stored by `remember`, once the request is accepted.
    """

    def __init__(self, ctx: Context, answers: Sequence[str]) -> None:
        self._ctx, self._answers = ctx, iter(answers)
        self._taught: list[Contact] = []
        self.notes: list[str] = []
        """What will be remembered, for the card."""

    def address(self, db: Connection, words: str) -> str:
        """Where mail to this person goes."""
        words = self.pinned("contact", words)
        if address := as_address(words):
            return address
        if "@" in words:
            raise Problem(f"“{words}” is not an email address that I can send to.")
        contact, given = self._identify(db, words)
        address = given or contact.usual_address
        while not address:
            answer = self._ask(self._address_question(contact))
            offered = {f"#address:{n}": known for n, known in enumerate(contact.addresses)}
            address = offered.get(answer) or as_address(answer)
            if address and not offered:
                contact.absorb([], [Detail.of("email", address)])
                self._teach(contact, f"{contact.name.reveal()} is {address}")
        return address

    def contact(self, db: Connection, words: str) -> Contact:
        return self._identify(db, self.pinned("contact", words))[0]

    def pinned(self, kind: str, words: str) -> str:
        """What "her" or "the second one" comes to: a handle, or the words of an answer. Others stay."""
        while True:
            try:
                key = self._ctx.refer(kind, "who", words, ("person",))
            except Question as question:
                words = self._ask(question)
            else:
                return f"#{kind}:{key}" if key else words

    async def remember(self) -> None:
        def store(db: Connection) -> None:
            for contact in self._taught:
                for stored in book.by_key(db, str(contact.id)):
                    stored.absorb(contact.aliases, contact.details)
                    book.save(db, stored)
                if not contact.id:
                    book.merge(db, [contact])

        if self._taught:
            await self._ctx.store.write(store)

    def _identify(self, db: Connection, words: str) -> tuple[Contact, str | None]:
        """The person, and their address if an answer spelled one out."""
        name = book.bare(words)
        found = self._named(db, words)
        stranger, address, sought = not found, None, name
        if stranger and words.startswith("#"):
            raise Problem("That contact is gone.")
        while len(found) != 1:
            unknown = Question("who", f"Who is “{name}”? Give me an email address or the name of a contact.")
            sought = self.pinned("contact", self._ask(which_one("who", sought, found) if found else unknown))
            found = self._named(db, sought)
            if (address := as_address(sought)) and len(found) != 1:
                found = [Contact(Untrusted(name), details=[Detail.of("email", address)])]
        contact = found[0]
        if stranger:
            contact.absorb([Untrusted(name)])
            same = fold(contact.name.reveal()) == fold(name)
            self._teach(contact, f"“{name}” is {address if same else contact.name.reveal()}")
        return contact, address

    def _named(self, db: Connection, words: str) -> list[Contact]:
        key = self._ctx.refer("contact", "who", words, ("person",))
        return book.by_key(db, key) if key else book.find(db, words, MAX_CHOICES + 1)

    def _ask(self, question: Question) -> str:
        if (answer := next(self._answers, None)) is None:
            raise question
        return answer

    def _teach(self, contact: Contact, fact: str) -> None:
        self._taught.append(contact)
        self.notes.append(f"I'll remember that {fact}.")

    @staticmethod
    def _address_question(contact: Contact) -> Question:
        name = contact.name.reveal()
        choices = [Choice(label=known, value=f"#address:{n}") for n, known in enumerate(contact.addresses)]
        text = f"Which address for {name}?" if choices else f"What is the email address of {name}?"
        return Question("who", text, choices)
