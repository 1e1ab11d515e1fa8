"""Programs, windows and files."""

from dispatcher.sdk import Agent

agent = Agent("desktop", "🪟", "Programs, windows and files")
