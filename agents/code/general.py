"""Getting around VS Code."""

from dispatcher.sdk import Agent

agent = Agent("code.code-general", "🧭", "Getting around VS Code")
