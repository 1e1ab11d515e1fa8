"""VS Code's debugger."""

from typing import Literal

from agents.code.agent import EXAMPLES
from agents.code.choosing import Naming, matching, one_of
from agents.code.window import Line, Outside, Place, Reply, Window, show
from dispatcher.sdk import Action, Agent, Context, Effect, Plan, Problem, Result, Row, counted

agent = Agent("code.code-debug", "🐞", "VS Code's debugger", examples=EXAMPLES / "debug.txt")


class StartDebugging(Naming):
    """Run the program in the code editor's debugger."""

    configuration: str | None = None
    """A launch configuration's name."""


class StopDebugging(Action):
    """End the debug session."""


class ContinueDebugging(Action):
    """Let the paused debugger run to the next breakpoint."""


class Step(Action):
    """Take one step in the debugger."""

    direction: Literal["over", "into", "out"] = "over"


class SetBreakpoint(Action):
    """Set a breakpoint in the current file, at a line or at the cursor."""

    line: Line | None = None


class RemoveBreakpoint(Action):
    """Remove the breakpoint at a line or at the cursor, or all breakpoints."""

    line: Line | None = None
    all: bool = False


class ShowBreakpoints(Action):
    """List the debugger's breakpoints."""


class Launch(Reply, frozen=True):
    name: Outside
    index: int
    """Of its folder in the workspace."""


class Breakpoint(Place, frozen=True):
    id: str


# Final, since it runs the project's program, which may do anything.
@agent.outside(Effect.FINAL)
async def start(action: StartDebugging, ctx: Context) -> Plan:
    window, words = await Window.last_focused(), action.configuration
    if window.state.session and not words:
        raise Problem(f"VS Code is already debugging {show(window.state.session)}.")
    launches = await window.channel.ask(list[Launch], "launches")
    if not launches and not words:
        done = "Asked VS Code to debug this file. It may ask you which debugger to use."
        return window.command(
            f"Debug {show(window.file.path)}", done, "workbench.action.debug.start", wait=False
        )
    several = len({launch.index for launch in launches}) > 1

    def label(launch: Launch) -> str:
        return show(launch.name) + (f" (folder {launch.index + 1})" if several else "")

    found = matching(words, launches, lambda launch: [show(launch.name)]) if words else launches
    launch = one_of(found, label, action, "launch configuration", words or "")

    async def begin() -> str:
        if not await window.channel.ask(bool, "launch", index=launch.index, name=launch.name.reveal()):
            raise Problem(f"VS Code did not start {label(launch)}. Its window says why.")
        return f"Debugging {label(launch)}."

    return window.plan(f"Debug {label(launch)}", begin)


@agent.outside(Effect.FINAL)
async def stop(action: StopDebugging, ctx: Context) -> Plan:
    window = await Window.last_focused()
    return window.command(f"Stop debugging {_session(window)}", "Stopped.", "workbench.action.debug.stop")


@agent.outside(Effect.PASSING)
async def resume(action: ContinueDebugging, ctx: Context) -> Plan:
    return await _move("Continue debugging", "Continuing.", "continue")


@agent.outside(Effect.PASSING)
async def step(action: Step, ctx: Context) -> Plan:
    way = action.direction
    return await _move(f"Step {way}", f"Stepped {way}.", f"step{way.title()}")


async def _move(text: str, done: str, verb: str) -> Plan:
    window = await Window.last_focused()
    session = _session(window)
    if not window.state.paused:
        raise Problem(f"{session} is running, not paused. Set a breakpoint first.")
    return window.command(text, done, f"workbench.action.debug.{verb}")


def _session(window: Window) -> str:
    if window.state.session is None:
        raise Problem("VS Code is not debugging anything.")
    return show(window.state.session)


@agent.outside(Effect.PASSING)
async def set_breakpoint(action: SetBreakpoint, ctx: Context) -> Plan:
    window = await Window.last_focused()
    place = window.file.at(action.line)

    async def add() -> str:
        if await _breakpoints(window, place):
            return f"There is already a breakpoint at {place.label}."
        await window.tell("addBreakpoint", uri=place.uri.reveal(), line=place.line)
        return f"Set a breakpoint at {place.label}."

    return window.plan(f"Set a breakpoint at {place.label}", add)


@agent.outside(Effect.DELETES)
async def remove_breakpoint(action: RemoveBreakpoint, ctx: Context) -> Plan:
    window = await Window.last_focused()
    place = None if action.all and not action.line else window.file.at(action.line)
    if not (found := await _breakpoints(window, place)):
        raise Problem(f"There is no breakpoint at {place.label}." if place else "There are no breakpoints.")
    count = counted(len(found), "breakpoint")
    return window.plan(
        f"Remove {count}",
        lambda: window.tell("removeBreakpoints", ids=[point.id for point in found]),
        f"Removed {count}.",
        details=[point.label for point in found],
    )


@agent.outside(Effect.READS)
async def show_breakpoints(action: ShowBreakpoints, ctx: Context) -> Plan:
    window = await Window.last_focused()

    async def listing() -> Result:
        rows = [Row(title=point.label) for point in await _breakpoints(window)]
        text = f"VS Code has {counted(len(rows), 'breakpoint')}."
        return Result(text=text, rows=rows, brief=text)

    return window.plan("List the breakpoints", listing)


async def _breakpoints(window: Window, at: Place | None = None) -> list[Breakpoint]:
    points = await window.channel.ask(list[Breakpoint], "breakpoints")
    return [point for point in points if at is None or (point.uri, point.line) == (at.uri, at.line)]
