"""The tabs of Rote's browser."""

from dispatcher.sdk import Agent

agent = Agent("browser.tabs", "🗂️", "The tabs of Rote's browser")
