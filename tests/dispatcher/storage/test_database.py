import sqlite3
import stat
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import Column, ForeignKey, Text, create_engine, delete, insert, select, update

from dispatcher.sdk import Agent, Problem
from dispatcher.storage import journal
from dispatcher.storage.database import Database
from dispatcher.storage.tables import metadata
from tests.support.harness import Harness


async def test_the_profile_is_private_and_in_wal_mode(rote):
    await rote.say("create a grocery list")
    folder = rote.dispatcher.profile.folder
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (folder, *folder.glob("rote.db*"))} == {0}
    assert (
        await rote.dispatcher.database.read(lambda db: db.exec_driver_sql("PRAGMA journal_mode").scalar())
        == "wal"
    )


async def test_the_migrations_make_the_declared_tables(rote):
    def differences(db):
        ours = {"include_name": lambda name, kind, _: kind != "table" or name in metadata.tables}
        return compare_metadata(MigrationContext.configure(db, opts=ours), metadata)

    assert await rote.dispatcher.database.read(differences) == []


async def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    path = tmp_path / "rote.db"
    path.write_bytes(damaged := b"not a database" * 500)
    with pytest.raises(Problem, match="damaged"):
        await Database.open(path)
    assert path.read_bytes() == damaged


async def test_a_profile_from_a_newer_release_is_refused(tmp_path):
    path = tmp_path / "rote.db"
    await (await Database.open(path)).close()
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Problem, match="newer Rote"):
        await Database.open(path)


async def test_an_agent_migrates_its_own_tables_after_a_backup():
    def notes(*columns, migrations=()):
        agent = Agent("notes", "🗒️", "Notes", migrations=migrations)
        return agent, agent.table("notes", Column("text", Text), *columns)

    first, table = notes()
    rote = Harness([first])
    await rote.start()
    await rote.dispatcher.database.write(lambda db: db.execute(insert(table).values(text="kept")))
    second, table = notes(
        Column("tag", Text), migrations=[lambda op: op.add_column("notes_notes", Column("tag", Text))]
    )
    rote.agents = [second]
    await rote.restart()
    assert await rote.dispatcher.database.read(lambda db: db.execute(select(table)).all()) == [
        (1, "kept", None)
    ]
    assert (rote.dispatcher.profile.folder / "rote-before-notes-0.db").exists()
    rote.agents = [first]
    await rote.restart()
    assert "newer version" in rote.dispatcher.agents.errors["notes"]
    await rote.dispatcher.close()


EDITS = st.lists(
    st.tuples(
        st.sampled_from(["parent", "child", "rename", "delete"]), st.integers(1, 4), st.text(max_size=3)
    ),
    max_size=10,
)


@given(before=EDITS, during=EDITS)
def test_reverting_a_journal_restores_every_row(before, during):
    agent = Agent("tree", "🌳", "Trees")
    parents = agent.table("parents", Column("name", Text))
    children = agent.table("children", Column("parent", ForeignKey(parents.c.id, ondelete="CASCADE")))
    tables = [parents, children]

    def apply(db, edits):
        for kind, key, name in edits:
            chosen = parents.c.id == key
            statements = {
                "parent": insert(parents).values(name=name),
                "child": insert(children).from_select(["parent"], select(parents.c.id).where(chosen)),
                "rename": update(parents).where(chosen).values(name=name),
                "delete": delete(parents).where(chosen),
            }
            db.execute(statements[kind])

    engine = create_engine("sqlite://")
    with engine.connect() as db:
        db.exec_driver_sql("PRAGMA foreign_keys = ON")
        agent.metadata.create_all(db)
        apply(db, before)
        rows = [db.execute(select(table)).all() for table in tables]
        with journal.recording(db, tables) as changes:
            apply(db, during)
        assert journal.revert(db, changes, tables)
        assert [db.execute(select(table)).all() for table in tables] == rows
    engine.dispose()
