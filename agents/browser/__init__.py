"""Web pages and searches, and the skills that pages offer."""

from agents.browser import pages
from agents.browser.agent import agent
from agents.browser.skills import commands, members

__all__ = ["agent", "commands", "members", "pages"]
