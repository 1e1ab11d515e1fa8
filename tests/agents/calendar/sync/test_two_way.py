import asyncio
from datetime import timedelta

import keyring
import pytest

from agents.calendar.sync import service
from agents.calendar.sync.caldav import CalDav
from tests.support.calendars import Radicale, agenda, vevent


def review(title="Review", start="20270311T100000Z", *lines):
    return vevent("review", title, start, "DURATION:PT1H", "X-ROOM-CODE;X-FLOOR=3:b12", *lines)


async def connect(rote, server, /, **changes):
    rote.host.form_answers.append(
        {"server": server.url, "user": server.user, "password": server.password} | changes
    )
    return await rote.say("@calendar connect")


async def eventually(condition):
    async with asyncio.timeout(20):
        while not await condition():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


@pytest.fixture
def radicale(tmp_path):
    with Radicale(tmp_path / "radicale") as server:
        server.put("my%20review", review())
        yield server


@pytest.fixture
async def server(rote, radicale):
    turn = await connect(rote, radicale)
    assert turn.status == "done", turn.text
    return radicale


async def test_changes_travel_both_ways_and_keep_what_rote_does_not_know(rote, server):
    await rote.do("calendar.moveEvent", title="review", to="4")
    await rote.do("calendar.addEvent", title="Yoga", when="every Monday at 6pm")
    await rote.do("calendar.moveEvent", title="yoga", when="March 15", to="5pm")
    server.put("lunch", vevent("lunch", "Lunch", "20270312T120000Z"))
    assert "received 1 change, sent 2." in (await rote.say("@calendar sync")).text
    for line in ("DTSTART:20270311T160000Z", "X-ROOM-CODE;X-FLOOR=3:b12", "RECURRENCE-ID:20270315T180000Z"):
        assert line in server.text
    assert "up to date" in (await rote.say("@calendar sync")).text
    server.delete("lunch")
    await rote.do("calendar.removeEvent", title="yoga", all=True)
    await rote.say("@calendar sync")
    assert "Yoga" not in server.text
    assert await agenda(rote) == ["Tomorrow, 4:00 PM – 5:00 PM: Review"]


@pytest.mark.parametrize(
    ("action", "words"),
    [("moveEvent", {"to": "4"}), ("removeEvent", {}), ("addEvent", {"when": "friday at 4"})],
)
async def test_undo_reaches_the_server(rote, server, action, words):
    turn = await rote.do(f"calendar.{action}", title="review", **words)
    for _ in range(2):
        await rote.say("@calendar sync")
    assert (await rote.dispatcher.undo(turn.id)).status == "undone"
    assert "sent 1" in (await rote.say("@calendar sync")).text
    assert server.text.count("BEGIN:VEVENT") == 1
    assert "DTSTART:20270311T100000Z" in server.text


async def test_changes_to_different_things_are_combined(rote, server):
    await rote.do("calendar.moveEvent", title="review", to="4")
    server.put("my%20review", review("Budget review"))
    await rote.say("@calendar sync")
    assert await agenda(rote) == ["Tomorrow, 4:00 PM – 5:00 PM: Budget review"]
    assert "SUMMARY:Budget review" in server.text
    assert "DTSTART:20270311T160000Z" in server.text


@pytest.mark.parametrize("moment", ["PROPFIND", "PUT"])
async def test_a_conflict_loses_neither_side_even_in_the_middle_of_a_sync(rote, server, moment):
    await rote.do("calendar.moveEvent", title="review", to="4")
    server.before = lambda method: (
        method == moment and server.put("my%20review", review(start="20270311T110000Z"))
    )
    assert "changed both here and elsewhere" in (await rote.say("@calendar sync")).text
    assert "DTSTART:20270311T110000Z" in server.text
    assert await agenda(rote) == [
        "Tomorrow, 11:00 AM – 12:00 PM: Review",
        "Tomorrow, 4:00 PM – 5:00 PM: Review (my version)",
    ]


async def test_a_waiting_change_does_not_notify_guests_that_its_card_never_named(rote, server):
    await rote.do("calendar.moveEvent", title="review", to="4")
    server.put("my%20review", review("Review", "20270311T100000Z", "ATTENDEE:mailto:li@example.org"))
    assert "I kept both" in (await rote.say("@calendar sync")).text
    assert "DTSTART:20270311T100000Z" in server.text


async def test_a_removal_does_not_erase_a_change_made_elsewhere(rote, server):
    await rote.do("calendar.removeEvent", title="review")
    server.before = lambda method: method == "DELETE" and server.put("my%20review", review("Urgent"))
    assert "it is back" in (await rote.say("@calendar sync")).text
    assert await agenda(rote) == ["Tomorrow, 10:00 AM – 11:00 AM: Urgent"]
    assert "Urgent" in server.text


