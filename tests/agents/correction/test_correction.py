from dispatcher.turns import Status


async def titles(rote, action, **words):
    return [row.title for row in (await rote.do(action, **words)).steps[0].result.rows]


async def test_undo_that_steps_back_through_changes(rote):
    for item in ("milk", "tea", "jam"):
        await rote.say(f"add {item} to the grocery list")
    for _ in range(2):
        assert (await rote.dispatcher.submit("undo that")).status is Status.DONE
    assert await titles(rote, "list.getList") == ["milk"]


async def test_nothing_to_undo(rote):
    assert (await rote.say("undo that")).text == "There is nothing to undo."


async def test_a_new_day_keeps_the_time_and_replaces_the_event(rote):
    request = "add dentist to my calendar on Thursday at 3pm"
    await rote.say(request)
    turn = await rote.dispatcher.submit("no, I meant Friday")
    assert turn.steps[0].values["when"]["start"] == "2027-03-12T15:00"
    assert await titles(rote, "calendar.findEvents", when="thursday") == ["dentist"]
    await rote.dispatcher.accept(turn.id)
    assert await titles(rote, "calendar.findEvents", when="thursday") == []
    assert await titles(rote, "calendar.findEvents", when="friday") == ["dentist"]
    again = await rote.dispatcher.submit(request)
    assert (again.status, again.steps[0].values["when"]["start"]) == (Status.PROPOSED, "2027-03-11T15:00")


async def test_a_proposal_can_be_amended_before_it_runs(rote):
    first = await rote.dispatcher.submit("add nails to the grocery list")
    await rote.say("no, I meant the hardware list")
    assert (await rote.dispatcher.transcript.get(first.id)).status is Status.REJECTED
    assert await titles(rote, "list.getLists") == ["hardware"]


async def test_mac_and_cheese_is_corrected_once_and_stays_one_item(rote):
    await rote.do("list.addItems", list="grocery", items=["mac", "cheese"])
    await rote.say("no, I meant mac and cheese")
    await rote.say("add tea and mac and cheese to the camping list")
    assert await titles(rote, "list.getList", list="grocery") == ["mac and cheese"]
    assert await titles(rote, "list.getList", list="camping") == ["tea", "mac and cheese"]


async def test_undo_that_never_reaches_back_unasked(rote):
    await rote.say("add milk to the grocery list")
    pending = await rote.dispatcher.submit("add eggs to the grocery list")
    assert (await rote.dispatcher.submit("scratch that")).text == "Dropped. It had not run."
    assert (await rote.dispatcher.transcript.get(pending.id)).status is Status.REJECTED
    await rote.say("@memory set user.city Leeds")
    assert "an earlier change" in (await rote.dispatcher.submit("undo that")).text
    assert await titles(rote, "list.getList") == ["milk"]


async def test_undoing_an_amendment_restores_what_it_replaced(rote):
    await rote.say("add eggs to the grocery list")
    await rote.say("no, I meant bread")
    await rote.say("undo that")
    assert await titles(rote, "list.getList") == ["eggs"]
    await rote.say("undo that")
    assert await titles(rote, "list.getLists") == []
    assert (await rote.dispatcher.submit("add bread to the grocery list")).status is Status.PROPOSED
