from sqlalchemy import Column, Text, delete, insert, select

from dispatcher.sdk import Agent, Effect, Outcome, action_from_schema
from tests.support.harness import Harness


def kennel():
    agent = Agent("kennel", "🐕", "Dogs")
    dogs = agent.table("dogs", Column("name", Text))

    def leave(action, ctx, db):
        db.execute(delete(dogs))
        return Outcome("Leave", "Gone.")

    @agent.family
    def members(db):
        found = [Agent(name, "🐕", "A dog") for name in db.scalars(select(dogs.c.name))]
        for dog in found:
            dog.add_action(action_from_schema("leave", "Leave.", {}), Effect.UNDOABLE, leave, local=True)
        return found

    return agent, dogs


async def test_a_family_follows_its_table_in_every_process_and_closers_all_run():
    agent, dogs = kennel()
    closed = []

    @agent.on_close
    async def fail():
        raise OSError("stuck")

    @agent.on_close
    async def close():
        closed.append(True)

    here, there = Harness([agent]), Harness([agent])
    await here.start()
    await there.start()
    try:
        store = here.dispatcher.agents.stores["kennel"]
        await store.write(lambda db: db.execute(insert(dogs).values(name="kennel.rex")))
        assert "kennel.rex.leave" in here.dispatcher.specs

        loaded = await here.dispatcher.learner.inspect(lambda loaded: loaded)
        await store.write(lambda db: None)
        assert await here.dispatcher.learner.inspect(lambda loaded: loaded) is loaded

        turn = await there.do("kennel.rex.leave")
        assert turn.steps[0].result.text == "Gone."
        await here.dispatcher.sync()
        assert "kennel.rex.leave" not in here.dispatcher.specs.keys() | there.dispatcher.specs.keys()

        await there.dispatcher.undo(turn.id)
        await here.restart()
        assert closed == [True]
        assert "kennel.rex.leave" in here.dispatcher.specs

        store = here.dispatcher.agents.stores["kennel"]
        await store.write(lambda db: db.execute(insert(dogs).values(name="clock")))
        assert "clock is not a free name" in here.dispatcher.agents.errors["kennel"]
        assert "clock.setTimer" in here.dispatcher.specs
    finally:
        await here.dispatcher.close()
        await there.dispatcher.close()
