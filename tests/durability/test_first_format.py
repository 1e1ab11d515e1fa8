"""Every release opens what the first one wrote. A change to a table needs a migration, not new samples."""

import shutil
import sqlite3
from contextlib import closing

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from dispatcher.cache.store_file import read_store
from dispatcher.cache.stores import SHARED, Store
from dispatcher.profile import Profile
from dispatcher.storage.tables import metadata
from tests.durability.first_format import CONSTRUCTIONS, DATABASE
from tests.support.harness import Harness


def sizes(file):
    with closing(sqlite3.connect(file)) as db:
        names = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: db.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for name in names}


def differences(db, declared):
    ours = {"include_name": lambda name, kind, _: kind != "table" or name in declared.tables}
    return compare_metadata(MigrationContext.configure(db, opts=ours), declared)


async def test_the_first_database_and_construction_file_open_whole(tmp_path):
    (profile := Profile.named()).create()
    before = sizes(shutil.copyfile(DATABASE, profile.database))
    rote = Harness()
    await rote.start()
    dispatcher, read = rote.dispatcher, rote.dispatcher.database.read
    try:
        assert dispatcher.agents.errors == {}
        after = sizes(profile.database)
        assert {name: size for name, size in before.items() if after[name] < size} == {}
        declared = [metadata, *(agent.metadata for agent in dispatcher.agents.loaded.values())]
        assert await read(lambda db: [found for each in declared for found in differences(db, each)]) == []

        sessions = await dispatcher.sessions.all()
        turns = [turn for session in sessions for turn in await dispatcher.transcript.page(session.id)]
        assert (len(sessions), len(turns)) == (2, before["turns"])
        assert dispatcher.session.settings.history is False
        assert await dispatcher.transcript.search("crepe")
        for action, words, shown in [
            ("memory.recall", {}, "Łódź"),
            ("list.getList", {"list": "packing"}, "crêpe pan"),
            ("clock.getAlarms", {}, "gym"),
            ("clock.getReminders", {}, "water the fern"),
            ("calendar.findEvents", {"when": "tomorrow"}, "dentist"),
            ("email.findContact", {"name": "Zoë"}, "zoe@example.org"),
        ]:
            assert shown in (await rote.do(action, **words)).text
        [waiting] = [turn for turn in turns if turn.status == "proposed"]
        assert (await dispatcher.undo((await dispatcher.accept(waiting.id)).id)).status == "undone"
        for turn in sorted((turn for turn in turns if turn.undoable), key=lambda turn: -turn.id):
            assert (await dispatcher.undo(turn.id)).status == "undone"

        contents = read_store(CONSTRUCTIONS)
        assert (len(contents.examples), len(contents.deleted)) == (2, 1)
        assert contents == await read(Store(SHARED).contents)
        copy = shutil.copyfile(CONSTRUCTIONS, tmp_path / "first.json")
        assert (await rote.say(f"@const load {copy}")).text.endswith("as the store “first”.")
        for saved in contents.examples:
            assert (await dispatcher.translate(saved.request, use_model=False)).calls == saved.calls
    finally:
        await dispatcher.close()
