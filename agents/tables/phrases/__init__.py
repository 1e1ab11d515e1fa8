"""Sayings and snippets, kept by category."""

import unicodedata
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from sqlalchemy import Connection, select

from agents.tables.files import export_file, import_file
from agents.tables.sheet import Entry, Field, Filter, Record, Sheet, searchable
from dispatcher.sdk import (
    Action,
    Agent,
    Answer,
    Ask,
    Card,
    Context,
    Effect,
    Known,
    Outcome,
    Plan,
    Problem,
    Prose,
    Question,
    Result,
    Thing,
    Untrusted,
    counted,
    fold,
    one_line,
)

_MOST_CHOICES = 8
_LONGEST_LABEL = 120

agent = Agent(
    "phrases",
    "🔖",
    "Saved sayings and snippets of text",
    examples=files("agents.tables.phrases") / "examples.txt",
)


def _identity(entry: Entry) -> str:
    """Case and signs count in the text, since a snippet may be code."""
    return f"{fold(str(entry.get('category') or ''))}|{unicodedata.normalize('NFC', str(entry['text']))}"


phrases = Sheet(
    agent,
    "phrase",
    [
        Field("text", "Phrase", aliases=["Phrases", "Saying", "Snippet", "Quote", "Text"], searched=True),
        Field("category", "Category", aliases=["Topic", "Group", "Tag"], searched=True),
    ],
    _identity,
)
Category = Annotated[str | None, Known("category")]


class AddPhrase(Action):
    """Save a saying or a snippet of text."""

    text: Annotated[str, Prose(), Ask("What is the phrase?")]
    category: Category = None


class Wanted(Action):
    about: str | None = None
    """Words that it contains."""
    category: Category = None


class FindPhrases(Wanted):
    """Show saved phrases, sayings or snippets."""


class CountPhrases(Wanted):
    """Count saved phrases, by category."""


class CopyPhrase(Wanted):
    """Copy a saved phrase or snippet to the clipboard."""


class RemovePhrase(Wanted):
    """Delete a saved phrase or snippet."""

    all: bool | None = None


# Any words can be a phrase, so the judge is seldom sure of one. These wordings leave no doubt.
_KIND, _FILED = "(?:phrase|saying|snippet)", r"(?P<category>[\w-]+)"
agent.trigger(rf'(?:save|add) the {_KIND} ["“](?P<text>(?s:[^"“”]+))["”](?: under {_FILED})?', AddPhrase)
agent.trigger(rf"(?:save|new) {_KIND}:\s*(?P<text>(?s:.+))", AddPhrase)
agent.trigger(
    rf'save the {_KIND} (?P<text>(?:(?! (?:under|to|in my|as|and|then) )[^"“”])+)(?: under {_FILED})?',
    AddPhrase,
)
agent.trigger(rf"copy my (?P<about>(?!(?:first|last) )[\w-]+) {_KIND}(?: to the clipboard)?", CopyPhrase)
agent.follow_up("phrase", "copy (?P<about>{it})", CopyPhrase)
agent.follow_up("phrase", "(?:remove|delete) (?P<about>{it})", RemovePhrase)


@agent.names("category")
def category_names(db: Connection) -> list[str]:
    return [name for name in db.scalars(select(phrases.c.category).distinct()) if name]


@agent.local(Effect.UNDOABLE)
def add_phrase(action: AddPhrase, ctx: Context, db: Connection) -> Outcome:
    if not (text := action.text.strip()):
        raise Question("text", "What is the phrase?")
    entry: Entry = {"text": text, "category": one_line(action.category or "")}
    under = f" under {entry['category']}" if entry["category"] else ""
    same = [Filter("", phrases.c.identity == _identity(entry))]
    if held := phrases.find(db, same):
        card = Card(text=f"Look for “{text}”{under}", effect=Effect.READS)
        return Outcome(card, Result(text=f"You have that{under} already.", things=_things(held)))
    phrases.merge(db, [entry])
    return Outcome(
        f"Save “{text}”{under}", Result(text=f"Saved{under}.", things=_things(phrases.find(db, same)))
    )


