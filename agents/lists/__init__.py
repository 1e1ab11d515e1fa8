"""The list agent."""

from agents.lists import files, handlers
from agents.lists.store import agent

__all__ = ["agent", "files", "handlers"]
