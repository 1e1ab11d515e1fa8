"""Sayings and snippets."""

from dispatcher.sdk import Agent

agent = Agent("phrases", "💬", "Sayings and snippets")
