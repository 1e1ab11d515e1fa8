"""The agent, and what it keeps."""

from importlib.resources import files

from sqlalchemy import JSON, Column, Float, Text

from dispatcher.sdk import Agent

agent = Agent(
    "email",
    "📩",
    "Searches, reads and sends email, and keeps your contacts",
    examples=files("agents.email") / "examples.txt",
)

contacts = agent.table(
    "contacts",
    Column("name", Text, nullable=False),
    Column("aliases", JSON, nullable=False),
    Column("details", JSON, nullable=False),
    # For searching: the folded name and aliases, and the lower-case addresses, each as "|one|two|".
    Column("names", Text, nullable=False),
    Column("addresses", Text, nullable=False),
)

drafts = agent.table(
    "drafts",
    Column("fingerprint", Text, nullable=False, unique=True),
    Column("letter", JSON, nullable=False),
    Column("state", Text, nullable=False),
    Column("changed", Float, nullable=False),
)
