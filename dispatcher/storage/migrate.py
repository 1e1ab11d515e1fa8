"""Brings the dispatcher's and the agents' tables up to date. Alembic is slow to import, so only on need."""

from pathlib import Path

from sqlalchemy import Connection, select, text
from sqlalchemy.dialects.sqlite import insert

from dispatcher.sdk import Agent, Problem
from dispatcher.storage.tables import agent_state

_SCRIPTS = Path(__file__).with_name("migrations")


def _revisions() -> list[str]:
    return sorted(path.name[:4] for path in (_SCRIPTS / "versions").glob("[0-9]*.py"))


def stored_revision(db: Connection) -> str | None:
    names = db.scalars(text("SELECT name FROM sqlite_master")).all()
    if not names:
        return None
    if not {"alembic_version", agent_state.name} <= set(names):
        raise Problem(f"{db.engine.url.database} is another program's database, so I have left it as it is.")
    revision: str | None = db.scalar(text("SELECT version_num FROM alembic_version"))
    if revision is not None and revision not in _revisions():
        raise Problem("This profile was saved by a newer Rote. Upgrade Rote to open it.")
    return revision


def is_current(revision: str | None) -> bool:
    return revision == _revisions()[-1]


def upgrade(db: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(config, "head")


def agent_versions(db: Connection) -> dict[str, int]:
    return {row.name: row.version for row in db.execute(select(agent_state))}


def upgrade_agent(db: Connection, agent: Agent) -> None:
    stored, wanted = agent_versions(db).get(agent.name), len(agent.migrations)
    if stored == wanted:
        return
    if stored is None:
        agent.metadata.create_all(db)
    elif stored > wanted:
        raise Problem("its data was saved by a newer version. Upgrade it.")
    else:
        from alembic.migration import MigrationContext
        from alembic.operations import Operations

        for step in agent.migrations[stored:]:
            step(Operations(MigrationContext.configure(db)))
    row = insert(agent_state).values(name=agent.name, version=wanted, revision=0)
    db.execute(row.on_conflict_do_update(["name"], set_={"version": wanted}))
