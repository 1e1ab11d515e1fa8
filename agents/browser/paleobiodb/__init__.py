"""The Paleobiology Database's map."""

from dispatcher.sdk import Agent

agent = Agent("browser.paleoBioDb", "🦕", "The Paleobiology Database's map")
