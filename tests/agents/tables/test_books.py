from datetime import date

import pytest

from agents.tables.cells import reader
from dispatcher.turns import Status

# Model-written rows, in the columns and the spelling of a Goodreads export.
HEADER = (
    "Book Id,Title,Author,Author l-f,Additional Authors,ISBN,ISBN13,My Rating,Average Rating,Publisher,"
    "Binding,Number of Pages,Year Published,Original Publication Year,Date Read,Date Added,Bookshelves,"
    "Bookshelves with positions,Exclusive Shelf,My Review,Spoiler,Private Notes,Read Count,Owned Copies\n"
)
LE_GUIN, NO_ISBN = 'Ursula K. Le Guin,"Le Guin, Ursula K.",', '"=""""","="""""'
EXPORT = HEADER + (
    f'1,The Lathe of Heaven,{LE_GUIN},"=""0060512741""","=""9780060512743""",0,4.12,Harper,Paperback,'
    '176,2003,1971,,2025/11/03,"to-read, science-fiction",to-read (#2),to-read,,,,0,0\n'
    f"2,Always Coming Home,{LE_GUIN},{NO_ISBN},0,4.03,,Paperback,525,2001,1985,,2026/01/09,"
    "to-read,,to-read,,,,0,0\n"
    f'3,"Tehanu (Earthsea Cycle, #4)",{LE_GUIN},{NO_ISBN},5,3.98,,ebook,281,2004,1990,2026/12/31,2024/05/20,'
    ',,read,"Quiet, and ""fierce"".<br/>\nAgain soon.",,,2,1\n'
    f"4,Orsinian Tales,{LE_GUIN},{NO_ISBN},0,3.80,,Audiobook,,,1976,,2026/02/14,to-read,,to-read,,,,0,0\n"
    f'5,The Odyssey,Homer,"Homer, Homer",Emily   Wilson,{NO_ISBN},4,3.81,,Hardcover,1189,2017,-700,'
    "2026/01/01,2025/12/25,fiction,,read,,,,1,0\n"
    f'6,Les Misérables,Victor Hugo,"Hugo, Victor",,{NO_ISBN},0,4.21,,,1463,1987,1862,,2019/07/01,'
    ",,read,,,,1,0\n"
    f'7,The Silmarillion,J.R.R.  Tolkien,"Tolkien, J.R.R.",,{NO_ISBN},2,4.00,,,386,2004,,,2020/03/15,'
    "gave-up,,gave-up,,,,0,0\n"
    f'8,Piranesi,Susanna Clarke,"Clarke, Susanna",,{NO_ISBN},3,4.22,,,245,2020,2020,2027/01/01,2026/10/10,'
    ",,read,,,,1,0\n"
)


def titles(turn):
    return [row.cells[0] for row in turn.steps[0].result.rows]


async def load(rote, folder, text=EXPORT):
    (folder / "library.csv").write_text(text, encoding="utf-8")
    return (await rote.say(f"@books import {folder / 'library.csv'}")).text


async def test_plain_words_need_no_language_model(rote, tmp_path):
    await load(rote, tmp_path)
    short = await rote.say("unread books under 300 pages by Le Guin")
    assert (short.source, titles(short)) == ("cache", ["The Lathe of Heaven"])
    assert "I left out 1 with nothing under “Pages”." in short.text
    count = await rote.say("how many books did I read last year")
    assert count.text == "2 books read in 2026. I left out 1 with nothing under “Date Read”."
    shown = await rote.dispatcher.press(count.steps[0].result.buttons[0])
    assert titles(shown) == ["Tehanu (Earthsea Cycle, #4)", "The Odyssey"]
    best = await rote.say("my highest rated books")
    assert titles(best)[:3] == ["Tehanu (Earthsea Cycle, #4)", "The Odyssey", "Piranesi"]
    assert "Tehanu" not in best.steps[0].result.brief
    assert titles(await rote.say("my books by Hugo over 1,200 pages")) == ["Les Misérables"]


