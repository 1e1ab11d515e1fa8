"""The list agent's handlers."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, select, update

from agents.lists import store
from agents.lists.actions import (
    AddItems,
    CheckItems,
    ClearList,
    CreateList,
    DeleteList,
    GetList,
    GetLists,
    RemoveItems,
    RenameList,
    UncheckItems,
)
from agents.lists.store import Record, agent, items, lists
from dispatcher.sdk import (
    Card,
    Context,
    Effect,
    Outcome,
    Problem,
    Question,
    Result,
    Row,
    Thing,
    counted,
    listed,
)

MAX_ROWS = 300

agent.trigger(
    r"rename (?:my|the) (?P<list>[\w-]+) list (?:to|as) (?P<to>(?!.* (?:and|then|please)\b)[\w -]+)\.?",
    RenameList,
)
agent.follow_up("item", "(?:remove|delete(?= the )) (?P<items>{it})", RemoveItems)
agent.follow_up("list", "delete (?P<list>{it})", DeleteList)
agent.follow_up("list", "(?:show|open|read) (?P<list>{it}|that list)", GetList)
agent.follow_up("list", "rename (?P<list>{it}|that list) (?:to|as) (?P<to>(?!.* and ).+?)", RenameList)


@agent.local(Effect.UNDOABLE)
def create_list(action: CreateList, ctx: Context, db: Connection) -> Outcome:
    if existing := store.named(db, action.list):
        if not action.items:
            return Outcome(
                Card(text=f"Show the {existing.name} list, which you already have", effect=Effect.READS),
                _checklist(db, existing, f"You already have a {existing.name} list."),
            )
        return _add(db, existing, action.items)
    return _create(db, action.list, action.items or [])


@agent.local(Effect.UNDOABLE)
def add_items(action: AddItems, ctx: Context, db: Connection) -> Outcome:
    texts = [_text_of(db, ctx, words) for words in action.items]
    target = store.look_up(db, ctx, action.list)
    return _add(db, target, texts) if target else _create(db, action.list or "", texts)


@agent.local(Effect.DELETES)
def remove_items(action: RemoveItems, ctx: Context, db: Connection) -> Outcome:
    target, chosen, note = _pick(db, ctx, action, "remove")
    db.execute(delete(items).where(items.c.id.in_([item.id for item in chosen])))
    what = _some(chosen)
    return Outcome(
        _card(f"Remove {what} from the {target.name} list", chosen, note),
        _told(target, f"Removed {what} from {target.name}. {note}"),
    )


@agent.local(Effect.UNDOABLE)
def check_items(action: CheckItems, ctx: Context, db: Connection) -> Outcome:
    return _tick(db, ctx, action, True)


@agent.local(Effect.UNDOABLE)
def uncheck_items(action: UncheckItems, ctx: Context, db: Connection) -> Outcome:
    return _tick(db, ctx, action, False)


@agent.local(Effect.READS)
def get_list(action: GetList, ctx: Context, db: Connection) -> Outcome:
    if not action.item:
        target = store.find(db, ctx, action.list)
        return Outcome(f"Show the {target.name} list", _checklist(db, target))
    searched = [store.find(db, ctx, action.list)] if action.list else store.all_lists(db)
    where = f"the {searched[0].name} list" if len(searched) == 1 else "your lists"
    found = [
        (each, item) for each in searched for item in store.matching(store.items_of(db, each.id), action.item)
    ]
    places = [f"{item.text} is on {each.name}{', ticked off' * item.checked}" for each, item in found[:10]]
    text = f"Yes, {listed(places)}." if found else f"No, {action.item} is not on {where}."
    things = [*{each.id: store.as_thing(each) for each, _ in found}.values()] or [
        store.as_thing(each) for each in searched
    ]
    return Outcome(
        f"Look for {action.item} on {where}",
        Result(text=text, things=[*things, *(_as_thing(item) for _, item in found)]),
    )


@agent.local(Effect.READS)
def get_lists(action: GetLists, ctx: Context, db: Connection) -> Outcome:
    sizes = {
        row[0]: row[1] for row in db.execute(select(items.c.list_id, func.count()).group_by(items.c.list_id))
    }
    known = store.all_lists(db)
    rows = [
        Row(
            title=each.name,
            detail=counted(sizes.get(each.id, 0), "item"),
            call=agent.call(GetList, list=store.as_thing(each).handle),
        )
        for each in known
    ]
    text = f"You have {counted(len(known), 'list')}{':' if known else '.'}"
    return Outcome(
        "Show your lists",
        Result(text=text, rows=rows, things=[store.as_thing(each) for each in known], brief=text),
    )


@agent.local(Effect.DELETES)
def clear_list(action: ClearList, ctx: Context, db: Connection) -> Outcome:
    target = store.find(db, ctx, action.list)
    held = store.items_of(db, target.id)
    db.execute(delete(items).where(items.c.list_id == target.id))
    card = Card(
        text=f"Clear {counted(len(held), 'item')} from the {target.name} list",
        details=[item.text for item in held],
    )
    return Outcome(card, _told(target, f"Cleared {target.name}."))


@agent.local(Effect.DELETES)
def delete_list(action: DeleteList, ctx: Context, db: Connection) -> Outcome:
    targets = store.all_lists(db) if action.all and not action.list else []
    targets = targets or [store.find(db, ctx, action.list)]
    details = [
        f"{each.name}: {item.text}" if len(targets) > 1 else item.text
        for each in targets
        for item in store.items_of(db, each.id)
    ]
    db.execute(delete(lists).where(lists.c.id.in_([each.id for each in targets])))
    what = f"the {listed([each.name for each in targets])} list{'s' * (len(targets) > 1)}"
    return Outcome(
        Card(text=f"Delete {what}, with {counted(len(details), 'item')}", details=details), f"Deleted {what}."
    )


@agent.local(Effect.UNDOABLE)
def rename_list(action: RenameList, ctx: Context, db: Connection) -> Outcome:
    target, name = store.find(db, ctx, action.list), store.clean_name(action.to)
    if (taken := store.named(db, name)) and taken.id != target.id:
        raise Problem(f"You already have a {taken.name} list.")
    db.execute(update(lists).where(lists.c.id == target.id).values(name=name, key=store.key_of(name)))
    return Outcome(
        f"Rename the {target.name} list to {name}", _told(target, f"Renamed {target.name} to {name}.")
    )


def _create(db: Connection, name: str, texts: Sequence[str]) -> Outcome:
    target = store.create(db, name)
    added = store.add(db, target.id, [(text, False) for text in texts])
    holding = f" with {_quoted(added)}" if added else ""
    return Outcome(
        f"Create a {target.name} list{holding}", _told(target, f"Created the {target.name} list{holding}.")
    )


def _add(db: Connection, target: Record, texts: Sequence[str]) -> Outcome:
    keys = set(map(store.key_of, texts))
    present = [item for item in store.items_of(db, target.id) if store.key_of(item.text) in keys]
    # An item that was ticked off is wanted again.
    again = [item for item in present if item.checked]
    db.execute(update(items).where(items.c.id.in_([item.id for item in again])).values(checked=False))
    added = [item.text for item in again] + store.add(db, target.id, [(text, False) for text in texts])
    waiting = [item.text for item in present if not item.checked]
    note = f"{target.name.capitalize()} already has {listed(waiting)}." if waiting else ""
    done = f"Added {_quoted(added)} to {target.name}. {note}" if added else note
    return Outcome(
        Card(
            text=f"Add {_quoted(added or waiting)} to the {target.name} list", details=[note] if note else []
        ),
        _told(target, done),
    )


def _tick(db: Connection, ctx: Context, action: CheckItems | UncheckItems, checked: bool) -> Outcome:
    verb, done = ("tick off", "Ticked off") if checked else ("untick", "Unticked")
    target, chosen, note = _pick(db, ctx, action, verb)
    db.execute(update(items).where(items.c.id.in_([item.id for item in chosen])).values(checked=checked))
    card = _card(f"{verb.capitalize()} {_some(chosen)} on the {target.name} list", chosen, note)
    return Outcome(card, _checklist(db, target, f"{done} {_some(chosen)}. {note}".strip()))


def _pick(
    db: Connection, ctx: Context, action: RemoveItems | CheckItems | UncheckItems, verb: str
) -> tuple[Record, list[Record], str]:
    """The list and the items that the action means, and a note on those that are not there."""
    wanted = action.items or []
    keys = {words: ctx.refer("item", "items", words) for words in wanted}

    def meant(held: Sequence[Record], words: str) -> list[Record]:
        return (
            [item for item in held if str(item.id) == keys[words]]
            if keys[words]
            else store.matching(held, words)
        )

    having = (
        []
        if action.list
        else [
            each
            for each in store.all_lists(db)
            if any(meant(store.items_of(db, each.id), words) for words in wanted)
        ]
    )
    if len(having) > 1:
        raise Question.among("list", "On which list?", [store.as_thing(each) for each in having])
    target = having[0] if having else store.find(db, ctx, action.list)
    held = store.items_of(db, target.id)
    if not held:
        raise Problem(f"The {target.name} list is empty.")
    if not wanted:
        if action.all:
            return target, list(held), ""
        raise Question.among("items", f"What should I {verb}?", [_as_thing(item) for item in held[:20]])
    chosen: dict[int, Record] = {}
    missing = []
    for words in wanted:
        found = meant(held, words)
        if len(found) > 1 and not action.all:
            if len(wanted) > 1:
                raise Problem(f"“{words}” could be {listed([item.text for item in found], 'or')}. Say which.")
            raise Question.among("items", f"Which one should I {verb}?", [_as_thing(item) for item in found])
        chosen |= {item.id: item for item in found}
        missing += [] if found else ["that item" if keys[words] else words]
    note = f"The {target.name} list has no {listed(missing, 'or')}." if missing else ""
    if not chosen:
        raise Problem(note)
    return target, list(chosen.values()), note


def _text_of(db: Connection, ctx: Context, words: str) -> str:
    key = ctx.refer("item", "items", words)
    text: str | None = words if key is None else db.scalar(select(items.c.text).where(items.c.id == key))
    if text is None:
        raise Question("items", "What should I add?")
    return text


def _checklist(db: Connection, target: Record, text: str = "") -> Result:
    held = store.items_of(db, target.id)
    handle = store.as_thing(target).handle
    things = [_as_thing(item) for item in held[:MAX_ROWS]]
    rows = [
        Row(
            title=item.text,
            checked=item.checked,
            call=agent.call(UncheckItems if item.checked else CheckItems, list=handle, items=[thing.handle]),
        )
        for item, thing in zip(held, things, strict=False)
    ]
    size = counted(len(held), "item") + f" (the first {MAX_ROWS} are shown)" * (len(held) > MAX_ROWS)
    text = text or (f"The {target.name} list has {size}:" if held else f"The {target.name} list is empty.")
    return Result(
        text=text,
        view="checklist",
        rows=rows,
        things=[store.as_thing(target), *things],
        brief=f"A list of {size}.",
    )


def _told(target: Record, text: str) -> Result:
    return Result(text=text.strip(), things=[store.as_thing(target)])


def _card(text: str, chosen: Sequence[Record], note: str) -> Card:
    return Card(
        text=text,
        details=[item.text for item in chosen] if len(chosen) > 5 else [],
        warnings=[note] if note else [],
    )


def _as_thing(item: Record) -> Thing:
    return Thing(kind="item", key=str(item.id), label=item.text)


def _some(chosen: Sequence[Record]) -> str:
    return counted(len(chosen), "item") if len(chosen) > 5 else _quoted([item.text for item in chosen])


def _quoted(texts: Sequence[str]) -> str:
    """Quotes show where an item that holds "and" or a comma begins and ends."""
    return listed([f"“{text}”" if " and " in text or "," in text else text for text in texts])
