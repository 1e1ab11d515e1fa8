"""Photos, screenshots and pictures."""

from dispatcher.sdk import Agent

agent = Agent("photo", "📷", "Photos, screenshots and pictures")
