"""`@const`: this session's construction store."""

import asyncio
from collections import Counter
from itertools import count
from pathlib import Path

from sqlalchemy import Connection

from dispatcher.cache.loaded import ConstructionInfo
from dispatcher.cache.store_file import Contents, read_store
from dispatcher.cache.stores import SHARED, Store
from dispatcher.cache.typeagent import read_typeagent
from dispatcher.cache.values import fault, meaning
from dispatcher.commands.switches import on_off
from dispatcher.core import Dispatcher
from dispatcher.sdk import Answer, Card, Effect, Plan, Problem, Result, Row, Setting, counted
from dispatcher.sdk.commands import Commands

commands = Commands()

LISTED = 50
LAST_IMPORT: Setting[Path | None] = Setting("const.last_import", Path | None, None)


async def _store_names(dispatcher: Dispatcher) -> list[str]:
    return list(await dispatcher.database.read(Store.sizes))


@commands.add("const new")
async def new(dispatcher: Dispatcher, file: Path | None = None) -> Answer:
    """Switch this session to a new store, which knows only the agents' phrases. FILE becomes its file."""

    def work(db: Connection) -> Store:
        if file and file.exists():
            raise Problem(f"{file} is there already. @const load opens it; @const save replaces it.")
        store = Store.create(db, file.stem if file else "store", Contents())
        if file:
            store.save(db, file)
        return store

    store = await dispatcher.database.write(work)
    await dispatcher.configure(store=store.name)
    return f"This session now uses a new store, “{store.name}”{f', saved in {file}' if file else ''}."


@commands.add("const load")
async def load(dispatcher: Dispatcher, file: Path | None = None) -> Answer:
    """Switch this session to the store in FILE. Bare, to the built-in store, which new sessions share."""
    if file is None:
        await dispatcher.configure(store=SHARED)
        return "This session now uses the built-in store, “shared”."
    contents = await asyncio.to_thread(read_store, file)

    def work(db: Connection) -> Store:
        stores = (Store(name) for name in Store.sizes(db) if name != SHARED)
        same = next((s for s in stores if s.standing(db).file == file and s.contents(db) == contents), None)
        store = same or Store.create(db, file.stem, contents)
        store.attach(db, file)
        return store

    store = await dispatcher.database.write(work)
    await dispatcher.configure(store=store.name)
    unfit = await asyncio.to_thread(sum, (bool(fault(e.calls, dispatcher.specs)) for e in contents.examples))
    text = f"Loaded {counted(len(contents.examples), 'example')} from {file} as the store “{store.name}”."
    return f"{text} Kept but not used, as no installed action fits: {unfit}." if unfit else text


@commands.add("const use", complete=_store_names)
async def use(dispatcher: Dispatcher, name: str) -> Answer:
    """Switch this session back to a store that `@const info` lists."""
    if name not in (names := await _store_names(dispatcher)):
        raise Problem(f"No store is called “{name}”. The stores: {', '.join(names)}.")
    await dispatcher.configure(store=name)
    return f"This session now uses the store “{name}”."


@commands.add("const import")
async def import_(dispatcher: Dispatcher, file: Path | None = None) -> Answer:
    """Add the pairs in a TypeAgent test-data FILE to this store. Bare, read the last such file again."""
    learner = dispatcher.learner
    store = learner.require_store()
    if (file := file or await dispatcher.database.read(LAST_IMPORT.get)) is None:
        raise Problem("No file has been imported yet. Usage: @const import FILE")
    imported = await asyncio.to_thread(read_typeagent, file, dispatcher.specs, await learner.standing())
    held = (await dispatcher.database.read(store.contents)).examples
    seen = {(saved.request, meaning(saved.calls)) for saved in held}
    pairs = {(saved.request, meaning(saved.calls)): saved for saved in imported.examples}
    fresh = [saved for pair, saved in pairs.items() if pair not in seen]

    def work(db: Connection) -> None:
        store.add(db, fresh)
        LAST_IMPORT.set(db, file)

    await learner.change(store, work)
    skipped = imported.skipped + Counter({"Already in this store.": len(imported.examples) - len(fresh)})
    text = f"Imported {len(fresh):,} of {counted(len(fresh) + skipped.total(), 'entry', 'entries')}."
    rows = [Row(lead=f"{entries:,}", title=reason) for reason, entries in skipped.most_common()]
    return Result(text=f"{text} Skipped {skipped.total():,}:" if rows else text, rows=rows)


@commands.add("const save")
async def save(dispatcher: Dispatcher, file: Path | None = None) -> Answer | Plan:
    """Write this store to FILE. Bare, to the last file that it used."""
    store = dispatcher.learner.require_store()
    last = (await dispatcher.database.read(store.standing)).file
    if (path := file or last) is None:
        raise Problem("This store has no file yet. Usage: @const save FILE")

    async def run() -> Answer:
        contents = await dispatcher.database.write(lambda db: store.save(db, path))
        dispatcher.learner.mirror_trouble = ""
        return f"Saved {counted(len(contents.examples), 'example')} to {path}."

    if path != last and await asyncio.to_thread(path.is_file):
        return Plan(Card(text=f"Replace {path} with this store", effect=Effect.DELETES), run)
    return await run()


