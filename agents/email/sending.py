"""Writing: new mail, replies, forwards and drafts."""

import re

from sqlalchemy import Connection

from agents.email import drafts, tables
from agents.email.account import ACCOUNT, signed_in
from agents.email.actions import (
    Compose,
    DiscardDraft,
    ForwardEmail,
    GetDrafts,
    OnDraft,
    ReplyEmail,
    SaveDraft,
    SendDraft,
    SendEmail,
)
from agents.email.contacts import book
from agents.email.contacts.people import People
from agents.email.delivery import FORWARD_BYTES, draft_buttons, plan_sending
from agents.email.drafts import Draft, State
from agents.email.finder import HEADER_BYTES, Finder, points_at_contact
from agents.email.letter import Letter
from agents.email.message import Mail
from agents.email.servers.imap import with_mailbox
from agents.email.tables import agent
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
    counted,
    fold,
    one_line,
)

MAX_RECIPIENTS = 100

agent.follow_up("draft", "send (?P<draft>{it})", SendDraft)
agent.follow_up("draft", "(?:discard|delete|remove) (?P<draft>{it})", DiscardDraft)


async def _recipients(ctx: Context, people: People, names: list[str]) -> list[str]:
    if len(names) > MAX_RECIPIENTS:
        raise Problem(f"I can send to at most {MAX_RECIPIENTS} people at once.")
    names = [await _spelled_out(ctx, people, words) for words in names]
    return await ctx.store.read(lambda db: [people.address(db, words) for words in names])


async def _spelled_out(ctx: Context, people: People, words: str) -> str:
    """The address of "me", or of the sender whom "her" points at. Other words come back as they are."""
    if fold(words) in ("me", "myself") and (account := await ctx.store.read(ACCOUNT.get)):
        return account.address
    if ctx.latest("email") and not points_at_contact(ctx, words):
        words = people.pinned("email", words)
    if words.startswith("#") and (key := ctx.refer("email", "to", words)):
        mail = await with_mailbox(await signed_in(ctx), lambda box: box.get(key, HEADER_BYTES))
        if not (words := mail.sender_address.reveal()):
            raise Problem("That email has no sender's address.")
    return words


async def _compose(action: Compose, ctx: Context, people: People, *, may_be_blank: bool = False) -> Letter:
    to = await _recipients(ctx, people, action.to)
    if not (action.body or action.subject or may_be_blank):
        raise Question("body", "What should it say?")
    return Letter.of(to, action.subject, action.body)


def _prefixed(prefix: str, mail: Mail) -> str:
    subject = mail.subject.reveal()
    return subject if re.match(rf"{prefix}\s*:", subject, re.IGNORECASE) else f"{prefix}: {subject}"


@agent.outside(Effect.FINAL)
async def send_email(action: SendEmail, ctx: Context) -> Plan:
    people = People(ctx, action.who)
    finished_elsewhere = await ctx.store.read(ACCOUNT.get) is None
    return await plan_sending(
        ctx, await _compose(action, ctx, people, may_be_blank=finished_elsewhere), people
    )


@agent.outside(Effect.FINAL)
async def reply_email(action: ReplyEmail, ctx: Context) -> Plan:
    finder = await Finder.of(action, ctx)
    mail = await finder.one(HEADER_BYTES)
    if not mail.reply_to:
        raise Problem("That email has no address to reply to.")
    if not action.body:
        raise Question("body", f"What should I say to {mail.sender_name.reveal()}?")
    to = [address.reveal() for address in mail.reply_to]
    letter = Letter.of(to, _prefixed("Re", mail), action.body, thread=mail.thread, source=mail.key)
    diverted = f"It came from {mail.sender.reveal()}, but asks for replies to go elsewhere."
    return await plan_sending(
        ctx, letter, finder.people, [diverted] * (mail.reply_to != [mail.sender_address])
    )


@agent.outside(Effect.FINAL)
async def forward_email(action: ForwardEmail, ctx: Context) -> Plan:
    finder = await Finder.of(action, ctx)
    mail = await finder.one(HEADER_BYTES)
    if mail.size > FORWARD_BYTES:
        raise Problem(f"That email is over the {FORWARD_BYTES >> 20} MB that I can forward.")
    to = await _recipients(ctx, finder.people, action.to)
    if mail.size > HEADER_BYTES:
        mail = await finder.get(mail.key, FORWARD_BYTES)
    body = (
        f"{action.body or ''}\n\n---------- Forwarded message ----------\n"
        f"From: {mail.sender.reveal()}\nDate: {mail.at:%a, %d %b %Y %H:%M %z}\n"
        f"Subject: {mail.subject.reveal()}\n\n{mail.body.reveal()}"
    )
    attachments = [name.reveal() for name in mail.attachment_names]
    letter = Letter.of(to, _prefixed("Fwd", mail), body.strip(), source=mail.key, attachments=attachments)
    return await plan_sending(ctx, letter, finder.people)


@agent.outside(Effect.PASSING)
async def save_draft(action: SaveDraft, ctx: Context) -> Plan:
    people = People(ctx, action.who)
    letter = await _compose(action, ctx, people)

    def keep(db: Connection) -> Draft:
        seen = drafts.record_of(db, letter)
        return seen if seen and seen.state is State.UNSURE else drafts.put(db, letter, State.DRAFT, ctx.now)

    async def run() -> Result:
        await people.remember()
        draft = await ctx.store.write(keep)
        return Result(
            text=f"Saved a draft to {letter.recipients.reveal()}.",
            buttons=draft_buttons(draft, "Send"),
            things=[draft.thing],
            brief="Saved a draft.",
        )

    return Plan(Card(text="Save this as a draft", details=letter.lines, warnings=people.notes), run)


@agent.local(Effect.READS)
def get_drafts(action: GetDrafts, ctx: Context, db: Connection) -> Outcome:
    found = drafts.unsent(db)
    rows = [
        Row(
            lead=draft.letter.recipients,
            title=draft.letter.subject or one_line(draft.letter.body[:80]),
            detail="may have been sent" if draft.state is State.UNSURE else "",
            call=agent.call(SendDraft, draft=draft.thing.handle),
        )
        for draft in found
    ]
    text = f"{counted(len(found), 'draft')}." if found else "You have no unsent drafts."
    things = [draft.thing for draft in found]
    return Outcome("Show your drafts", Result(text=text, view="mail", rows=rows, things=things, brief=text))


def _drafts_meant(action: OnDraft, ctx: Context, db: Connection) -> list[Draft]:
    named = book.find(db, action.draft) if action.draft else []
    return drafts.matching(action, ctx, db, [address for contact in named for address in contact.addresses])


@agent.outside(Effect.FINAL)
async def send_draft(action: SendDraft, ctx: Context) -> Plan:
    draft = drafts.only(await ctx.store.read(lambda db: _drafts_meant(action, ctx, db)))
    return await plan_sending(ctx, draft.letter, People(ctx, ()), again=action.again)


@agent.local(Effect.DELETES)
def discard_draft(action: DiscardDraft, ctx: Context, db: Connection) -> Outcome:
    found = _drafts_meant(action, ctx, db)
    found = found if action.all else [drafts.only(found)]
    db.execute(tables.drafts.delete().where(tables.drafts.c.id.in_([draft.id for draft in found])))
    tally = counted(len(found), "draft")
    return Outcome(
        Card(text=f"Discard {tally}", details=[d.thing.label for d in found]), f"Discarded {tally}."
    )
