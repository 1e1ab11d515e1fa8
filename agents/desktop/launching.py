"""Starting an installed program."""

import asyncio

from sqlalchemy import Connection

from agents.desktop import programs
from agents.desktop.actions import LaunchProgram
from agents.desktop.agent import agent
from agents.desktop.naming import MOST_CHOICES
from agents.desktop.starting import start
from dispatcher.sdk import Card, Context, Effect, Plan, Problem, Question, Result, Thing


@agent.names("program")
def program_names(db: Connection) -> list[str]:
    return [name for program in programs.installed() for name in (program.name, *program.kinds)]


@agent.outside(Effect.PASSING)
async def launch(action: LaunchProgram, ctx: Context) -> Plan:
    installed = await asyncio.to_thread(programs.installed)
    if key := ctx.refer("program", "program", action.program, ["app"]):
        found = [program for program in installed if program.key == key]
    else:
        found = await asyncio.to_thread(programs.find, action.program, installed)
    if not found:
        raise Problem(f"No installed program is called “{action.program}”.")
    if len(found) > 1:
        names = [program.name for program in found]
        things = [
            Thing(
                kind="program", key=p.key, label=p.name + (f" ({p.key})" if names.count(p.name) > 1 else "")
            )
            for p in found[:MOST_CHOICES]
        ]
        raise Question.among("program", "Which program?", things)
    [program] = found

    async def run() -> Result:
        await asyncio.to_thread(start, "launch", program.path, program.name)
        return Result(text=f"Started {program.name}.", brief="Started a program.")

    return Plan(Card(text=f"Start {program.name}", target=program.key), run)
