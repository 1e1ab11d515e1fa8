"""What can be asked of mail and contacts."""

from typing import Annotated, Literal

from dispatcher.sdk import Action, Ask, Hidden, Known, Leaning, Prose, When

Person = Annotated[str | None, Known("contact")]
Recipients = Annotated[list[str], Known("contact"), Ask("Who is it for?")]
Which = Literal["next", "last"] | None


class NamesPeople(Action):
    """What the actions that may have to ask "who is that?" share."""

    who: Annotated[list[str], Hidden()] = []  # noqa: RUF012 (pydantic copies defaults)
    """The answers so far, in the order asked."""


class Compose(NamesPeople):
    """What sending and drafting share."""

    to: Recipients
    subject: str | None = None
    body: Annotated[str | None, Prose()] = None


class SendEmail(Compose):
    """Write and send a new email."""


class SaveDraft(Compose):
    """Keep an email as a draft, without sending it."""


class Search(NamesPeople):
    """What the actions on received mail share."""

    sender: Person = None
    """Who it is from, or "it", "the second one"."""
    about: str | None = None
    when: Annotated[When | None, Leaning.PAST] = None
    unread: bool | None = None
    which: Which = None
    email: Annotated[str | None, Hidden()] = None
    """The answer to "which email?"."""


class FindEmails(Search):
    """Check the inbox, or search for received emails."""


class ReadEmail(Search):
    """Open one email and show its text."""


class SummarizeEmails(Search):
    """Summarise received emails."""


class ReplyEmail(Search):
    """Answer a received email."""

    body: Annotated[str | None, Prose()] = None


class ForwardEmail(Search):
    """Pass a received email on to someone else."""

    to: Recipients
    body: Annotated[str | None, Prose()] = None
    """A note to go with it."""


class GetDrafts(Action):
    """Show the unsent email drafts."""


class OnDraft(Action):
    """What the actions on a saved draft share."""

    draft: str | None = None
    """Its recipient or subject, or "it"."""
    which: Which = None


class SendDraft(OnDraft):
    """Send a saved email draft."""

    again: Annotated[bool, Hidden()] = False
    """Even though an earlier try may have arrived."""


class DiscardDraft(OnDraft):
    """Delete a saved email draft."""

    all: bool = False


class AddContact(Action):
    """Save a person's email address or phone number in the contacts."""

    name: Annotated[str, Known("contact"), Ask("What is the contact's name?")]
    address: str | None = None
    phone: str | None = None


class FindContact(NamesPeople):
    """Look up a contact's email address, phone number or postal address, or list the contacts."""

    name: Person = None


class RemoveContact(Action):
    """Delete a person from the contacts."""

    name: Person = None
    all: bool = False
