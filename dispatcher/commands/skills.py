"""`@plan` and `@skill`."""

from dispatcher.conversation.skills.agent import PLAN, listing
from dispatcher.core import Dispatcher
from dispatcher.sdk import Answer, Call, Card, Plan, Problem, Rest, Result, Row
from dispatcher.sdk.commands import Commands
from dispatcher.turns import Status

commands = Commands()

RECENT_TURNS = 50


async def _names(dispatcher: Dispatcher) -> list[str]:
    return list(dispatcher.skills.saved)


def _key(name: str) -> str:
    return "_".join(name.strip("\"'").lower().replace("-", " ").split())


def _known(dispatcher: Dispatcher, name: str) -> str:
    if _key(name) not in dispatcher.skills.saved:
        raise Problem(f"There is no skill “{name}”. @skill list shows them.")
    return _key(name)


@commands.add("plan")
async def plan(dispatcher: Dispatcher, task: Rest) -> Call:
    """Work through a task whose later steps depend on what earlier ones find."""
    return PLAN.with_values(task=task)


@commands.add("skill save")
async def save(dispatcher: Dispatcher, name: Rest) -> Answer:
    """Keep the last script that ran to its end as a skill, which runs with no planning."""
    turns = await dispatcher.transcript.page(dispatcher.session.id, limit=RECENT_TURNS)
    for turn in reversed(turns):
        if turn.script and not turn.script.saved and turn.status in (Status.DONE, Status.UNDONE):
            if not turn.script.code:
                raise Problem("The embedded model writes no script, so that plan can't be saved.")
            await dispatcher.skills.save(_key(name), turn.script)
            return f"Saved {_key(name)}. Ask as you did before, or say “run {_key(name).replace('_', ' ')}”."
    raise Problem("No script has run to its end lately. @plan TASK makes one.")


@commands.add("skill list")
async def list_skills(dispatcher: Dispatcher) -> Answer:
    """List the saved skills, with their parameters."""
    rows = [
        Row(title=f"{name}({', '.join(skill.inputs)})", detail=skill.task)
        for name, skill in dispatcher.skills.saved.items()
    ]
    return Result(text="Your skills:" if rows else "You have no skills. @plan TASK starts one.", rows=rows)


@commands.add("skill show", complete=_names)
async def show(dispatcher: Dispatcher, name: Rest) -> Answer:
    """Show a skill's script."""
    return "\n".join(listing(dispatcher.skills.saved[_known(dispatcher, name)]))


@commands.add("skill delete", complete=_names)
async def delete(dispatcher: Dispatcher, name: Rest) -> Plan:
    """Delete a skill."""
    key = _known(dispatcher, name)

    async def run() -> Answer:
        await dispatcher.skills.delete(key)
        return f"Deleted the skill {key}."

    return Plan(Card(text=f"Delete the skill {key}", details=listing(dispatcher.skills.saved[key])), run)
