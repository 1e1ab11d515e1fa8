"""The columns of a Goodreads export that Rote keeps, and what its shelves mean."""

import re
from collections.abc import Iterator
from importlib.resources import files

from sqlalchemy import Connection, func, select

from agents.tables.sheet import Condition, Entry, Field, Filter, Sheet, searchable
from dispatcher.sdk import Agent, fold

agent = Agent(
    "books",
    "📚",
    "Your own books, from a Goodreads export",
    examples=files("agents.tables.books") / "examples.txt",
)


def _identity(entry: Entry) -> str:
    return str(entry.get("number") or f"{fold(str(entry['title']))}|{fold(str(entry.get('author', '')))}")


books = Sheet(
    agent,
    "book",
    [
        Field("title", "Title", aliases=["Book Title"], searched=True),
        Field("author", "Author", aliases=["Authors"], searched=True),
        Field("sorted_author", "Author l-f", searched=True),
        Field("others", "Additional Authors", searched=True),
        Field("number", "Book Id", "code"),
        Field("isbn", "ISBN", "code"),
        Field("isbn13", "ISBN13", "code"),
        Field("rating", "My Rating", "decimal", ["Rating", "Stars"], zero_is_blank=True),
        Field("average", "Average Rating", "decimal", zero_is_blank=True),
        Field("pages", "Pages", "whole", ["Number of Pages", "Page Count"], zero_is_blank=True),
        Field("edition_year", "Year Published", "whole", ["Year", "Published"], zero_is_blank=True),
        Field("first_year", "Original Publication Year", "whole", zero_is_blank=True),
        Field("finished", "Date Read", "day"),
        Field("added", "Date Added", "day"),
        Field("shelf", "Shelf", aliases=["Exclusive Shelf", "Status"], searched=True),
        Field("shelves", "Bookshelves", aliases=["Shelves", "Tags"]),
    ],
    _identity,
)

year = func.coalesce(books.c.first_year, books.c.edition_year)

_SHELF_WORDS = {
    "unread": ("unread", "not read"),
    "unfinished": ("unfinished",),
    "read": ("read", "finished"),
    "to-read": ("to read", "want to read", "tbr"),
    "currently-reading": ("currently reading", "reading"),
    "did-not-finish": ("did not finish", "dnf", "abandoned", "gave up"),
}


def _on(name: str) -> Condition:
    return books.c.shelf_key.in_([searchable(words) for words in _SHELF_WORDS[name]])


is_read = _on("read") | (books.c.finished.is_not(None) & ~_on("did-not-finish"))
_STATES = {
    "read": Filter("that you have read", is_read),
    "unread": Filter("not yet read", ~(is_read | _on("currently-reading") | _on("did-not-finish"))),
    "unfinished": Filter("not yet finished", ~is_read),
}


@agent.names("author")
def author_names(db: Connection) -> Iterator[str]:
    for author, backwards in db.execute(select(books.c.author, books.c.sorted_author).distinct()):
        yield from filter(None, (author, (backwards or "").partition(",")[0]))


@agent.names("shelf")
def shelf_names(db: Connection) -> Iterator[str]:
    yield from (word for words in _SHELF_WORDS.values() for word in words)
    for listed in db.scalars(select(books.c.shelf).union(select(books.c.shelves))):
        yield from filter(None, re.split(r"\s*,\s*", listed or ""))


def on_shelf(words: str) -> Filter:
    """A book is on one exclusive shelf, which may be of the user's own making, and any number of others."""
    # Commas keep "fiction" from finding "science-fiction".
    dashed = func.replace(func.replace(func.lower(books.c.shelves), ", ", ","), " ", "-")
    among = func.instr("," + dashed + ",", f",{'-'.join(words.lower().split())},") > 0
    name = next((name for name, said in _SHELF_WORDS.items() if fold(words) in said), None)
    exclusive = _on(name) if name else books.c.shelf_key == searchable(words)
    return _STATES.get(name or "") or Filter(f"on the {words} shelf", exclusive | among)