@commands.add("const auto")
async def auto(dispatcher: Dispatcher, on: bool = True) -> Answer:
    """Mirror each change of this store to its file. A store with no file is given one in the profile."""
    store = dispatcher.learner.require_store()

    def work(db: Connection) -> Path | None:
        file = store.standing(db).file
        if on:
            names = (dispatcher.profile.folder / f"constructions-{number}.json" for number in count(1))
            store.save(db, file := file or next(name for name in names if not name.exists()), auto=True)
        elif file:
            store.attach(db, file, auto=False)
        return file

    file = await dispatcher.database.write(work)
    dispatcher.learner.mirror_trouble = ""
    return f"Auto-save is on: each change is written to {file}." if on else "Auto-save is off."


@commands.add("const off")
async def off(dispatcher: Dispatcher) -> Answer:
    """Answer nothing from the cache in this session, and learn nothing. The store is kept."""
    await dispatcher.configure(store=None)
    return "Constructions are off in this session. @const load turns them on again."


@commands.add("const info")
async def info(dispatcher: Dispatcher) -> Answer:
    """Show this session's store, its file and its switches, and name the other stores."""
    settings, learner = dispatcher.session.settings, dispatcher.learner
    sizes = await dispatcher.database.read(Store.sizes)
    facts: dict[str, object] = {}
    if settings.store is not None:
        standing = await dispatcher.database.read(learner.require_store().standing)
        constructions = await learner.constructions(limit=None)
        built_in = sum(construction.built_in for construction in constructions)
        facts = {
            "Examples": f"{sizes.pop(settings.store, 0):,}",
            "Constructions": f"{len(constructions) - built_in:,} learned, {built_in:,} built in",
            "Deleted": await learner.inspect(lambda loaded: len(loaded.index.deletions)),
            "File": standing.file or "none",
            "Auto-save": f"{on_off(standing.auto)} {learner.mirror_trouble}".strip(),
        }
    facts |= {
        "Merge": on_off(settings.merge),
        "Wildcard": on_off(settings.wildcard),
        "Explainer": settings.explainer,
    }
    if sizes:
        facts["Other stores"] = ", ".join(f"{name} ({counted(n, 'example')})" for name, n in sizes.items())
    rows = [Row(title=f"{name}:", detail=str(fact)) for name, fact in facts.items()]
    return Result(text=f"Store: {settings.store or 'off'}", rows=rows)


@commands.add("const list")
async def list_(dispatcher: Dispatcher, *search: str, verbose: bool = False, all: bool = False) -> Answer:
    """List constructions: the learned ones, or with an agent's name, an id or any words, all that fit.

    -v adds each one's example and record. -a lists the built-in ones too, however many there are.
    """
    dispatcher.learner.require_store()
    agents = [word.lower() for word in search if word.lower() in dispatcher.agents.loaded][:1]
    words = [word for word in search if word.lower() not in agents]
    found = await dispatcher.learner.constructions(" ".join(words), limit=None)
    if agents:
        found = [c for c in found if f" {agents[0]}." in f" {c.action}"]
    hidden = 0 if search or all else sum(c.built_in for c in found)
    found = found[: len(found) - hidden]
    shown = found if all else found[:LISTED]
    text = counted(len(found), "learned construction" if hidden else "construction")
    text += f", and {hidden:,} built in" if hidden else ""
    text += ". -a lists them all." if hidden or len(shown) < len(found) else "."
    return Result(text=text, rows=[_row(construction, verbose) for construction in shown])


def _row(construction: ConstructionInfo, verbose: bool) -> Row:
    detail = f"→ {construction.action}" + (f" {construction.implied}" if construction.implied else "")
    if verbose:
        origin = "built in" if construction.built_in else "learned"
        detail += f"; {origin} from “{construction.example}”; {counted(construction.support, 'example')} for"
        detail += f", {construction.against} against"
    return Row(lead=construction.id, title=construction.text, detail=detail)


@commands.add("const merge")
async def merge(dispatcher: Dispatcher, on: bool) -> Answer:
    """Choose whether constructions that mean the same share their alternative phrases."""
    await dispatcher.configure(merge=on)
    return f"Merging is {on_off(on)}."


@commands.add("const wildcard")
async def wildcard(dispatcher: Dispatcher, on: bool) -> Answer:
    """Choose whether a text slot takes any words, or only known names and values seen before."""
    await dispatcher.configure(wildcard=on)
    return f"Wildcards are {on_off(on)}."


@commands.add("const delete")
async def delete(dispatcher: Dispatcher, id: str) -> Answer:
    """Delete a construction, built-in or not, with the examples that taught it. It stays deleted here."""
    deleted = await dispatcher.learner.delete(id.lower())
    return f"Deleted {deleted.id}: {deleted.text}"
