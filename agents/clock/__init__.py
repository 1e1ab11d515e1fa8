"""The clock agent: timers, alarms, reminders and the time."""

from agents.clock import alarms, places, ringing, timers
from agents.clock.store import agent

__all__ = ["agent", "alarms", "places", "ringing", "timers"]
