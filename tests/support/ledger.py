"""An agent for real `rote` processes to be killed in. It has a final action, and tables that migrate."""

import asyncio
import os
import sys
import time
import urllib.request
from pathlib import Path

from sqlalchemy import Column, Connection, Integer, Text, insert

from dispatcher.sdk import Action, Agent, Context, Effect, Outcome, Plan

ROWS = 20_000


def install(folder):
    """Returns the PYTHONPATH on which Rote finds this agent."""
    (info := folder / "ledger-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: ledger\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[rote.agents]\nledger = tests.support.ledger:agent\n")
    return os.pathsep.join(map(str, (folder, Path(__file__).parents[2])))


def migration(op):
    """Raises every row by one, in two halves, around a rebuilding of the table."""
    print("migrating", file=sys.stderr, flush=True)
    op.execute(
        f"WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < {ROWS}) "
        "INSERT OR IGNORE INTO ledger_rows SELECT id, 0 FROM n"
    )
    op.execute("UPDATE ledger_rows SET version = version + 1 WHERE id % 2")
    with op.batch_alter_table("ledger_rows", recreate="always"):
        pass
    op.execute("UPDATE ledger_rows SET version = version + 1 WHERE NOT id % 2")


agent = Agent("ledger", "🧾", "Pays", migrations=[migration] * int(os.environ.get("LEDGER_VERSION", 0)))
agent.table("rows", Column("version", Integer, nullable=False))
entries = agent.table("entries", Column("invoice", Text))


class Book(Action):
    """Book an invoice twice: as a debit and as a credit."""

    invoice: str


class Pay(Action):
    """Pay an invoice."""

    invoice: str


agent.trigger(r"pay invoice (?P<invoice>\w+)", Pay)
agent.trigger(r"book invoice (?P<invoice>\w+)", Book)


@agent.local(Effect.UNDOABLE)
def book(action: Book, ctx: Context, db: Connection) -> Outcome:
    for _ in ("debit", "credit"):
        db.execute(insert(entries).values(invoice=action.invoice))
        time.sleep(0.005)
    return Outcome(f"Book {action.invoice}", "Booked.")


@agent.outside(Effect.FINAL)
async def pay(action: Pay, ctx: Context) -> Plan:
    def post():
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(f"{os.environ['LEDGER_BANK']}/{action.invoice}", b"").close()

    async def run():
        await asyncio.to_thread(post)
        return f"Paid {action.invoice}."

    return Plan(f"Pay {action.invoice}", run)
