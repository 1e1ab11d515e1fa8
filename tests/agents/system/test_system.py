from dispatcher.turns import Status


async def test_agents_switch_in_plain_words(rote):
    await rote.say("turn off the email agent")
    assert not rote.dispatcher.agents.translates("email")
    await rote.say("turn on the email agent")
    assert rote.dispatcher.agents.translates("email")


async def test_sessions_in_plain_words(rote):
    await rote.say("start a new session")
    await rote.say("rename this session to holiday plans")
    assert rote.dispatcher.session.name == "holiday plans"
    turn = await rote.dispatcher.submit("delete this session")
    assert turn.status is Status.PROPOSED
    await rote.dispatcher.accept(turn.id)
    assert "holiday plans" not in [session.name for session in await rote.dispatcher.sessions.all()]


async def test_this_session_is_the_one_on_the_card(rote):
    turn = await rote.dispatcher.submit("delete this session")
    await rote.say("@session new")
    assert (await rote.dispatcher.accept(turn.id)).status is Status.PROPOSED
    assert len(await rote.dispatcher.sessions.all()) == 2
