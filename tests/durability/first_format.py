"""Writes the samples of the first format. Run it no more once that format is released.

python -m tests.durability.first_format
"""

import asyncio
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from dispatcher.cache.store_file import write_store
from dispatcher.cache.stores import SHARED, Store
from tests.support.harness import Harness

SAMPLES = Path(__file__).with_name("samples")
DATABASE, CONSTRUCTIONS = SAMPLES / "first-format.db", SAMPLES / "first-format.json"

SAID = [
    "@session rename first",
    "@memory set user.city Łódź",
    "@memory set conversation.topic gardens",
    '@explain stash tea in the grocery list => list.addItems({"list": "grocery", "items": ["tea"]})',
    '@explain bung a timer on for 5 minutes => clock.setTimer({"duration": "5 minutes"})',
    "@explain wheel out my lists => list.getLists()",
    "stash tea in the grocery list",
    "@session new",
    "@session history off",
]
DONE = [
    ("clock.setAlarm", {"when": "every weekday at 7am", "name": "gym"}),
    ("clock.setReminder", {"text": "water the fern", "when": "friday at 6pm"}),
    ("calendar.addEvent", {"title": "dentist", "when": "tomorrow at 3pm", "location": "High Street"}),
    ("email.addContact", {"name": "Zoë Adler", "address": "zoe@example.org"}),
    ("list.addItems", {"list": "packing", "items": ["crêpe pan", "torch"]}),
]


async def populate():
    rote = Harness()
    await rote.start()
    dispatcher = rote.dispatcher
    turns = [await rote.say(text) for text in SAID]
    [unwanted] = await dispatcher.learner.constructions("wheel out")
    await dispatcher.learner.delete(unwanted.id)
    await dispatcher.learner.record(0.9, True)
    await dispatcher.undo((await rote.do("list.createList", list="mistake")).id)
    turns += [await rote.do(action, **words) for action, words in DONE]
    assert [turn.text for turn in turns if turn.status != "done"] == []
    await rote.propose("list.deleteList", list="grocery")
    write_store(CONSTRUCTIONS, await dispatcher.database.read(Store(SHARED).contents))
    await dispatcher.close()
    DATABASE.unlink(missing_ok=True)
    with closing(sqlite3.connect(dispatcher.profile.database)) as db:
        db.execute("PRAGMA journal_mode = DELETE")
        db.execute("PRAGMA page_size = 1024")
        db.execute("VACUUM INTO ?", [str(DATABASE)])


if __name__ == "__main__":
    SAMPLES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as os.environ["ROTE_HOME"]:
        asyncio.run(populate())
