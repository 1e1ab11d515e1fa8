"""Bookmarks and history. The history is the browser's own, so clearing it there leaves no copy here."""

import asyncio
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.sqlite import insert

from agents.browser.addresses import checked, origin_of
from agents.browser.remote import Browser, caption
from agents.browser.tabs.agent import agent, bookmarks
from agents.browser.tabs.choosing import Entry, choose, listing, matching
from dispatcher.sdk import (
    Action,
    Answer,
    Ask,
    Button,
    Card,
    Context,
    Effect,
    Outcome,
    Plan,
    Problem,
    Result,
    Row,
    describe_moment,
)

MOST_VISITS = 5000
_CHROMIUM_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)
_VISITS = (
    "SELECT title, url, last_visit_time FROM urls WHERE NOT hidden ORDER BY last_visit_time DESC LIMIT ?"
)

Bookmark = Annotated[str, Ask("Which bookmark?")]


class AddBookmark(Action):
    """Bookmark the web page."""

    name: str | None = None


class ListBookmarks(Action):
    """List the browser's bookmarks."""


class OpenBookmark(Action):
    """Open a bookmark."""

    name: Bookmark


class RemoveBookmark(Action):
    """Delete a bookmark."""

    name: Bookmark


class SearchHistory(Action):
    """List the web pages that were visited."""

    about: str | None = None


class Revisit(Action):
    """Open a page from the browsing history."""

    page: Annotated[str, Ask("Which page?")]


def _starred(folder: Path) -> list[tuple[str, str]]:
    """Those made with the browser's own star."""

    def within(node: dict[str, Any]) -> list[tuple[str, str]]:
        own = [(node["name"], node["url"])] if origin_of(node.get("url", "")) else []
        return own + [pair for child in node.get("children", ()) for pair in within(child)]

    try:
        return within(
            {"children": json.loads((folder / "Default" / "Bookmarks").read_bytes())["roots"].values()}
        )
    except FileNotFoundError:
        return []
    except (OSError, ValueError, KeyError) as error:
        raise Problem(f"I can't read the browser's bookmarks: {error}") from None


def _bookmarks(ctx: Context, db: Connection) -> list[Entry]:
    own = [(row.title, row.url) for row in db.execute(select(bookmarks).order_by(bookmarks.c.id))]
    starred = [
        (title, url) for title, url in _starred(Browser(ctx).folder) if url not in {url for _, url in own}
    ]
    return [Entry.at("bookmark", caption(title or url), url) for title, url in own + starred]


def _visits(folder: Path) -> dict[Entry, datetime]:
    """Newest first. The browser locks its file, so this reads a copy of it and of its journal."""
    with tempfile.TemporaryDirectory(dir=folder if folder.exists() else None) as copy:
        try:
            for file in (folder / "Default").glob("History*"):
                shutil.copy(file, copy)
            if not Path(copy, "History").exists():
                return {}
            with closing(sqlite3.connect(Path(copy, "History"))) as db:
                rows = db.execute(_VISITS, [MOST_VISITS]).fetchall()
        except (OSError, sqlite3.Error) as error:
            raise Problem(f"I can't read the browser's history just now: {error}") from None
    return {
        Entry.at("page", caption(title or url), url): _CHROMIUM_EPOCH + timedelta(microseconds=when)
        for title, url, when in rows
        if origin_of(url)
    }


def _opening(ctx: Context, entry: Entry) -> Plan:
    card = Card(text=f"Open “{entry.title.reveal()}”", details=[checked(entry.url)])
    return Plan(card, partial(Browser(ctx).open, entry.url))


@agent.outside(Effect.PASSING)
async def add_bookmark(action: AddBookmark, ctx: Context) -> Plan:
    tab = await Browser(ctx).front()
    entry = Entry.at("bookmark", caption(action.name) if action.name else tab.title, checked(tab.url))
    title = entry.title.reveal()

    async def run() -> Answer:
        row = insert(bookmarks).values(title=title, url=tab.url)
        named = row.on_conflict_do_update(["url"], set_={"title": title})
        await ctx.store.write(lambda db: db.execute(named if action.name else row.on_conflict_do_nothing()))
        remove = Button(label="Remove", call=agent.call(RemoveBookmark, name=entry.thing.handle))
        return Result(
            text=f"Bookmarked “{title}”.", buttons=[remove], things=[entry.thing], brief="Bookmarked."
        )

    return Plan(tab.card(f"Bookmark “{title}”"), run)


@agent.local(Effect.READS)
def list_bookmarks(action: ListBookmarks, ctx: Context, db: Connection) -> Outcome:
    entries = _bookmarks(ctx, db)
    rows = [
        Row(
            title=entry.title.reveal(),
            detail=entry.url,
            call=agent.call(OpenBookmark, name=entry.thing.handle),
        )
        for entry in entries
    ]
    return Outcome("List the bookmarks", listing("bookmark", entries, rows))


@agent.outside(Effect.PASSING)
async def open_bookmark(action: OpenBookmark, ctx: Context) -> Plan:
    entries = await ctx.store.read(partial(_bookmarks, ctx))
    return _opening(ctx, choose(ctx, "bookmark", "name", action.name, entries))


@agent.local(Effect.DELETES)
def remove_bookmark(action: RemoveBookmark, ctx: Context, db: Connection) -> Outcome:
    entry = choose(ctx, "bookmark", "name", action.name, _bookmarks(ctx, db))
    title = entry.title.reveal()
    if not db.execute(delete(bookmarks).where(bookmarks.c.url == entry.url)).rowcount:
        raise Problem(f"“{title}” was made with the browser's star, so only the browser can remove it.")
    return Outcome(
        Card(text=f"Delete the bookmark “{title}”", details=[entry.url]), f"Deleted the bookmark “{title}”."
    )


@agent.outside(Effect.READS)
async def search_history(action: SearchHistory, ctx: Context) -> Plan:
    def look() -> Answer:
        visits = _visits(Browser(ctx).folder)
        entries = matching(list(visits), action.about or "")
        rows = [
            Row(
                lead=describe_moment(visits[entry].astimezone(ctx.now.tzinfo), ctx.now),
                title=entry.title.reveal(),
                detail=entry.url,
                call=agent.call(Revisit, page=entry.thing.handle),
            )
            for entry in entries
        ]
        return listing("page", entries, rows)

    about = f" for “{action.about}”" if action.about else ""
    return Plan(f"Look in the browser's history{about}", partial(asyncio.to_thread, look))


@agent.outside(Effect.PASSING)
async def revisit(action: Revisit, ctx: Context) -> Plan:
    visits = list(await asyncio.to_thread(_visits, Browser(ctx).folder))
    # "The second one" counts in the search that was shown, and not in all of history.
    shown = ctx.latest("page")
    key = replace(ctx, recent=[shown]).refer("page", "page", action.page) if shown else None
    return _opening(ctx, choose(ctx, "page", "page", f"#page:{key}" if key else action.page, visits))
