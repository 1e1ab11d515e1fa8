"""Syncs one CalDAV calendar: take the server's changes, then send ours over the versions they changed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, Row, Table, delete, insert, select

from agents.calendar import store, wording
from agents.calendar.agent import LOCAL, agreed, entries
from agents.calendar.ical import merging
from agents.calendar.ical.entries import Entry, join, revision, split
from agents.calendar.ical.syntax import encode, parse
from agents.calendar.store import Source
from agents.calendar.sync.caldav import CalDav, ChangedElsewhere, Refused
from agents.calendar.sync.report import Report
from dispatcher.sdk import Context, counted

_BATCH = 200
_ROUNDS = 3


@dataclass(frozen=True)
class Fetched:
    url: str
    etag: str
    columns: store.Columns


class TwoWaySync:
    def __init__(self, ctx: Context, source: Source, server: CalDav, report: Report) -> None:
        self._ctx, self._source, self._server, self._report = ctx, source, server, report
        self._withheld = 0

    async def run(self) -> str:
        """Returns the calendar's tag as it was before the last listing, or "" to list it again next time."""
        tag = await self._server.tag(self._source.url)
        if not tag or tag != self._source.tag:
            await self._pull()
        for _ in range(_ROUNDS):
            if await self._push():
                break
            await self._pull()
        if self._withheld:
            missing = counted(self._withheld, "event")
            self._report.faults.append(f"{missing} that the server listed but did not send.")
        return "" if self._withheld else tag

    async def _pull(self) -> None:
        listed = await self._server.etags(self._source.url)
        mine = select(agreed.c.url, agreed.c.etag).where(agreed.c.source == self._source.id)
        known = await self._ctx.store.read(lambda db: {row.url: row.etag for row in db.execute(mine)})
        wanted = [url for url, etag in listed.items() if not etag or known.get(url) != etag]
        label, self._withheld = f"Syncing {self._source.name}", len(wanted)
        try:
            for done in range(0, len(wanted), _BATCH):
                if done:
                    self._ctx.progress(label, done, len(wanted))
                items = await self._server.fetch(self._source.url, wanted[done : done + _BATCH])
                self._withheld -= min(len(items), self._withheld)
                fetched = await asyncio.to_thread(self._read, items)
                await self._ctx.store.write(partial(self._take, fetched))
        finally:
            if len(wanted) > _BATCH:
                self._ctx.progress(label, 1, 1)
        if gone := known.keys() - listed.keys():
            await self._ctx.store.write(partial(self._drop, gone))

    def _read(self, items: Sequence[tuple[str, str, str]]) -> list[Fetched]:
        fetched = []
        for url, etag, text in items:
            try:
                contents = split(parse(text))
            except ValueError as error:
                self._report.faults.append(f"An item on the server: {error}.")
                continue
            self._report.faults += contents.faults
            if len(contents.entries) + len(contents.faults) > 1:
                # Writing one of them back would erase the others.
                self._report.faults.append(
                    "An item on the server holds several events, which CalDAV forbids."
                )
            else:
                fetched += [Fetched(url, etag, store.columns(entry)) for entry in contents.entries]
        return fetched

    def _take(self, fetched: Sequence[Fetched], db: Connection) -> None:
        """Compares inside the transaction, since the user may have changed things during the download."""
        uids = [item.columns["uid"] for item in fetched]
        bases, locals_ = self._rows(db, agreed, uids), self._rows(db, entries, uids)
        keep = []
        for item in fetched:
            theirs = item.columns
            base, local = bases.get(theirs["uid"]), locals_.get(theirs["uid"])
            if base and base.digest == theirs["digest"]:
                continue
            if local and (not base or local.digest != base.digest):
                theirs = self._settle(db, base, local, theirs)
            elif base and not local:
                self._report.conflicts.append(
                    f"{_name(theirs['parts'])} was changed elsewhere after you removed it, so it is back."
                )
            keep.append(theirs)
        store.save(db, self._source.id, keep)
        self._agree(db, fetched)
        self._report.received += len(keep)

    def _settle(
        self, db: Connection, base: Row[Any] | None, local: Row[Any], theirs: store.Columns
    ) -> store.Columns:
        """What to keep of an entry that changed on both sides."""
        if local.parts == theirs["parts"]:
            # Our own change, whose confirmation was lost on the way back.
            return theirs
        if base:
            with suppress(merging.Conflict, ValueError):
                merged = merging.merge(parse(base.ics), parse(local.ics), parse(theirs["ics"]))
                return store.columns(Entry.of(merged))
        self._set_aside(db, local, " (my version)")
        self._report.conflicts.append(
            f"{_name(local.parts)} was changed both here and elsewhere. I kept both: "
            "yours is marked “(my version)”, and is only on this computer."
        )
        return theirs

    def _drop(self, urls: set[str], db: Connection) -> None:
        column = agreed.c
        bases = db.execute(
            select(column.uid, column.url, column.digest).where(column.source == self._source.id)
        )
        for base in [base for base in bases if base.url in urls]:
            local = self._rows(db, entries, [base.uid]).get(base.uid)
            if local and local.digest != base.digest:
                self._set_aside(db, local, "")
                self._report.conflicts.append(
                    f"{_name(local.parts)} was removed elsewhere after you changed it. "
                    "I kept your version, on this computer only."
                )
            store.discard(db, self._source.id, [base.uid])
            self._forget([base.uid], db)
            self._report.received += bool(local)

    def _set_aside(self, db: Connection, local: Row[Any], mark: str) -> None:
        """Keep a version as a local event. On the server it would invite everyone a second time."""
        calendar, uid = parse(local.ics), str(uuid4())
        for event in calendar.of_kind("VEVENT"):
            event.set(encode("UID", uid))
            event.set(encode("SUMMARY", event.text("SUMMARY") + mark, text=True))
        store.save(db, LOCAL, [store.columns(Entry.of(calendar))])

    async def _push(self) -> bool:
        """False if the server had something newer, which must be pulled first."""
        settled = True
        self._report.refusals.clear()
        for uid in await self._ctx.store.read(partial(store.unsent, source=self._source)):
            base, local = await self._ctx.store.read(partial(self._both, uid))
            try:
                if base and not base.etag:
                    raise ChangedElsewhere
                if local:
                    settled &= await self._send(base, local)
                elif base:
                    await self._server.delete(base.url, base.etag)
                    await self._ctx.store.write(partial(self._forget, [uid]))
                self._report.sent += 1
            except ChangedElsewhere:
                settled = False
            except Refused as refusal:
                name = _name(local.parts) if local else "A removal"
                self._report.refusals.append(f"{name} is still waiting: {refusal.text}")
        return settled

    async def _send(self, base: Row[Any] | None, local: Row[Any]) -> bool:
        # The address follows from the UID, so sending again after a crash can't make a second copy.
        url = base.url if base else f"{self._source.url}{sha256(local.uid.encode()).hexdigest()[:32]}.ics"
        body = await asyncio.to_thread(_body, base, local)
        etag = await self._server.put(url, body, base.etag if base else None)
        await self._ctx.store.write(lambda db: self._agree(db, [Fetched(url, etag, local._asdict())]))
        # A server that rewrote what it was sent gives no ETag.
        return bool(etag)

    def _rows(self, db: Connection, table: Table, uids: Sequence[str]) -> dict[str, Row[Any]]:
        rows = db.execute(select(table).where(table.c.source == self._source.id, table.c.uid.in_(uids)))
        return {row.uid: row for row in rows}

    def _both(self, uid: str, db: Connection) -> tuple[Row[Any] | None, Row[Any] | None]:
        return self._rows(db, agreed, [uid]).get(uid), self._rows(db, entries, [uid]).get(uid)

    def _agree(self, db: Connection, items: Sequence[Fetched]) -> None:
        rows = [
            {"url": item.url, "etag": item.etag}
            | {name: item.columns[name] for name in ("uid", "digest", "ics")}
            for item in items
        ]
        if rows:
            db.execute(insert(agreed).prefix_with("OR REPLACE").values(source=self._source.id), rows)

    def _forget(self, uids: Sequence[str], db: Connection) -> None:
        db.execute(delete(agreed).where(agreed.c.source == self._source.id, agreed.c.uid.in_(uids)))


def _body(base: Row[Any] | None, local: Row[Any]) -> bytes:
    calendar = parse(local.ics)
    # Undo brings back an older revision number, which servers may refuse.
    if base and (latest := revision(parse(base.ics))) > revision(calendar):
        for event in calendar.of_kind("VEVENT"):
            event.set(f"SEQUENCE:{latest}")
    return join([calendar]).to_bytes()


def _name(parts: str) -> str:
    return f"“{wording.line(next((part.title for part in store.load_parts(parts)), 'An event'))}”"
