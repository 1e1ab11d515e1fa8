from dispatcher.sdk import Action, Agent, Context, Effect, Outcome
from tests.support.harness import Harness


class Shine(Action):
    """Switch the lamp on."""


async def test_an_agent_that_lacks_a_program_is_off_and_says_which():
    lamp = Agent("lamp", "💡", "A lamp", needs=lambda: "Install lampd.")
    bulb = Agent("lamp.bulb", "💡", "Its bulb")

    @bulb.local(Effect.READS)
    def shine(action: Shine, ctx: Context, db) -> Outcome:
        return Outcome("Shine", "Shining.")

    rote = Harness([lamp, bulb])
    await rote.start()
    try:
        await rote.say("@config translator lamp*")
        assert "lamp.bulb.shine" not in rote.dispatcher.agents.allowed()
        assert "Install lampd." in (await rote.say("@config action")).text
        assert (await rote.do("lamp.bulb.shine")).text == "Install lampd."
    finally:
        await rote.dispatcher.close()
