"""The construction stores: examples, explanations and deletions. All else about them is derived."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Index, Integer, Table, Text

from dispatcher.storage.tables import metadata

# `epoch` grows with every change but a new example, which tells other processes to read the store afresh.
stores = Table(
    "stores",
    metadata,
    Column("name", Text, primary_key=True),
    Column("epoch", Integer, nullable=False),
    Column("file", Text),
    Column("auto", Boolean, nullable=False),
)

# `awaits` names the explainer that has yet to explain the example.
examples = Table(
    "examples",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("store", ForeignKey("stores.name"), nullable=False),
    Column("request", Text, nullable=False),
    Column("calls", JSON, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("explanation", JSON),
    Column("awaits", Text),
    Index("examples_by_store", "store"),
    sqlite_autoincrement=True,
)

deletions = Table(
    "deletions",
    metadata,
    Column("store", ForeignKey("stores.name"), primary_key=True),
    Column("construction", Text, primary_key=True),
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("store", ForeignKey("stores.name"), nullable=False),
    Column("confidence", Float, nullable=False),
    Column("was_right", Boolean, nullable=False),
    sqlite_autoincrement=True,
)
