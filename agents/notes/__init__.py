"""The notes agent: a mode that answers only from a folder of the user's notes."""

import asyncio
from pathlib import Path

from agents.notes.index import Index, telling_words
from dispatcher.sdk import (
    Agent,
    Answer,
    Button,
    Context,
    Form,
    FormField,
    Mode,
    Problem,
    Result,
    Row,
    Setting,
    Untrusted,
)

FOLDER = Setting[Path | None]("notes.folder", Path | None, None)
UNKNOWN = "Your notes don't say."

_index = Index()
_FORM = Form(
    title="Notes folder",
    fields=[FormField(name="folder", label="Folder of text or Markdown notes", kind="folder")],
)


async def answer(ctx: Context) -> Answer:
    folder = await ctx.store.read(FOLDER.get)
    if folder is None or not await asyncio.to_thread(folder.is_dir):
        cause = f"{folder} is not there." if folder else "I don't know where your notes are."
        raise Problem(
            f"{cause} Choose their folder with @notes folder.",
            [Button(label="Choose the folder", input="@notes folder")],
        )
    passages = await asyncio.to_thread(_index.search, folder, ctx.request)
    unread = [Row(group="Not searched", title=cause) for cause in _index.unread[:10]]
    if not passages:
        return Result(text=UNKNOWN, rows=unread)
    notes = "\n\n".join(f"{passage.file.reveal()}:\n{passage.text.reveal()}" for passage in passages)
    # Offered a sentence for not knowing, a small model gives it every time.
    task = f"Answer this question in one sentence, from the text alone: {ctx.request}"
    reply = (await ctx.model.digest(task, Untrusted(notes))).reveal()
    if not reply or not _rests_on(reply, notes, ctx.request):
        reply = UNKNOWN
    heading = "Nearest passages" if reply == UNKNOWN else "Sources"
    return Result(
        text=reply,
        rows=[
            Row(group=heading, title=each.file, detail=" ".join(each.text.reveal().split())[:240])
            for each in passages
        ]
        + unread,
    )


def _rests_on(reply: str, notes: str, question: str) -> bool:
    """Whether the notes hold every number in the reply, and most of what it adds to the question."""
    added = _stems(reply) - _stems(f"{question} according text yes")
    invented = added - _stems(notes)
    return not invented or (2 * len(invented) < len(added) and not any(map(str.isdigit, invented)))


def _stems(text: str) -> set[str]:
    return {word if word.isdigit() else word.removesuffix("s")[:5] for word in telling_words(text)}


agent = Agent(
    "notes",
    "🗒️",
    "Answers from a folder of your notes",
    declarations=[
        Mode(
            name="askNotes",
            description="Answer questions only from a folder of your notes, with sources.",
            emoji="🗒️",
            colour="#7c5cd6",
            say="Ask me anything that your notes would know.",
            examples=[
                "{ask|search|question} my notes",
                "{I want to|let me} ask my notes {something|a question}",
                "answer from my notes",
            ],
            reply=answer,
        )
    ],
)


@agent.commands.add("folder", setup="Notes folder")
async def choose_folder(ctx: Context, folder: Path | None = None) -> Answer:
    """Choose the folder of text and Markdown notes that the askNotes mode answers from."""
    if folder is None:
        if (given := await ctx.host.fill(_FORM)) is None:
            return "Nothing changed."
        folder = await asyncio.to_thread(lambda: Path(given["folder"]).expanduser().absolute())
    if not await asyncio.to_thread(folder.is_dir):
        raise Problem(f"{folder} is not a folder.")
    await ctx.store.write(lambda db: FOLDER.set(db, folder))
    return f"I'll answer from the notes in {folder}."
