import asyncio
from urllib.parse import parse_qs, urlsplit

import pytest

from agents.email.account import ACCOUNT, Login
from agents.email.servers import smtp
from dispatcher.sdk import Effect, Problem
from dispatcher.turns import Status
from tests.support.mail_servers import compose

NOTE = {"to": ["bo@example.org", "cy@example.org"], "subject": "Plan", "body": "Meet at noon.\n.\nBring tea."}


async def press(rote, turn, label):
    button = next(button for button in turn.notice.buttons if button.label == label)
    return await rote.dispatcher.press(button, "window")


async def test_the_card_shows_everything_and_nothing_goes_before_accept(rote, inbox):
    await rote.do("email.addContact", name="Bo Park", address="bo@example.org")
    turn = await rote.propose("email.sendEmail", **NOTE | {"to": ["bo", "me", "BO@example.org"]})
    assert turn.effect is Effect.FINAL
    assert list(turn.steps[0].card.details) == [
        f"To: BO@example.org, {inbox.address}",
        "Subject: Plan",
        NOTE["body"],
    ]
    assert not inbox.outbox.envelopes
    await rote.accepted(turn)
    assert inbox.outbox.envelopes[0].rcpt_tos == ["BO@example.org", inbox.address]
    assert inbox.outbox.messages[0].get_content().splitlines() == NOTE["body"].splitlines()
    assert inbox.count(folder="Sent") == 1
    assert "no unsent drafts" in (await rote.do("email.getDrafts")).text


async def test_an_empty_email_asks_for_its_text(rote, inbox):
    assert (await rote.propose("email.sendEmail", to=["bo@example.org"])).question.parameter == "body"


async def test_a_bad_address_is_refused(rote, inbox):
    turn = await rote.do("email.sendEmail", to=["bo@example.org\r\nBcc: x@example.org"], body="Hi")
    assert "not an email address" in turn.text
    assert not inbox.outbox.envelopes


async def test_one_refused_recipient_stops_it_for_all_so_a_retry_is_no_second_copy(rote, inbox):
    inbox.outbox.refused.add("cy@example.org")
    failed = await rote.do("email.sendEmail", **NOTE)
    assert "refused cy@example.org" in failed.text
    assert not inbox.outbox.envelopes
    inbox.outbox.refused.clear()
    await rote.accepted(await press(rote, failed, "Try again"))
    assert "Plan" not in (await rote.accepted(await press(rote, failed, "Try again"))).text
    assert [envelope.rcpt_tos for envelope in inbox.outbox.envelopes] == [NOTE["to"]]


async def test_a_rejected_message_stays_a_draft_across_a_restart(rote, inbox):
    inbox.outbox.verdict = "451 Try later"
    assert "the draft is kept" in (await rote.do("email.sendEmail", **NOTE)).text
    inbox.outbox.reset()
    await rote.restart()
    assert "Sent to" in (await rote.do("email.sendDraft")).text
    assert len(inbox.outbox.envelopes) == 1


async def test_a_connection_lost_after_the_data_is_never_retried_unasked(rote, inbox):
    inbox.outbox.verdict = None
    lost = await rote.do("email.sendEmail", **NOTE)
    assert "may have arrived" in lost.text
    inbox.outbox.verdict = "250 OK"
    await rote.restart()
    await rote.do("email.saveDraft", **NOTE)
    retries = [
        await rote.accepted(await rote.dispatcher.retry(lost.id)),
        await rote.do("email.sendEmail", **NOTE),
        await rote.do("email.sendDraft"),
    ]
    assert all("may have arrived" in turn.text for turn in retries)
    assert len(inbox.outbox.envelopes) == 1
    again = await press(rote, retries[-1], "Send again anyway")
    assert "may already have been sent" in again.text
    await rote.accepted(again)
    assert len(inbox.outbox.envelopes) == 2


async def test_stopping_in_the_middle_of_a_send_leaves_it_unsure(rote, inbox):
    inbox.outbox.delay = 1
    turn = await rote.propose("email.sendEmail", **NOTE)
    sending = asyncio.create_task(rote.accepted(turn))
    while not inbox.outbox.envelopes:  # noqa: ASYNC110 (the server is in another thread)
        await asyncio.sleep(0.01)
    await rote.dispatcher.cancel(turn.id)
    await sending
    assert "may have been sent" in (await rote.do("email.getDrafts")).text


async def test_two_cards_for_one_email_send_it_once(rote, inbox):
    cards = [await rote.propose("email.sendEmail", **NOTE) for _ in range(2)]
    await asyncio.gather(*map(rote.accepted, cards))
    assert len(inbox.outbox.envelopes) == 1
    assert "already sent" in (await rote.propose("email.sendEmail", **NOTE)).text


