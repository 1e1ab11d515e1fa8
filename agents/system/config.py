"""`system.config`: switches agents, the model and learning."""

from importlib.resources import files
from typing import Annotated

from dispatcher.sdk import Action, Agent, Ask, Context, Effect, RunCommand

agent = Agent(
    "system.config",
    "🔧",
    "Switches agents, the model and learning",
    examples=files("agents.system") / "config.txt",
)

Switch = Annotated[bool, Ask("On or off?")]


class ToggleAgent(Action):
    """Turn one of this assistant's agents on or off."""

    agent: Annotated[str, Ask("Which agent?")]
    on: Switch


class ListAgents(Action):
    """Show this assistant's agents."""


class ToggleModel(Action):
    """Turn the language model on or off."""

    on: Switch


class ToggleLearning(Action):
    """Turn this assistant's learning on or off."""

    on: Switch


def _word(on: bool) -> str:
    return "on" if on else "off"


@agent.outside(Effect.UNDOABLE)
async def toggle_agent(action: ToggleAgent, ctx: Context) -> RunCommand:
    pattern = ("" if action.on else "-") + action.agent
    return RunCommand(f"Turn the {action.agent} agent {_word(action.on)}", ["config", "translator", pattern])


@agent.outside(Effect.READS)
async def list_agents(action: ListAgents, ctx: Context) -> RunCommand:
    return RunCommand("Show the agents", ["config", "translator"])


@agent.outside(Effect.UNDOABLE)
async def toggle_model(action: ToggleModel, ctx: Context) -> RunCommand:
    return RunCommand(f"Turn the language model {_word(action.on)}", ["config", "bot", _word(action.on)])


@agent.outside(Effect.UNDOABLE)
async def toggle_learning(action: ToggleLearning, ctx: Context) -> RunCommand:
    return RunCommand(f"Turn learning {_word(action.on)}", ["config", "explanation", _word(action.on)])
