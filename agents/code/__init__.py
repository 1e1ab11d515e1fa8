"""VS Code."""

from dispatcher.sdk import Agent

agent = Agent("code", "⚛️", "VS Code")
