"""The books agent's handlers and commands."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, func

from agents.tables.books.actions import CountBooks, FindBooks, Sort, Wanted
from agents.tables.books.library import agent, books, is_read, on_shelf, year
from agents.tables.files import import_file
from agents.tables.sheet import Filter
from dispatcher.sdk import Answer, Button, Context, Effect, Outcome, Plan, Problem, Result, counted

c = books.c
_COLUMNS = ["title", "author", "pages", "rating", "shelf", "finished"]
_ORDERS: dict[Sort, tuple[str, list[Any]]] = {
    "best": ("highest rated first", [c.rating.desc(), c.average.desc()]),
    "worst": ("lowest rated first", [c.rating, c.average]),
    "shortest": ("shortest first", [c.pages]),
    "longest": ("longest first", [c.pages.desc()]),
    "newest": ("newest first", [year.desc()]),
    "oldest": ("oldest first", [year]),
    "recent": ("last read first", [c.finished.desc()]),
    "added": ("last added first", [c.added.desc()]),
    "title": ("by title", []),
    "author": ("by author", [func.nullif(c.sorted_author_key, ""), c.author_key]),
}


@agent.local(Effect.READS)
def find_books(action: FindBooks, ctx: Context, db: Connection) -> Outcome:
    filters = _filters(action, ctx, db)
    manner, order = _ORDERS[action.sort or ("recent" if action.when else "title")]
    found, total = books.find(db, filters, [*order, c.title_key], action.top), books.count(db, filters)
    text = _described(counted(total, "book") if total else "No books", filters)
    text += f", {manner}." if action.sort and total > 1 else "."
    if len(found) < total:
        text += f" Here {'is the first' if len(found) == 1 else f'are the first {len(found)}'}."
    columns = _COLUMNS + ["added"] * (action.sort == "added")
    if action.sort in ("best", "worst") and not any(book.rating for book in found):
        columns.append("average")
    if action.sort in ("newest", "oldest") or action.before or action.after:
        columns += ["first_year"] + ["edition_year"] * any(book.first_year is None for book in found)
    result = books.show(text + books.left_out(db, filters), found, columns)
    return Outcome(_described("Show your books", filters), result.model_copy(update={"brief": text}))


@agent.local(Effect.READS)
def count_books(action: CountBooks, ctx: Context, db: Connection) -> Outcome:
    filters = _filters(action, ctx, db)
    total, shelves = books.count(db, filters), books.tally(db, filters, "shelf")
    text = f"{_described(counted(total, 'book'), filters)}."
    words = action.model_dump(exclude_none=True) | ({"when": action.when.text} if action.when else {})
    result = Result(
        text=text + books.left_out(db, filters),
        view="table",
        columns=["Shelf", "Books"],
        rows=shelves if len(shelves) > 1 else [],
        buttons=[Button(label="Show them", call=agent.call(FindBooks, **words))] if total else [],
        brief=text,
    )
    return Outcome(_described("Count your books", filters), result)


@agent.commands.add("import")
async def import_books(ctx: Context, file: Path) -> Answer:
    """Add the books of a Goodreads export, or any CSV with a Title column, and update those that changed."""
    return await import_file(ctx, books, file)


@agent.commands.add("clear")
async def clear_books(ctx: Context) -> Answer | Plan:
    """Forget every imported book."""

    async def run() -> Answer:
        return f"Forgot {counted(await ctx.store.write(books.remove), 'book')}."

    total = await ctx.store.read(books.count)
    return Plan(f"Forget {counted(total, 'imported book')}", run) if total else "You have no books."


def _described(what: str, filters: list[Filter]) -> str:
    return f"{what} {', '.join(each.words for each in filters)}".strip()


def _filters(wanted: Wanted, ctx: Context, db: Connection) -> list[Filter]:
    if not books.find(db, [], limit=1):
        raise Problem("You have no books yet. Export your library from Goodreads, then: @books import FILE")
    return [*_by_words(wanted), *_by_number(wanted), *_by_day(wanted, ctx)]


def _by_words(wanted: Wanted) -> Iterator[Filter]:
    if wanted.shelf:
        yield on_shelf(wanted.shelf)
    if wanted.author:
        # "LeGuin" and "de Lillo": a surname is spaced either way.
        surname = func.replace(func.substr(c.sorted_author, 1, func.instr(c.sorted_author, ",") - 1), " ", "")
        joined = func.lower(surname) == wanted.author.lower().replace(" ", "")
        yield Filter(f"by {wanted.author}", books.has(wanted.author, "author", "others") | joined)
    if wanted.title:
        code = wanted.title.replace("-", "").upper()
        named = books.has(wanted.title, "title") | (c.isbn == code) | (c.isbn13 == code)
        yield Filter(f"matching “{wanted.title}”", named)


def _by_number(wanted: Wanted) -> Iterator[Filter]:
    if wanted.over is not None:
        yield books.compare(f"over {wanted.over:,} pages", "pages", c.pages > wanted.over)
    if wanted.under is not None:
        yield books.compare(f"under {wanted.under:,} pages", "pages", c.pages < wanted.under)
    if wanted.stars:
        yield Filter(f"that you rated {wanted.stars:g}", c.rating == wanted.stars)
    if wanted.least:
        yield Filter(f"that you rated {wanted.least:g} or more", c.rating >= wanted.least)
    if wanted.after is not None:
        yield Filter(f"published after {wanted.after}", year > wanted.after, year.is_(None), "Year Published")
    if wanted.before is not None:
        yield Filter(
            f"published before {wanted.before}", year < wanted.before, year.is_(None), "Year Published"
        )


def _by_day(wanted: Wanted, ctx: Context) -> Iterator[Filter]:
    if wanted.when:
        start, end = wanted.when.span(ctx.now.tzinfo)
        first, last = start.date(), (end - timedelta(seconds=1)).date()
        days = f"on {first}" if first == last else f"from {first} to {last}"
        if (first.month, first.day, last.month, last.day, first.year) == (1, 1, 12, 31, last.year):
            days = f"in {first.year}"
        yield Filter(
            f"read {days}",
            is_read & c.finished.between(first, last),
            is_read & c.finished.is_(None),
            "Date Read",
        )
