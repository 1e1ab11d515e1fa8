"""The commands that connect, list, sync and disconnect calendars."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Connection, delete, insert, select, update

from agents.calendar import store, wording
from agents.calendar.agent import LOCAL, agent, agreed, destination, entries, sources
from agents.calendar.store import Source
from agents.calendar.sync import feeds, service, web
from agents.calendar.sync.caldav import CalDav
from dispatcher.sdk import (
    Answer,
    Button,
    Card,
    Context,
    Effect,
    Form,
    FormField,
    Plan,
    Problem,
    Rest,
    Result,
    Row,
    counted,
    describe_moment,
    fold,
    listed,
)

_SET_UP = (
    Button(label="Connect a CalDAV account", input="@calendar connect"),
    Button(label="Subscribe to a link", input="@calendar subscribe"),
)
_ACCOUNT = Form(
    title="Connect a CalDAV account",
    fields=[
        FormField(name="server", label="Server address"),
        FormField(name="user", label="User name"),
        FormField(name="password", label="Password or app password", kind="secret"),
    ],
    note="Google and Outlook take no password for this. Subscribe to their private .ics link instead.",
)
_LINK = Form(
    title="Subscribe to a calendar",
    fields=[
        FormField(name="link", label="Private .ics or webcal link", kind="secret"),
        FormField(name="name", label="Name", optional=True),
    ],
    note="Anyone with the link can read the calendar, so it is kept in the keyring.",
)


@agent.commands.add("connect", setup="Connect a CalDAV calendar")
async def connect(ctx: Context) -> Answer:
    """Sync both ways with a CalDAV account. Run it again to change the password or pick up new calendars."""
    if not (given := await ctx.host.fill(_ACCOUNT)):
        return "Nothing was connected."
    url, user = web.checked_address(given["server"]), given["user"].strip()
    if "@" in urlsplit(url).netloc:
        raise Problem("Leave the user name and password out of the address. They have fields of their own.")
    async with web.connect(url, (user, given["password"])) as server:
        calendars, address = await CalDav(server).discover(url)
    secret = f"calendar.{user}@{urlsplit(url).netloc}"
    advice = await ctx.secrets.set(secret, given["password"])
    shared = {
        "account": f"{user} at {server.host}",
        "secret": secret,
        "user": user,
        "organizer": address or (user if "@" in user else ""),
    }

    def save(db: Connection) -> tuple[list[Source], str]:
        new = not db.scalar(select(sources.c.id).where(sources.c.secret == secret))
        saved = [_save(db, name=c.name, url=c.url, writable=c.writable, **shared) for c in calendars]
        first = next((source for source in saved if source.writable), None)
        if not (new and first) or destination.get(db) in store.all_sources(db):
            return saved, ""
        destination.set(db, first.id)
        return (
            saved,
            f"New events go to {first.name} (see @calendar use). Earlier ones stay on this computer.",
        )

    saved, note = await ctx.store.write(save)
    reports = await asyncio.gather(*(service.sync(ctx, source) for source in saved))
    lines = [f"Connected {shared['account']}.", *(report.text for report in reports), note, advice]
    return "\n".join(filter(None, lines))


@agent.commands.add("subscribe", setup="Subscribe to a calendar link")
async def subscribe(ctx: Context) -> Answer:
    """Read a Google, Outlook or other calendar through its private link, typed into a masked field."""
    if not (given := await ctx.host.fill(_LINK)):
        return "Nothing was subscribed to."
    link = web.checked_address(given["link"])
    feed = await feeds.download(link)
    name = wording.line(given.get("name") or (feed and feed.name) or web.host_of(link), 60)
    secret = f"calendar.link.{sha256(link.encode()).hexdigest()[:12]}"
    advice = await ctx.secrets.set(secret, link)
    source = await ctx.store.write(partial(_save, name=name, account=name, secret=secret, url=""))
    report = await service.sync(ctx, source, feed)
    return "\n".join(filter(None, [f"Subscribed to {name}.", report.text, advice]))


def _save(db: Connection, **values: Any) -> Source:
    values["name"] = wording.line(values["name"], 60)
    same = (sources.c.secret == values["secret"]) & (sources.c.url == values["url"])
    if not db.execute(update(sources).where(same).values(values)).rowcount:
        db.execute(insert(sources).values(values))
    return Source(*db.execute(select(sources).where(same)).one())


@agent.commands.add("sync")
async def sync(ctx: Context) -> Answer:
    """Sync every connected calendar now."""
    reports = await asyncio.gather(*(service.sync(ctx, source) for source in await _connected(ctx)))
    text = "\n".join(report.text for report in reports)
    if any(report.failure for report in reports):
        raise Problem(text)
    return text


@agent.commands.add("accounts")
async def accounts(ctx: Context) -> Answer:
    """List the connected calendars, and when each was last synced."""
    connected = await _connected(ctx)

    def row(db: Connection, source: Source) -> Row:
        synced = source.synced_at and describe_moment(datetime.fromtimestamp(source.synced_at, UTC), ctx.now)
        waiting = len(store.unsent(db, source))
        details = [
            source.account if source.url else "subscription",
            "gets new events" if destination.get(db) == source.id else "" if source.writable else "read-only",
            f"synced {synced}" if synced else "not synced yet",
            f"{counted(waiting, 'change')} waiting" if waiting else "",
            source.error,
        ]
        return Row(lead=str(source.id), title=source.name, detail=" · ".join(filter(None, details)))

    rows = await ctx.store.read(lambda db: [row(db, source) for source in connected])
    return Result(text="Connected calendars:", rows=rows, buttons=[wording.SYNC])


@agent.commands.add("use")
async def use(ctx: Context, calendar: Rest) -> Answer:
    """Choose the calendar that new events go to, by name or number. "local" keeps them on this computer."""
    if fold(calendar) == "local":
        await ctx.store.write(partial(destination.set, value=LOCAL))
        return "New events stay on this computer."
    source, *others = _named(await _connected(ctx), calendar)
    if others:
        raise Problem(f"“{calendar}” fits several calendars. Give its number from @calendar accounts.")
    if not source.writable:
        raise Problem(f"{source.name} is read-only.")
    await ctx.store.write(partial(destination.set, value=source.id))
    return f"New events go to {source.name}."


@agent.commands.add("disconnect")
async def disconnect(ctx: Context, calendar: Rest) -> Plan:
    """Remove a calendar, by name or number, or an account, by user name. The server keeps its events."""
    chosen = _named(await _connected(ctx), calendar)
    waiting = await ctx.store.read(
        lambda db: [d for source in chosen for d in store.unsent(db, source).values()]
    )
    names = listed([source.name for source in chosen])

    async def run() -> str:
        for source in chosen:
            async with service.exclusive(ctx, source.id):
                left = await ctx.store.write(partial(_remove, source))
            if all(other.secret != source.secret for other in left):
                await ctx.secrets.delete(source.secret)
        return f"Disconnected {names}."

    warning = (
        f"{counted(len(waiting), 'change')} never reached the server. Changed events stay on this computer."
    )
    card = Card(
        text=f"Disconnect {names}",
        details=["Its events leave Rote, and stay on the server."],
        warnings=[warning] if waiting else [],
        effect=Effect.DELETES,
    )
    return Plan(card, run)


def _remove(source: Source, db: Connection) -> list[Source]:
    held = db.scalars(select(entries.c.uid).where(entries.c.source == source.id))
    store.discard(db, source.id, set(held) - store.unsent(db, source).keys())
    db.execute(delete(agreed).where(agreed.c.source == source.id))
    db.execute(delete(sources).where(sources.c.id == source.id))
    return list(store.all_sources(db).values())


async def _connected(ctx: Context) -> list[Source]:
    if connected := await ctx.store.read(store.all_sources):
        return list(connected.values())
    raise Problem("No calendar is connected. Use @calendar connect or @calendar subscribe.", _SET_UP)


def _named(connected: Sequence[Source], words: str) -> list[Source]:
    for key in ("id", "name", "account", "user"):
        if found := [source for source in connected if fold(str(getattr(source, key))) == fold(words)]:
            return found
    raise Problem(f"No calendar is called “{words}”. There are: {listed([s.name for s in connected])}.")
