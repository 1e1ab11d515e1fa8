"""Tools from MCP servers."""

from dispatcher.sdk import Agent

agent = Agent("mcp", "🔌", "Tools from MCP servers")
