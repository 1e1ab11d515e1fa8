"""Subscriptions: a calendar that is published whole at a private link."""

import asyncio
import re
from dataclasses import dataclass
from functools import partial

from sqlalchemy import select

from agents.calendar import store
from agents.calendar.agent import entries
from agents.calendar.ical.entries import Contents, split
from agents.calendar.ical.syntax import parse
from agents.calendar.sync import web
from agents.calendar.sync.report import Report
from dispatcher.sdk import Context, Problem

MAX_LINES = 2_000_000
_FOLD = re.compile(rb"\r?\n[ \t]")


@dataclass(frozen=True)
class Feed:
    name: str
    etag: str
    contents: Contents


async def download(link: str, etag: str = "") -> Feed | None:
    """None if it still has this ETag."""
    async with web.connect(link) as server:
        reply = await server.send("GET", link, {"If-None-Match": etag} if etag else None)
    if reply.status == 304:
        return None
    if reply.status != 200:
        raise Problem(
            f"{server.host} has no calendar at that link (HTTP {reply.status}). It may have been reset."
        )
    return await asyncio.to_thread(_read, reply)


def _read(reply: web.Reply) -> Feed:
    host = web.host_of(reply.url)
    if max(map(reply.body.count, (b"\n", b"\r"))) > MAX_LINES:
        raise Problem(f"The calendar from {host} is over the limit of {MAX_LINES:,} lines.")
    try:
        # Unfolded as bytes, since some programs fold in the middle of a character.
        calendar = parse(_FOLD.sub(b"", reply.body).decode(errors="replace"))
        name = calendar.text("X-WR-CALNAME")
    except ValueError:
        raise Problem(f"What {host} sent is not a calendar. Use the link in iCal (.ics) format.") from None
    if not calendar.closed:
        raise Problem(f"The calendar from {host} is cut off before its end.")
    return Feed(name, reply.headers.get("etag", ""), split(calendar))


async def mirror(ctx: Context, source: int, feed: Feed, report: Report) -> None:
    """Make the stored entries match the feed. An event that has become unreadable stays as it was."""
    mine = select(entries.c.uid, entries.c.digest).where(entries.c.source == source)
    known = await ctx.store.read(lambda db: {row.uid: row.digest for row in db.execute(mine)})
    changed = [entry for entry in feed.contents.entries if known.get(entry.uid) != entry.digest]
    for done in range(0, len(changed), store.BATCH):
        rows = await store.prepare(changed[done : done + store.BATCH])
        await ctx.store.write(partial(store.save, source=source, rows=rows))
    gone = known.keys() - {entry.uid for entry in feed.contents.entries} - feed.contents.faulty_uids
    if gone:
        await ctx.store.write(partial(store.discard, source=source, uids=gone))
    report.received, report.faults = len(changed) + len(gone), feed.contents.faults