async def test_filters_follow_the_habits_of_goodreads(rote, tmp_path):
    assert "@books import" in (await rote.do("books.findBooks")).text
    assert await load(rote, tmp_path) == "Added 8 books."
    for words, expected in [
        ({"title": "0-06-051274-1"}, ["The Lathe of Heaven"]),
        ({"title": "les miserables"}, ["Les Misérables"]),
        ({"author": "emily wilson"}, ["The Odyssey"]),
        ({"author": "JRR Tolkien"}, ["The Silmarillion"]),
        ({"author": "LeGuin", "over": 500}, ["Always Coming Home"]),
        ({"author": "Clark"}, []),
        ({"shelf": "gave up"}, ["The Silmarillion"]),
        ({"shelf": "fiction"}, ["The Odyssey"]),
        ({"shelf": "Science Fiction"}, ["The Lathe of Heaven"]),
        (
            {"shelf": "want to read", "sort": "longest"},
            ["Always Coming Home", "The Lathe of Heaven", "Orsinian Tales"],
        ),
        ({"sort": "worst", "top": 1}, ["The Silmarillion"]),
        ({"before": 1900, "sort": "oldest"}, ["The Odyssey", "Les Misérables"]),
        ({"after": 2000}, ["Piranesi", "The Silmarillion"]),
        ({"least": 4, "under": 281}, []),
        ({"when": "this year"}, ["Piranesi"]),
    ]:
        assert titles(await rote.do("books.findBooks", **words)) == expected, words


async def test_a_book_that_was_begun_is_not_unread(rote, tmp_path):
    rows = (
        "A,Want to read,\nB,currently-reading,\nC,did-not-finish,2026/05/01\nD,Finished,\nE,wishlist,\nF,,\n"
    )
    await load(rote, tmp_path, "Title,Status,Date Read\n" + rows)
    shelves = {"unread": "AEF", "to-read": "A", "reading": "B", "abandoned": "C", "read": "D"}
    for shelf, expected in (shelves | {"unfinished": "ABCEF"}).items():
        assert titles(await rote.do("books.findBooks", shelf=shelf)) == list(expected), shelf
    assert titles(await rote.do("books.findBooks", when="last year")) == []


async def test_importing_again_updates_and_a_bad_file_changes_nothing(rote, tmp_path):
    await load(rote, tmp_path)
    assert await load(rote, tmp_path) == "Added 0 books. 8 were there already."
    # Newer exports have no Average Rating, and write a rating as 4.0.
    newer = "Book Id,Title,My Rating,Date Read,Exclusive Shelf\n2,Always Coming Home,4.0,2027/02/01,read\n"
    assert await load(rote, tmp_path, newer) == "Added 0 books. Updated 1."
    [row] = (await rote.do("books.findBooks", title="home")).steps[0].result.rows
    assert row.cells == ["Always Coming Home", "Ursula K. Le Guin", "525", "4", "read", "2027-02-01"]
    assert "entry 2: “long” under “Pages”" in await load(rote, tmp_path, "Title,Pages\nA,1\nB,long\n")
    assert "no column headed “Title”" in await load(rote, tmp_path, "Name,Age\nSam,4\n")
    assert (await rote.do("books.countBooks")).text.startswith("8 books.")
    asked = await rote.dispatcher.submit("@books clear")
    assert asked.status is Status.PROPOSED
    assert (await rote.accepted(asked)).text == "Forgot 8 books."


def test_a_column_of_dates_is_never_guessed_at():
    assert reader("day", ["3/4/2024", "25/4/2024"])("3/4/2024") == date(2024, 4, 3)
    assert reader("day", ["3/4/24", "4/25/24"])("3/4/24") == date(2024, 3, 4)
    assert reader("day", [])("4 March 2024") == date(2024, 3, 4)
    for cell in ("3/4/2024", "March 2024", "45123", "2024/13/01"):
        with pytest.raises(ValueError, match="Write it as 2024/03/25"):
            reader("day", [cell])(cell)
