"""Tools from MCP servers. Each server with an approved tool is a sub-agent."""

from agents.mcp import commands, family
from agents.mcp.store import agent

__all__ = ["agent", "commands", "family"]
