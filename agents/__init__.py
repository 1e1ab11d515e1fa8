"""The built-in agents. Each loads through the `rote.agents` entry point."""
