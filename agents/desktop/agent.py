from importlib.resources import files

from dispatcher.sdk import Agent

agent = Agent(
    "desktop", "🪟", "Programs, windows and files", examples=files("agents.desktop") / "examples.txt"
)
