"""The planner agent: a mode for planning an event with people, and the weekly review."""

from importlib.resources import files

from dispatcher.sdk import Agent, Flow, Mode, parse_declaration

_HERE = files(__name__)

agent = Agent(
    "planner",
    "🎉",
    "Plans an event, and reviews your week",
    declarations=[
        parse_declaration(kind, name, (_HERE / name).read_text(encoding="utf-8"))
        for kind, name in ((Mode, "planEvent.toml"), (Flow, "weeklyReview.toml"))
    ],
)
