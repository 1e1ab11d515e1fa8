async def test_facts_last_across_sessions_and_forgetting_is_final(rote):
    await rote.say("remember that my name is Sam")
    await rote.say("remember that I'm vegetarian")
    await rote.say("remember that I don't drink coffee")
    forgotten = await rote.say("forget that")
    assert (forgotten.text, forgotten.undoable) == ("Forgotten.", False)
    await rote.say("@session new")
    rows = (await rote.say("what do you know about me")).steps[0].result.rows
    assert [row.title for row in rows] == ["my name is Sam", "I'm vegetarian"]
    assert (await rote.say("forget that")).text.startswith("Which fact do you mean?")


async def test_a_new_value_shows_what_it_replaces(rote):
    await rote.do("memory.remember", fact="my name is Sam")
    assert (
        "In place of “my name is Sam”"
        in (await rote.propose("memory.remember", fact="my name is Samir")).text
    )


async def test_a_forgotten_fact_is_in_no_history(rote):
    await rote.say("remember that I'm vegetarian")
    await rote.say("forget that I'm vegetarian")
    assert "vegetarian" not in (await rote.say("@memory")).text


async def test_any_fact_is_taken_at_its_word_but_not_one_with_a_time_or_a_task(rote):
    triggered = rote.dispatcher.router.triggered
    assert triggered("Remember that I play the cello.").parameters == {"fact": "I play the cello"}
    assert triggered("remember that I am left-handed").parameters == {"fact": "I am left-handed"}
    assert triggered("remember that my dentist is on Friday at 3") is None
    assert triggered("remember that I need to buy stamps") is None
