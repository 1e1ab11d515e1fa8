"""The calendar: local events, subscribed links and CalDAV accounts."""

from agents.calendar import changing, files, finding
from agents.calendar.agent import agent
from agents.calendar.sync import accounts, sign_in

__all__ = ["accounts", "agent", "changing", "files", "finding", "sign_in"]
