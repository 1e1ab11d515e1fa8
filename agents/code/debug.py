"""VS Code's debugger."""

from dispatcher.sdk import Agent

agent = Agent("code.code-debug", "🐞", "VS Code's debugger")
