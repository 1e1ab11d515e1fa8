"""The books agent."""

from agents.tables.books import handlers
from agents.tables.books.library import agent

__all__ = ["agent", "handlers"]
