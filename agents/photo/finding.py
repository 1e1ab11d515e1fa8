"""Finding pictures by name or date, and choosing the folder that holds them."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

from sqlalchemy import ColumnElement, Connection, delete, func, select

from agents.photo import index
from agents.photo.agent import agent, chosen_folder, folders, gallery, pictures, pictures_folder
from dispatcher.sdk import (
    Action,
    Answer,
    Context,
    Effect,
    Form,
    FormField,
    Leaning,
    Plan,
    Problem,
    When,
    counted,
)

MOST_PICTURES = 120
_FILLERS = {"the", "my", "our", "a", "of"}


class FindPictures(Action):
    """Show the user's own photos or screenshots, by name or date."""

    name: str | None = None
    """Words in the name of the file or its folder."""
    when: Annotated[When | None, Leaning.PAST] = None
    screenshots: bool | None = None
    latest: bool | None = None
    """Only the newest one."""


agent.follow_up("picture", "(?:show|enlarge) (?P<name>{it})", FindPictures)


@agent.outside(Effect.READS)
async def find_pictures(action: FindPictures, ctx: Context) -> Plan:
    noun = "screenshot" if action.screenshots else "picture"
    words, conditions = _filters(action, ctx)

    def search(db: Connection) -> Answer:
        total = db.execute(select(func.count()).select_from(pictures).where(*conditions)).scalar_one()
        query = select(pictures.c.path, pictures.c.taken).where(*conditions)
        newest = query.order_by(pictures.c.taken.desc(), pictures.c.path.desc())
        found = db.execute(newest.limit(1 if action.latest else MOST_PICTURES)).all()
        text = f"{counted(total, noun)}{words}." if total else f"No {noun}s{words} in {pictures_folder(db)}."
        if len(found) < total:
            text += " Here is the newest." if action.latest else f" Here are the newest {len(found)}."
        return gallery(text, f"Found {counted(total, noun)}.", [(Path(path), taken) for path, taken in found])

    async def run() -> Answer:
        await index.refresh(ctx, await ctx.store.read(pictures_folder))
        return await ctx.store.read(search)

    return Plan(f"Show your {noun}s{words}", run)


@agent.commands.add("folder", setup="Pictures folder")
async def choose_folder(ctx: Context, folder: Path | None = None) -> Answer:
    """Choose the folder where pictures are found and saved."""
    current = await ctx.store.read(pictures_folder)
    if folder is None:
        field = FormField(name="folder", label="Folder", kind="folder", default=str(current))
        if not (filled := await ctx.host.fill(Form(title="Pictures folder", fields=[field]))):
            return f"Your pictures folder is {current}."
        folder = Path(filled["folder"])
    root = await asyncio.to_thread(_existing, folder)

    def choose(db: Connection) -> None:
        chosen_folder.set(db, str(root))
        if root != current:  # A picture's words depend on which folder it is under.
            db.execute(delete(folders))
            db.execute(delete(pictures))

    await ctx.store.write(choose)
    return await rescan(ctx)


@agent.commands.add("rescan")
async def rescan(ctx: Context) -> Answer:
    """Look at every picture again, for those that were edited in place."""
    root = await ctx.store.read(pictures_folder)
    await index.refresh(ctx, root, thorough=True)
    total = await ctx.store.read(lambda db: db.execute(select(func.count(pictures.c.id))).scalar_one())
    return f"Found {counted(total, 'picture')} in {root}."


def _existing(typed: Path) -> Path:
    try:
        folder = Path(os.path.normpath(typed.expanduser().absolute()))
        os.scandir(folder).close()
    except (OSError, RuntimeError):
        raise Problem(f"{typed} is no folder that I can open.") from None
    return folder


def _has(word: str) -> ColumnElement[bool]:
    """The start of a word, or any part where the script may have no spaces. "Cats" also finds "cat"."""
    start, singular = " " * word.isascii() + word, f" {word.removesuffix('s')} "
    return (func.instr(pictures.c.key, start) > 0) | (func.instr(pictures.c.key, singular) > 0)


def _filters(action: FindPictures, ctx: Context) -> tuple[str, list[ColumnElement[bool]]]:
    if path := ctx.refer("picture", "name", action.name, ["photo", "screenshot"]):
        return "", [pictures.c.path == path]
    words, conditions = "", []
    if action.screenshots:
        conditions.append(func.replace(pictures.c.key, " ", "").contains("screenshot"))
    if action.name:
        said = index.words_of(action.name)[:50]
        words += f" named “{action.name}”"
        conditions += map(_has, [word for word in said if word not in _FILLERS] or said)
    if action.when:
        start, end = (moment.replace(tzinfo=None) for moment in action.when.span(ctx.now.tzinfo))
        words += f" from {action.when.describe(ctx.now)}"
        conditions += [pictures.c.taken >= start, pictures.c.taken < end]
    return words, conditions