@agent.local(Effect.READS)
def find_phrases(action: FindPhrases, ctx: Context, db: Connection) -> Outcome:
    filters = _filters(action, ctx, db)
    found, total = phrases.find(db, filters, [phrases.c.category_key]), phrases.count(db, filters)
    text = f"{counted(total, 'phrase') if total else 'No phrases'}{_words(filters)}."
    text += f" Here are the first {len(found)}." * (len(found) < total)
    result = phrases.show(
        text, found, ["text", "category"], lambda record: agent.call(CopyPhrase, about=f"#phrase:{record.id}")
    )
    shown = result.model_copy(
        update={"things": _things(found), "brief": f"Found {counted(total, 'phrase')}."}
    )
    return Outcome(f"Show your phrases{_words(filters)}", shown)


@agent.local(Effect.READS)
def count_phrases(action: CountPhrases, ctx: Context, db: Connection) -> Outcome:
    filters = _filters(action, ctx, db)
    total, rows = counted(phrases.count(db, filters), "phrase"), phrases.tally(db, filters, "category")
    result = Result(
        text=f"{total}{_words(filters)}.",
        view="table",
        columns=["Category", "Phrases"],
        rows=rows,
        brief=total,
    )
    return Outcome(f"Count your phrases{_words(filters)}", result)


@agent.outside(Effect.PASSING)
async def copy_phrase(action: CopyPhrase, ctx: Context) -> Plan:
    record = await ctx.store.read(lambda db: _only(db, _filters(action, ctx, db), "copy"))

    async def run() -> Answer:
        await ctx.host.copy(record.text)
        return Result(text=f"Copied “{_label(record)}”.", things=_things([record]), brief="Copied a phrase.")

    return Plan(Card(text=f"Copy “{_label(record)}”", target=str(record.id)), run)


@agent.local(Effect.DELETES)
def remove_phrase(action: RemovePhrase, ctx: Context, db: Connection) -> Outcome:
    filters = _filters(action, ctx, db)
    if not action.all:
        filters = [Filter("", phrases.c.id == _only(db, filters, "remove").id)]
    found = phrases.find(db, filters)
    if not (total := phrases.remove(db, filters)):
        raise Problem(f"You have no phrases{_words(filters)}.")
    what, more = f"{counted(total, 'phrase')}{_words(filters)}", total - len(found)
    details = [*map(_label, found), *[f"and {more:,} more"] * bool(more)]
    return Outcome(Card(text=f"Remove {what}", details=details, target=str(found[0].id)), f"Removed {what}.")


@agent.commands.add("import")
async def import_phrases(ctx: Context, file: Path) -> Answer:
    """Add the phrases of a CSV file: a single column, or columns headed Phrase and Category."""
    return await import_file(ctx, phrases, file, headless=True)


@agent.commands.add("export")
async def export_phrases(ctx: Context, file: Path) -> Answer | Plan:
    """Write every phrase to a CSV file."""
    return await export_file(ctx, phrases, file)


def _filters(wanted: Wanted, ctx: Context, db: Connection) -> list[Filter]:
    if not phrases.find(db, [], limit=1):
        raise Problem("You have no phrases yet. Say “save the phrase …”, or: @phrases import FILE")
    if key := ctx.refer("phrase", "about", wanted.about, ["snippet", "saying"]):
        return [Filter("", phrases.c.id == key)]
    filters = []
    if wanted.category:
        filters.append(
            Filter(f" under {wanted.category}", phrases.c.category_key == searchable(wanted.category))
        )
    if wanted.about:
        holds = phrases.has(wanted.about, "text", "category", whole=False)
        filters.append(Filter(f" with “{wanted.about}”", holds))
    return filters


def _only(db: Connection, filters: list[Filter], verb: str) -> Record:
    found = phrases.find(db, filters, limit=_MOST_CHOICES)
    if len(found) > 1:
        text = f"{counted(phrases.count(db, filters), 'phrase')} could be meant. Which should I {verb}?"
        raise Question.among("about", text, _things(found))
    if not found:
        raise Problem(f"You have no phrase{_words(filters)}." if _words(filters) else "That phrase is gone.")
    return found[0]


def _words(filters: Sequence[Filter]) -> str:
    return "".join(each.words for each in filters)


def _label(record: Record) -> str:
    text = one_line(record.text)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def _things(records: Sequence[Record]) -> list[Thing]:
    return [Thing(kind="phrase", key=str(record.id), label=Untrusted(_label(record))) for record in records]
