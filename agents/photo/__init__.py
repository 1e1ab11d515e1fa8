"""The photo agent."""

from agents.photo import finding, taking
from agents.photo.agent import agent

__all__ = ["agent", "finding", "taking"]
