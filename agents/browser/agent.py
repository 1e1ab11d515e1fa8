"""The agent and its data."""

from importlib.resources import files

from sqlalchemy import JSON, Boolean, Column, Text

from dispatcher.sdk import Agent, Setting

agent = Agent("browser", "🌐", "Web pages and searches", examples=files("agents.browser") / "examples.txt")

sites = agent.table(
    "sites",
    Column("name", Text, nullable=False, unique=True),  # Of its sub-agent.
    Column("address", Text, nullable=False, unique=True),  # Of its manifest.
    Column("manifest", Text, nullable=False),  # The very text that the user allowed.
    Column("effects", JSON, nullable=False),  # By skill, where the user has said that it is not final.
    Column("open", Boolean, nullable=False),  # A tab offered that text when Rote last looked.
    undo=False,
)

search_address = Setting[str]("browser.search", str, "https://duckduckgo.com/?q=%s")
prefers_default = Setting[bool]("browser.prefers_default", bool, False)