async def test_a_removal_elsewhere_does_not_erase_a_change_made_here(rote, server):
    await rote.do("calendar.renameEvent", title="review", name="Mine")
    server.delete("my%20review")
    assert "kept your version" in (await rote.say("@calendar sync")).text
    assert await agenda(rote) == ["Tomorrow, 10:00 AM – 11:00 AM: Mine"]
    assert "Mine" not in server.text


async def test_offline_changes_outlast_a_restart_and_go_out_on_reconnect(rote, server, monkeypatch):
    monkeypatch.setattr(service, "FIRST_RETRY_SECONDS", 0.05)
    server.stop()
    await rote.do("calendar.renameEvent", title="review", name="Offline")
    turn = await rote.say("@calendar sync")
    assert turn.status == "failed"
    assert "I can't reach 127.0.0.1. 1 change is waiting" in turn.text
    assert "may be out of date" in (await rote.do("calendar.findEvents")).text
    await rote.restart()
    rote.start_services()
    await asyncio.sleep(0.3)
    server.start()

    async def recovered():
        return "Offline" in server.text and "out of date" not in (await rote.do("calendar.findEvents")).text

    await eventually(recovered)


async def test_the_service_fetches_on_a_schedule(rote, server, monkeypatch):
    monkeypatch.setattr(service, "ACCOUNT_SECONDS", 0.1)
    rote.start_services()
    for title in ("Budget", "Hiring"):
        server.put("my%20review", review(title))
        await eventually(lambda title=title: agenda(rote, title=title))


async def test_the_service_sends_a_change_without_waiting_for_the_schedule(rote, server):
    rote.start_services()
    for name in ("Budget", "Hiring"):
        await rote.do("calendar.renameEvent", when="tomorrow", name=name)
        await eventually(lambda name=name: asyncio.to_thread(lambda: name in server.text))


async def test_an_answer_says_when_the_last_sync_is_old(rote, server):
    assert "out of date" not in (await rote.do("calendar.findFreeTime")).text
    rote.clock.now += timedelta(hours=3)
    assert "last synced today at 9:15 AM" in (await rote.do("calendar.findFreeTime")).text


async def test_a_change_that_can_notify_someone_is_final(rote, server):
    assert (
        await rote.do("calendar.addParticipants", title="review", participants=["Bo"])
    ).effect == "undoable"
    invited = await rote.do("calendar.addParticipants", title="review", participants=["li@example.org"])
    assert (invited.effect, invited.undoable) == ("final", False)
    assert "sent 1" in (await rote.say("@calendar sync")).text
    assert "mailto:li@example.org" in server.text
    removal = await rote.propose("calendar.removeEvent", title="review")
    assert removal.effect == "final"
    assert "notify li@example.org" in removal.text


async def test_disconnecting_keeps_unsent_changes_and_forgets_the_password(rote, server):
    await rote.do("calendar.addEvent", title="Unsent", when="friday")
    assert "1 change waiting" in (await rote.say("@calendar accounts")).text
    await rote.say("@calendar disconnect ana")
    assert await agenda(rote) == ["Friday 12 March, All day: Unsent"]
    assert "Review" in server.text
    assert server.password not in keyring.get_keyring().secrets.values()
    assert "@calendar connect" in (await rote.say("@calendar sync")).text


async def test_new_events_can_stay_local(rote, server):
    await rote.say("@calendar use local")
    await rote.do("calendar.addEvent", title="Private", when="friday")
    await connect(rote, server)
    await rote.do("calendar.addEvent", title="Private", when="saturday")
    await rote.say("@calendar sync")
    assert "Private" not in server.text
    assert len(await agenda(rote)) == 3


async def test_a_wrong_password_is_caught_on_the_spot(rote, radicale):
    assert "refused the user name or password" in (await connect(rote, radicale, password="guess")).text
    assert not keyring.get_keyring().secrets


async def test_a_calendars_own_address_works(rote, radicale):
    await connect(rote, radicale, server=f"{radicale.url}/ana/work")
    assert len(await agenda(rote)) == 1


async def test_an_event_that_the_server_withholds_is_named_and_asked_for_again(rote, radicale, monkeypatch):
    async def nothing(*_):
        return []

    with monkeypatch.context() as patch:
        patch.setattr(CalDav, "fetch", nothing)
        assert "1 event that the server listed but did not send" in (await connect(rote, radicale)).text
    await rote.say("@calendar sync")
    assert await agenda(rote) == ["Tomorrow, 10:00 AM – 11:00 AM: Review"]
