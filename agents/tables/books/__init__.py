"""Your books."""

from dispatcher.sdk import Agent

agent = Agent("books", "📚", "Your books")
