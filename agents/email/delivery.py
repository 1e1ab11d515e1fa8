"""Sends a letter at most once: record the intent, act, record the outcome."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from uuid import uuid4

from agents.email import drafts
from agents.email.account import ACCOUNT, SET_UP, Login, signed_in
from agents.email.actions import DiscardDraft, SendDraft
from agents.email.contacts.people import People
from agents.email.drafts import Draft, State
from agents.email.letter import Letter
from agents.email.providers import GMAIL
from agents.email.servers import smtp
from agents.email.servers.imap import with_mailbox
from agents.email.servers.mailbox import Mailbox
from agents.email.tables import agent
from dispatcher.sdk import Button, Card, Context, Effect, Plan, Problem, Result, describe_moment

FORWARD_BYTES = 25 * 2**20


def draft_buttons(draft: Draft, label: str) -> list[Button]:
    handle = draft.thing.handle
    send = agent.call(SendDraft, draft=handle)
    if draft.state is State.UNSURE:
        label, send = "Send again anyway", send.with_values(again=True)
    return [
        Button(label=label, call=send),
        Button(label="Discard", call=agent.call(DiscardDraft, draft=handle)),
    ]


def _unsure(draft: Draft, cause: str) -> Problem:
    advice = "It may have arrived, so I won't send it again unless you say so. The draft is kept."
    return Problem(f"{cause} {advice}", draft_buttons(draft, ""))


async def plan_sending(
    ctx: Context, letter: Letter, people: People, warnings: Sequence[str] = (), *, again: bool = False
) -> Plan:
    """Through the account, or with none, through the user's mail program."""
    if await ctx.store.read(ACCOUNT.get) is None:
        return _plan_mailto(ctx, letter, people)
    login = await signed_in(ctx)
    seen = await ctx.store.read(lambda db: drafts.record_of(db, letter))
    if seen and seen.state is not State.DRAFT:
        when = describe_moment(datetime.fromtimestamp(seen.changed, ctx.now.tzinfo), ctx.now)
        if seen.state is State.UNSURE and not again:
            raise _unsure(seen, f"I began sending this same email {when}, and have had no confirmation.")
        fate = "was already sent" if seen.state is State.SENT else "may already have been sent"
        warnings = [*warnings, f"This same email {fate} {when}."]

    async def run() -> Result:
        await people.remember()
        return await _deliver(
            ctx, login, await ctx.store.write(lambda db: drafts.claim(db, letter, seen, ctx.now))
        )

    text = f"Send this email from {login.account.address}"
    return Plan(Card(text=text, details=letter.lines, warnings=[*warnings, *people.notes]), run)


def _plan_mailto(ctx: Context, letter: Letter, people: People) -> Plan:
    if letter.source:
        raise Problem(
            "That draft needs the account that it was written in. Add it with @email setup.", [SET_UP]
        )

    async def run() -> Result:
        await people.remember()
        await ctx.host.open_link(letter.mailto)
        return Result(
            text="I opened a draft in your mail program. To send from here instead, use @email setup.",
            buttons=[SET_UP],
            brief="Opened a draft in the user's mail program. Nothing was sent.",
        )

    text = "Open this as a draft in your mail program"
    return Plan(Card(text=text, details=letter.lines, warnings=people.notes, effect=Effect.PASSING), run)


async def _deliver(ctx: Context, login: Login, draft: Draft) -> Result:
    letter = draft.letter
    message_id = f"<{uuid4().hex}@{login.account.address.rpartition('@')[2]}>"
    try:
        parts = []
        if letter.attachments:
            parts = await with_mailbox(login, lambda box: box.get(letter.source, FORWARD_BYTES).attachments)
        message = await asyncio.to_thread(letter.encode, login.account, message_id, ctx.now, parts)
        await smtp.send(login, letter.to, message)
    except smtp.MaybeSent as error:
        raise _unsure(draft, "The connection was lost just as the email was handed over.") from error
    except Problem as problem:
        kept = await ctx.store.write(lambda db: drafts.put(db, letter, State.DRAFT, ctx.now))
        text = f"{problem.text} Nothing was sent to anyone, and the draft is kept."
        raise Problem(text, [*problem.buttons, *draft_buttons(kept, "Try again")]) from problem
    await ctx.store.write(lambda db: drafts.put(db, letter, State.SENT, ctx.now))

    def tidy(box: Mailbox) -> None:
        if login.account.smtp.host != GMAIL.smtp.host:  # Gmail files its own copy, a moment later.
            box.file_as_sent(message, message_id)
        if letter.thread:
            box.flag(letter.source, r"\Answered")

    text = f"Sent to {letter.recipients.reveal()}."
    try:
        await with_mailbox(login, tidy)
    except Problem as problem:
        text += f" Your Sent folder may not show it. {problem.text}"
    return Result(text=text, brief="Sent the email.")
