import pytest

from agents.notes import UNKNOWN


@pytest.fixture
async def notes(rote, model_server, tmp_path):
    folder = tmp_path / "my notes"
    folder.mkdir()
    (folder / "house.md").write_text(
        "# Boiler\n\nThe boiler was serviced on 4 May by Hale & Sons.\n\n# Bins\n\nTuesdays."
    )
    await rote.say(f"@config model {model_server.url} scripted")
    await rote.say(f"@notes folder {folder}")
    await rote.say("ask my notes")
    return folder


async def test_an_answer_has_its_source_and_enters_no_history(rote, model_server, notes):
    model_server.reply("It was serviced on 4 May.")
    result = (await rote.say("when was the boiler serviced?")).steps[0].result
    assert (result.text, [row.title for row in result.rows]) == ("It was serviced on 4 May.", ["house.md"])
    assert "May" not in str(rote.dispatcher.session.conversation)


async def test_what_the_notes_lack_is_not_invented(rote, model_server, notes):
    assert (await rote.say("what is the capital of Peru?")).text == UNKNOWN
    assert model_server.requests == []
    for question, invention in {
        "what did the boiler service cost?": "The boiler service cost 120.",
        "how old is the boiler?": "The boiler is 4 years old.",
        "what colour is the boiler?": "The boiler is red.",
        "which boiler is it?": "The notes do not say.",
    }.items():
        model_server.reply(invention)
        assert (await rote.say(question)).text.startswith(f"{UNKNOWN}\nNearest passages")


async def test_a_deleted_note_is_forgotten(rote, model_server, notes):
    model_server.reply("Tuesdays.")
    assert (await rote.say("when are the bins?")).text.startswith("Tuesdays.")
    (notes / "house.md").unlink()
    assert (await rote.say("when are the bins?")).text == UNKNOWN


async def test_with_no_folder_it_says_what_to_set_up(rote):
    await rote.say("@mode askNotes")
    assert "@notes folder" in (await rote.say("when are the bins?")).text


async def test_a_note_that_is_too_long_to_search_is_named(rote, notes):
    (notes / "diary.txt").write_text("Peru " * 500_000)
    assert "diary.txt is over the limit of 2 MB" in (await rote.say("what is the capital of Peru?")).text