async def test_a_reply_stays_in_its_thread_and_goes_where_it_is_asked_to(rote, inbox):
    inbox.receive(
        compose(
            subject="RE: Déjeuner", Message_ID="<2@x>", References="<0@x> <1@x>", Reply_To="desk@example.org"
        )
    )
    turn = await rote.propose("email.replyEmail", sender="Ana", body="Oui")
    assert "To: desk@example.org" in turn.text
    assert "replies to go elsewhere" in turn.text
    await rote.accepted(turn)
    [reply] = inbox.outbox.messages
    assert (reply["Subject"], reply["In-Reply-To"]) == ("RE: Déjeuner", "<2@x>")
    assert reply["References"].split() == ["<0@x>", "<1@x>", "<2@x>"]
    assert inbox.count("ANSWERED") == 1


async def test_a_reply_asks_when_the_email_is_not_clear(rote, inbox):
    senders = ["Dan Reed <dr@example.org>", "Dan Cole <dc@example.org>", "Jordan <jordan@example.org>"]
    inbox.receive(*map(compose, senders))
    assert len((await rote.propose("email.replyEmail", body="Yes")).question.choices) == 3
    assert (
        "To: dr@example.org" in (await rote.propose("email.replyEmail", sender="dan reed", body="Yes")).text
    )
    asked = await rote.propose("email.replyEmail", sender="Dan", body="Yes")
    assert [choice.label for choice in asked.question.choices] == [
        f"{name}: Hello" for name in senders[1::-1]
    ]
    assert (
        "To: dc@example.org" in (await rote.dispatcher.answer(asked.id, asked.question.choices[0].value)).text
    )


async def test_the_second_one_and_him(rote, inbox):
    inbox.receive(compose("a@example.org"), compose("b@example.org"))
    await rote.do("email.findEmails")
    assert (
        "To: a@example.org"
        in (await rote.propose("email.replyEmail", sender="the second one", body="Hi")).text
    )
    asked = await rote.propose("email.sendEmail", to=["him", "c@example.org"], body="Hi")
    turn = await rote.dispatcher.answer(asked.id, asked.question.choices[0].value)
    assert "To: b@example.org, c@example.org" in turn.text


async def test_a_forward_carries_the_text_and_the_attachments(rote, inbox):
    original = compose(subject="Scan", body="Voilà.")
    scan = bytes(range(256)) * 1000
    original.add_attachment(scan, maintype="application", subtype="pdf", filename="reçu.pdf")
    inbox.receive(original)
    turn = await rote.propose("email.forwardEmail", sender="Ana", to=["bo@example.org"], body="For you")
    assert all(text in turn.text for text in ("Attached: reçu.pdf", "For you", "Voilà."))
    await rote.accepted(turn)
    [sent] = inbox.outbox.messages
    assert sent["Subject"] == "Fwd: Scan"
    assert "Voilà." in sent.get_body().get_content()
    assert [(part.get_filename(), part.get_content()) for part in sent.iter_attachments()] == [
        ("reçu.pdf", scan)
    ]


async def test_drafts_are_saved_chosen_and_discarded(rote, inbox):
    await rote.do("email.saveDraft", to=["bo@example.org"], subject="Boat")
    await rote.do("email.saveDraft", to=["cy@example.org"], subject="Car")
    assert (await rote.propose("email.sendDraft")).status is Status.QUESTION
    assert (await rote.propose("email.discardDraft")).status is Status.QUESTION
    discarded = await rote.do("email.discardDraft", all=True)
    await rote.dispatcher.undo(discarded.id)
    await rote.do("email.sendDraft", draft="boat")
    assert [message["Subject"] for message in inbox.outbox.messages] == ["Boat"]
    assert [row.title for row in (await rote.do("email.getDrafts")).steps[0].result.rows] == ["Car"]


async def test_with_no_account_a_draft_opens_in_the_mail_program(rote):
    turn = await rote.do("email.sendEmail", to=["bo@example.org"], subject="A&bcc=x\nB", body="1+1\nçà")
    link = urlsplit(rote.host.links[0])
    assert (link.scheme, link.path) == ("mailto", "bo@example.org")
    assert parse_qs(link.query) == {"subject": ["A&bcc=x B"], "body": ["1+1\r\nçà"]}
    assert "opened a draft" in turn.text


async def test_an_email_over_the_servers_size_is_not_handed_over(rote, inbox):
    login = Login(await rote.dispatcher.database.read(ACCOUNT.get), inbox.password)
    with pytest.raises(Problem, match="over the 32 MB that the server takes"):
        await smtp.send(login, ["bo@example.org"], b"x" * (33 << 20))
    assert inbox.outbox.envelopes == []
