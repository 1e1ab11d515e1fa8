from dispatcher.turns import Status


async def test_the_weekly_review_survives_a_restart_and_ends_in_real_actions(rote):
    await rote.say("start my weekly review")
    await rote.say("finished the report")
    tasks = await rote.dispatcher.submit("call the bank, set a timer for the boiler")
    assert (tasks.status, tasks.source) == (Status.PROPOSED, "flow")
    await rote.dispatcher.accept(tasks.id)
    await rote.restart()
    assert rote.dispatcher.modes.place.progress == (3, 4)
    await rote.say("the tax return")
    assert "Try again" in (await rote.say("whenever")).text
    await rote.say("Monday at 10")
    assert rote.dispatcher.modes.place is None
    assert "set a timer for the boiler" in (await rote.do("list.getList", list="to do")).text
    assert "the tax return" in (await rote.do("calendar.findEvents", when="Monday")).text


async def test_planning_an_event_asks_who_is_coming(rote):
    assert (await rote.say("help me plan a barbecue")).text == "Who is coming?"
    assert (await rote.say("Ana and Tom")).text.startswith("Let's plan a barbecue with Ana and Tom.")
    assert "player.play" not in rote.dispatcher.modes.allowed()


async def test_the_event_is_named_after_the_occasion_unless_the_request_names_it(rote):
    await rote.say(
        '@explain put it in my calendar friday at 9am => calendar.addEvent({"when": "friday at 9am"})'
    )
    await rote.say("help me plan a picnic with Ana and Tom")
    unnamed = await rote.say("put it in my calendar on saturday at 1pm")
    assert (unnamed.steps[0].values["title"], "title" in unnamed.calls[0].parameters) == ("a picnic", False)
    pointed = await rote.say("add it to my calendar on sunday at 1pm")
    assert pointed.steps[0].values["title"] == "a picnic"
    named = await rote.say("add dentist to my calendar tomorrow at 3pm")
    assert named.steps[0].values["title"] == "dentist"


async def test_the_review_stays_on_a_step_whose_action_cannot_run(rote):
    for text in ("@config action -list", "start my weekly review", "nothing"):
        await rote.say(text)
    assert (await rote.say("buy milk, call Ana")).status is Status.FAILED
    assert rote.dispatcher.modes.place.progress == (2, 4)
