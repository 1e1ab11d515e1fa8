"""The agent and its bookmarks."""

from importlib.resources import files

from sqlalchemy import Column, Text

from agents.browser.chromium import installed
from dispatcher.sdk import Agent

agent = Agent(
    "browser.tabs",
    "🗂️",
    "The tabs of Rote's browser",
    examples=files("agents.browser.tabs") / "examples.txt",
    needs=installed.lacking,
)

bookmarks = agent.table(
    "bookmarks", Column("title", Text, nullable=False), Column("url", Text, nullable=False, unique=True)
)
