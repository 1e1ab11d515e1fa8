import csv

import pytest

from agents.lists.store import key_of
from dispatcher.turns import Status


async def rows(rote, name="grocery"):
    return [
        (row.title, row.checked) for row in (await rote.do("list.getList", list=name)).steps[0].result.rows
    ]


@pytest.fixture
async def grocery(rote):
    await rote.do("list.createList", list="grocery", items=["oat milk", "goat milk", "eggs"])
    return rote


@pytest.mark.parametrize(
    ("first", "second"), [("grocery", "my Groceries list"), ("to do", "things to do"), ("chores", "chore")]
)
async def test_one_list_has_many_spellings(rote, first, second):
    await rote.do("list.addItems", list=first, items=["a"])
    await rote.do("list.addItems", list=second, items=["b", "A"])
    assert await rows(rote, first) == [("a", False), ("b", False)]


async def test_several_matches_are_a_choice(grocery):
    turn = await grocery.propose("list.removeItems", items=["milk"])
    assert [choice.label for choice in turn.question.choices] == ["oat milk", "goat milk"]
    await grocery.say("the second one")
    assert await rows(grocery) == [("oat milk", False), ("eggs", False)]


async def test_no_item_named_is_a_question_and_never_all(grocery):
    assert (await grocery.do("list.removeItems", list="grocery")).status is Status.QUESTION
    await grocery.do("list.createList", list="books")
    assert (await grocery.do("list.deleteList")).status is Status.QUESTION


async def test_that_list_is_the_one_last_shown(grocery):
    await grocery.do("list.createList", list="books")
    await grocery.do("list.getList", list="grocery")
    await grocery.say("add jam to that list")
    assert ("jam", False) in await rows(grocery)


async def test_a_box_ticks_in_place(grocery):
    shown = await grocery.do("list.getList", list="grocery")
    ticked = await grocery.dispatcher.tick(shown.id, shown.steps[0].result.rows[2].call)
    assert [row.checked for row in ticked.steps[0].result.rows] == [False, False, True]
    await grocery.do("list.addItems", items=["egg"])
    assert ("eggs", False) in await rows(grocery)


async def test_is_it_on_my_list(grocery):
    assert (await grocery.do("list.getList", item="egg")).text == "Yes, eggs is on grocery."
    assert (await grocery.do("list.getList", item="tea")).text == "No, tea is not on the grocery list."


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ("clearList", {}),
        ("deleteList", {}),
        ("renameList", {"to": "food"}),
        ("checkItems", {"all": True}),
        ("removeItems", {"items": ["oat milk"]}),
    ],
)
async def test_undo_restores_what_was_there(grocery, action, words):
    before = await rows(grocery)
    turn = await grocery.do(f"list.{action}", list="grocery", **words)
    assert (await grocery.dispatcher.undo(turn.id)).status is Status.UNDONE
    assert await rows(grocery) == before


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".txt"])
async def test_export_then_import_gives_the_same_list(grocery, tmp_path, suffix):
    await grocery.do("list.addItems", items=["=1+1", "salt, coarse", "'@crème", "- dash"])
    await grocery.do("list.checkItems", items=["eggs"])
    before, file = await rows(grocery), tmp_path / f"my lists{suffix}"
    await grocery.say(f'@list export "{file}"')
    await grocery.do("list.deleteList")
    for _ in range(2):
        await grocery.say(f"@list import {file}")
    assert await rows(grocery) == before
    if suffix == ".csv":
        cells = [cell for row in csv.reader(file.read_text("utf-8-sig").splitlines()) for cell in row]
        assert not any(cell[0] in "=+-@" for cell in cells)


@pytest.mark.parametrize(
    ("text", "cause"), [("milk,2\ntea,1", "header"), ("item,done\nmilk,maybe", "maybe"), ("", "no items")]
)
async def test_an_unclear_table_names_the_cause(rote, tmp_path, text, cause):
    (tmp_path / "x.csv").write_text(text)
    turn = await rote.say(f"@list import {tmp_path / 'x.csv'}")
    assert (turn.status, cause in turn.text) == (Status.FAILED, True)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("tap", "tape", False),
        ("C", "C++", False),
        ("C#", "C++", False),
        ("boxes of tea", "box of tea", True),
        ("tomato", "tomatoes", True),
        ("quiche", "quiches", True),
        ("cookie", "cookies", True),
    ],
)
def test_only_a_plural_is_the_same_item(first, second, same):
    assert (key_of(first) == key_of(second)) is same


@pytest.mark.parametrize(
    ("text", "items", "note"),
    [
        ("milk\r\ntitle\r\ntea\r\n", ["milk", "title", "tea"], ""),
        ("For Saturday\nItem\nmilk\n", ["milk"], ""),
        ("To buy:\n\nmilk\ntea\n", ["milk", "tea"], "“To buy:”, as a title"),
        ("Shop;;\nName;Amount;Done\ncrème;2;no\n", ["crème"], "the column “Amount”"),
        ("item\nmi\x1blk\n", ["mi lk"], ""),
    ],
)
async def test_an_import_drops_nothing_unsaid(rote, tmp_path, text, items, note):
    file = tmp_path / "My Documents" / "grocery.csv"
    file.parent.mkdir()
    file.write_bytes(text.encode("utf-8-sig"))
    told = (await rote.say(f"@list import {file}")).text
    assert [title for title, _ in await rows(rote)] == items
    assert note in told if note else "left" not in told
