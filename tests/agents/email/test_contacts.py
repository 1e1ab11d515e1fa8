from dispatcher.turns import Status


async def add(rote, name, address=None, **more):
    turn = await rote.do("email.addContact", name=name, address=address, **more)
    assert turn.status is Status.DONE, turn.text
    return turn


async def write_to(rote, *names):
    return await rote.propose("email.sendEmail", to=list(names), body="Hi")


async def test_add_find_and_undo(rote):
    await add(rote, "Zoë O'Neil", "zoe@example.org", phone="+44 20 7946 0000")
    added = await add(rote, "zoe oneil", "4 Mill Lane, Leeds")
    for words in ("ZOE", "zoe's", "zoes", "O'Ne", "Zoe@example.org"):
        rows = (await rote.do("email.findContact", name=words)).steps[0].result.rows
        assert [row.title for row in rows] == ["zoe@example.org", "+44 20 7946 0000", "4 Mill Lane, Leeds"]
    await rote.dispatcher.undo(added.id)
    assert "Leeds" not in (await rote.do("email.findContact")).text
    assert "No contact matches" in (await rote.do("email.findContact", name="%")).text


async def test_a_contact_is_found_by_the_start_of_an_address(rote):
    await add(rote, "The Plumber", "henrik@example.org")
    assert "The Plumber" in (await rote.do("email.findContact", name="henrik")).text


async def test_a_missing_or_bad_address_is_asked_for(rote):
    for address in (None, "bo at example"):
        turn = await rote.propose("email.addContact", name="Bo", address=address)
        assert turn.question.parameter == "address"


async def test_two_people_with_one_name_are_a_question_every_time(rote):
    await add(rote, "Sam Lee", "lee@example.org")
    await add(rote, "Sam Ito", "ito@example.org")
    await add(rote, "Samantha Wu", "wu@example.org")
    for _ in range(2):
        asked = await write_to(rote, "sam")
        assert [choice.label for choice in asked.question.choices] == [
            "Sam Ito (ito@example.org)",
            "Sam Lee (lee@example.org)",
        ]
        await rote.accepted(await rote.dispatcher.answer(asked.id, asked.question.choices[1].value))
    assert rote.host.links == ["mailto:lee@example.org?body=Hi"] * 2


async def test_two_addresses_are_a_question_and_none_is_asked_once(rote):
    await add(rote, "Bo", phone="555 0100")
    await rote.accepted(await rote.dispatcher.answer((await write_to(rote, "Bo")).id, "home@example.org"))
    assert "To: home@example.org" in (await write_to(rote, "Bo")).text
    await add(rote, "Bo", "work@example.org")
    asked = await write_to(rote, "Bo")
    assert (
        "To: work@example.org"
        in (await rote.dispatcher.answer(asked.id, asked.question.choices[1].value)).text
    )


async def test_mom_and_dad_are_asked_once_and_remembered(rote):
    await add(rote, "Irene Vale", "irene@example.org")
    await add(rote, "Jake's Mom", "other@example.org")
    turn = await write_to(rote, "my mom", "dad")
    for name, answer in (("mom", "Irene"), ("dad", "hugo@example.org")):
        assert f"Who is “{name}”?" in turn.text
        turn = await rote.dispatcher.answer(turn.id, answer)
    await rote.accepted(turn)
    await rote.restart()
    assert "To: hugo@example.org, irene@example.org" in (await write_to(rote, "Dad", "Mom")).text

    assert "stays in your contacts" in (await rote.do("email.removeContact", name="mom")).text
    assert (await write_to(rote, "mom")).status is Status.QUESTION
    assert "irene@example.org" in (await write_to(rote, "Irene")).text


async def test_a_rejected_email_teaches_nothing(rote):
    turn = await rote.dispatcher.answer((await write_to(rote, "mom")).id, "typo@example.org")
    await rote.dispatcher.reject(turn.id)
    assert (await write_to(rote, "mom")).status is Status.QUESTION


async def test_removing_asks_which_and_can_be_undone(rote):
    await add(rote, "Sam Lee", "lee@example.org")
    await add(rote, "Sam Ito", "ito@example.org")
    assert (await rote.propose("email.removeContact")).status is Status.QUESTION
    assert len((await rote.propose("email.removeContact", name="Sam")).question.choices) == 2
    await rote.do("email.findContact")
    assert "Sam Lee" in (await rote.do("email.removeContact", name="the second one")).text
    removed = await rote.do("email.removeContact", all=True)
    assert "no contacts yet" in (await rote.do("email.findContact")).text
    await rote.dispatcher.undo(removed.id)
    assert "To: ito@example.org" in (await write_to(rote, "Sam")).text
