"""A few actions with every kind of parameter, and an agent that has them, for tests of learning."""

from typing import Annotated, Literal

from pydantic import BaseModel

from dispatcher.sdk import Action, Agent, Call, Duration, Effect, Known, Plan, When


class Stock(Action):
    """Put things on a shelf."""

    items: list[str]
    shelf: Annotated[str | None, Known("shelf")] = None


class Show(Action):
    """Show a shelf."""

    shelf: Annotated[str, Known("shelf")]


class Nudge(Action):
    """Send a reminder."""

    text: str
    when: When | None = None


class Boil(Action):
    """Run the kettle."""

    duration: Duration


class Heat(Action):
    """Change the heating."""

    direction: Literal["up", "down"] | None = None
    amount: int | None = None
    on: bool | None = None


class Stop(BaseModel):
    city: str
    nights: int = 1


class Travel(Action):
    """Plan a trip."""

    first: Stop | None = None
    stops: list[Stop] | None = None


def house(examples=""):
    agent = Agent("house", "🏠", "Runs a house.", examples)
    for model in (Stock, Show, Nudge, Boil, Heat, Travel):

        async def run(action, ctx):
            async def done():
                return "Done."

            return Plan("Do it", done)

        run.__annotations__["action"] = model
        agent.outside(Effect.FINAL)(run)
    return agent


SPECS = {name: handler.spec for name, handler in house().handlers.items()}


def call(action, /, **parameters):
    return Call(action=f"house.{action}", parameters=parameters)
