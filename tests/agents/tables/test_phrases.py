import csv

from agents.tables.sheet import MOST_ROWS
from dispatcher.turns import Status


def cells(turn):
    return [row.cells for row in turn.steps[0].result.rows]


async def test_phrases_are_added_found_copied_and_removed(rote):
    await rote.say("save the phrase thanks for getting back to me under work")
    await rote.do("phrases.addPhrase", text="Thank you,\n  Sam", category="Work")
    await rote.do("phrases.addPhrase", text="Festina lente")
    assert "already" in (await rote.do("phrases.addPhrase", text="Festina lente")).text
    assert cells(await rote.do("phrases.countPhrases")) == [["Work", "2"], ["none", "1"]]

    found = await rote.do("phrases.findPhrases", about="thank")
    assert cells(found) == [["thanks for getting back to me", "work"], ["Thank you,\n  Sam", "Work"]]
    await rote.say("copy the second one")
    assert rote.host.clipboard == "Thank you,\n  Sam"

    asked = await rote.do("phrases.removePhrase", category="work")
    assert asked.status is Status.QUESTION
    proposed = await rote.dispatcher.answer(asked.id, asked.question.choices[0].value)
    assert (await rote.accepted(proposed)).text == "Removed 1 phrase."
    assert (await rote.do("phrases.removePhrase", all=True)).text == "Removed 2 phrases."
    await rote.say("undo that")
    assert [text for text, _ in cells(await rote.do("phrases.findPhrases"))] == [
        "Festina lente",
        "Thank you,\n  Sam",
    ]


async def test_new_words_are_saved_with_no_language_model(rote):
    for request, words in {
        "save the phrase a stitch in time under proverbs": {
            "text": "a stitch in time",
            "category": "proverbs",
        },
        'add the snippet "water under it" under work': {"text": "water under it", "category": "work"},
        "new snippet: if x:\n  pass": {"text": "if x:\n  pass"},
        "copy my signature snippet": {"about": "signature"},
    }.items():
        [call] = (await rote.dispatcher.translate(request, use_model=False)).calls
        assert (call.agent, call.parameters) == ("phrases", words)
    assert rote.dispatcher.router.triggered("save the phrase water under the bridge") is None


async def test_an_export_holds_no_formula_and_comes_back_the_same(rote, tmp_path):
    texts, file = (
        ["=SUM(A1:A9)", "'=quoted", "-1, or so", 'say "hi"\nagain', "@home", "日本語"],
        tmp_path / "p.csv",
    )
    for text in texts:
        await rote.do("phrases.addPhrase", text=text, category="+misc")
    await rote.say(f"@phrases export {file}")
    with file.open(encoding="utf-8-sig", newline="") as opened:
        assert not [cell for row in csv.reader(opened) for cell in row if cell.startswith(tuple("=+-@"))]
    assert (await rote.say(f"@phrases import {file}")).text == "Added 0 phrases. 6 were there already."
    await rote.do("phrases.removePhrase", all=True)
    await rote.say(f"@phrases import {file}")
    assert cells(await rote.do("phrases.findPhrases")) == [[text, "+misc"] for text in texts]

    file.write_text("Easy come\nText\n")
    assert (await rote.say(f"@phrases import {file}")).text == "Added 2 phrases."
    file.write_text("```csv\nMine:\n\nEasy come\nText\n```\n")
    assert "2 were there already. I left out “Mine:”" in (await rote.say(f"@phrases import {file}")).text
    file.write_text("Category\nwork\n")
    assert "no column headed “Phrase”" in (await rote.say(f"@phrases import {file}")).text
    file.write_text("Phrase\nEasy come, easy go\n")
    assert "more cells than headings" in (await rote.say(f"@phrases import {file}")).text


async def test_a_large_table_gives_a_short_answer_that_no_model_reads(rote, tmp_path):
    lines = (f"Obey order {number};group {number % 7}\n" for number in range(50_000))
    (tmp_path / "many.csv").write_text("Saying;Topic\n" + "".join(lines))
    assert (await rote.say(f"@phrases import {tmp_path / 'many.csv'}")).text == "Added 50,000 phrases."
    result = (await rote.do("phrases.findPhrases")).steps[0].result
    assert (len(result.rows), result.brief) == (MOST_ROWS, "Found 50,000 phrases.")
    copied = await rote.do("phrases.copyPhrase", about="49999")
    assert (rote.host.clipboard, copied.steps[0].result.brief) == ("Obey order 49999", "Copied a phrase.")
