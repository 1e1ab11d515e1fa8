"""What VS Code shows."""

from dispatcher.sdk import Agent

agent = Agent("code.code-display", "🖥️", "What VS Code shows")
