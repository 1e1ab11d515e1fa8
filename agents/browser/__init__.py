"""Web pages and searches."""

from dispatcher.sdk import Agent

agent = Agent("browser", "🌐", "Web pages and searches")
