"""Searching, reading and summarising received mail."""

from dataclasses import replace
from datetime import datetime

from agents.email.actions import FindEmails, ForwardEmail, ReadEmail, ReplyEmail, Search, SummarizeEmails
from agents.email.finder import HEADER_BYTES, Finder
from agents.email.message import Mail
from agents.email.servers.imap import with_mailbox
from agents.email.servers.mailbox import Found, Query
from agents.email.tables import agent
from dispatcher.sdk import (
    Button,
    Card,
    Context,
    Effect,
    Plan,
    Result,
    Row,
    Untrusted,
    counted,
    describe_moment,
    fold,
)

MAX_LISTED = 10
READ_BYTES = 2 * 2**20
READ_CHARACTERS = 20_000
MAX_SUMMARISED = 5
SUMMARY_BYTES = 256 * 2**10
SUMMARY_CHARACTERS = 4_000
"""Shared among the emails, to fit a small model's context."""

agent.follow_up("email", "(?:read|open|show)(?: me)? (?P<sender>{it})", ReadEmail)
agent.follow_up("email", "summari[sz]e (?P<sender>{it}|them)", SummarizeEmails)


def _listing(text: str | Untrusted, mails: list[Mail], now: datetime, brief: str) -> Result:
    rows = [
        Row(
            lead=mail.sender_name,
            title=mail.subject,
            detail=describe_moment(mail.at, now),
            strong=mail.unread,
            call=agent.call(ReadEmail, sender=mail.thing.handle),
        )
        for mail in mails
    ]
    return Result(text=text, view="mail", rows=rows, things=[mail.thing for mail in mails], brief=brief)


def _tally(found: Found, noun: str) -> str:
    if found.total is None:
        return f"More than {counted(len(found.mails), noun)}"
    return counted(found.total, noun) if found.total else f"No {noun}s"


@agent.outside(Effect.READS)
async def find_emails(action: FindEmails, ctx: Context) -> Plan:
    finder = await Finder.of(action, ctx)
    if finder.key:  # "Anything else from her?"
        sender = (await finder.get(finder.key, HEADER_BYTES)).sender_address.reveal()
        finder.query, finder.description = replace(finder.query, addresses=[sender]), f" from {sender}"

    async def run() -> Result:
        await finder.people.remember()
        found = await finder.search(1 if finder.newest else MAX_LISTED)
        tally, shown = _tally(found, finder.noun), len(found.mails)
        text = f"{tally}{finder.description}."
        if found.total != shown:
            text += " This is the newest." if shown == 1 else f" These are the newest {shown}."
        return _listing(text, found.mails, ctx.now, f"{tally} found.")

    card = Card(text=f"Search the inbox for {finder.noun}s{finder.description}", details=finder.people.notes)
    return Plan(card, run)


@agent.outside(Effect.PASSING)
async def read_email(action: ReadEmail, ctx: Context) -> Plan:
    finder = await Finder.of(action, ctx)
    # Opening the wrong one costs nothing, so with nothing to point at it is the newest.
    finder.newest |= finder.query != Query() or not ctx.latest("email")
    chosen = await finder.one(HEADER_BYTES)

    async def run() -> Result:
        await finder.people.remember()
        mail = chosen if chosen.size <= HEADER_BYTES else await finder.get(chosen.key, READ_BYTES)
        if mail.unread:
            await with_mailbox(finder.login, lambda box: box.flag(mail.key, r"\Seen"))
        body = mail.body.reveal()
        lines = [mail.subject.reveal(), f"From {mail.sender.reveal()}, {describe_moment(mail.at, ctx.now)}"]
        lines += [f"Attached: {name.reveal()}" for name in mail.attachment_names]
        lines += ["", body[:READ_CHARACTERS] or "(no text)"]
        if mail.size > READ_BYTES or len(body) > READ_CHARACTERS:
            lines += ["", "This email is large, so I have shown only its start."]
        actions: dict[str, type[Search]] = {
            "Reply": ReplyEmail,
            "Forward": ForwardEmail,
            "Summarise": SummarizeEmails,
        }
        return Result(
            text=Untrusted("\n".join(lines)),
            buttons=[
                Button(label=k, call=agent.call(v, sender=mail.thing.handle)) for k, v in actions.items()
            ],
            things=[mail.thing],
            brief=f"Showed an email that arrived {describe_moment(mail.at, ctx.now)}.",
        )

    card = Card(text="Open this email", details=[chosen.thing.label, *finder.people.notes], target=chosen.key)
    return Plan(card, run)


@agent.outside(Effect.READS)
async def summarize_emails(action: SummarizeEmails, ctx: Context) -> Plan:
    shown = ctx.latest("email") if fold(action.sender or "") in ("them", "these", "those") else []
    finder = await Finder.of(action.model_copy(update={"sender": None}) if shown else action, ctx)
    keys = [finder.key] if finder.key else [thing.key for thing in shown]

    async def run() -> Result:
        await finder.people.remember()
        chosen, total = keys[:MAX_SUMMARISED], len(keys) or None
        if not keys:
            found = await finder.search(1 if finder.newest else MAX_SUMMARISED)
            chosen, total = [mail.key for mail in found.mails], found.total
        if not chosen:
            return Result(text=f"No {finder.noun}s{finder.description}.", brief="No emails found.")
        mails = [await finder.get(key, SUMMARY_BYTES) for key in chosen]
        share = SUMMARY_CHARACTERS // len(mails)
        text = "\n\n".join(
            f"From: {mail.sender_name.reveal()[:80]}\nSubject: {mail.subject.reveal()[:160]}\n"
            + mail.body.reveal()[:share]
            for mail in mails
        )
        summary = await ctx.model.digest("Summarise each email in a sentence or two.", Untrusted(text))
        tally = counted(len(mails), "email")
        scope = "" if total == len(mails) or finder.newest else f"\n\nThis covers the newest {tally}."
        if any(len(mail.body.reveal()) > share or mail.size > SUMMARY_BYTES for mail in mails):
            scope += "\n\nOf long text, I read only the start."
        return _listing(Untrusted(summary.reveal() + scope), mails, ctx.now, f"Summarised {tally}.")

    what = counted(len(keys), "email") if keys else f"the newest {finder.noun}s{finder.description}"
    return Plan(Card(text=f"Summarise {what}", details=finder.people.notes, target=" ".join(keys)), run)
