"""Getting around VS Code."""

import re
from pathlib import PurePosixPath
from typing import Annotated

from agents.code.agent import EXAMPLES
from agents.code.choosing import Naming, matching, one_of
from agents.code.window import Line, Outside, Place, Window, command, show
from dispatcher.sdk import Action, Agent, Ask, Context, Effect, Plan, Problem, fold

agent = Agent("code.code-general", "🧭", "Getting around VS Code", examples=EXAMPLES / "general.txt")

MOST_FILES = 5000
SKIPPED = "**/{.git,.venv,node_modules,__pycache__}/**"


class ShowCommandPalette(Action):
    """Open the code editor's command palette."""


class GoToFile(Naming):
    """Open a file of the project in the code editor."""

    name: Annotated[str, Ask("Which file?")]


class GoToLine(Action):
    """Move the code editor's cursor to a line."""

    line: Annotated[Line, Ask("Which line?")]


class GoToSymbol(Naming):
    """Go to a function, class or variable in the code editor."""

    name: Annotated[str, Ask("Which symbol?")]


class ShowSettings(Action):
    """Open the code editor's settings."""

    about: str | None = None


class ShowShortcuts(Action):
    """Show the code editor's keyboard shortcuts."""

    about: str | None = None


class NewWindow(Action):
    """Open another window of the code editor."""


class Symbol(Place, frozen=True):
    name: Outside


@agent.outside(Effect.PASSING)
async def show_palette(action: ShowCommandPalette, ctx: Context) -> Plan:
    return await command("Open the command palette", "Opened the palette.", "workbench.action.showCommands")


@agent.outside(Effect.PASSING)
async def go_to_file(action: GoToFile, ctx: Context) -> Plan:
    window = await Window.last_focused()
    if window.state.workspace is None:
        raise Problem("That VS Code window has no folder open to look in.")
    name = action.name.replace("\\", "/")
    files = await window.channel.ask(
        list[Place], "files", include=_glob(name), exclude=SKIPPED, most=MOST_FILES
    )
    if len(files) >= MOST_FILES and name not in (show(file.path) for file in files):
        raise Problem(f"At least {MOST_FILES:,} files have a name like that. Use VS Code's own Go to File.")
    found = matching(name, files, _file_names)
    return window.go_to(one_of(found, lambda file: file.label, action, "file", action.name))


def _glob(name: str) -> str:
    """Narrows the editor's search to names with the longest run of plain letters and digits, in any case."""
    word = max(re.findall("[a-z0-9]+", PurePosixPath(name).stem.lower()), key=len, default="")
    return "**/*" + "".join(f"[{c}{c.upper()}]" for c in word) + "*" * bool(word)


def _file_names(file: Place) -> list[str]:
    path = PurePosixPath(show(file.path))
    return [str(path), path.name, path.stem]


@agent.outside(Effect.PASSING)
async def go_to_line(action: GoToLine, ctx: Context) -> Plan:
    window = await Window.last_focused()
    return window.go_to(window.file.at(action.line))


@agent.outside(Effect.PASSING)
async def go_to_symbol(action: GoToSymbol, ctx: Context) -> Plan:
    window = await Window.last_focused()
    file, ask = window.state.file, window.channel.ask
    near = await ask(list[Symbol], "fileSymbols", uri=file.uri.reveal()) if file else []
    if not (found := [symbol for symbol in near if fold(show(symbol.name)) == fold(action.name)]):
        far = await ask(list[Symbol], "workspaceSymbols", query=action.name.replace(" ", ""))
        # Some languages name a function "total()" here, and "total" above.
        places = {symbol.label: symbol for symbol in far + near}
        found = matching(action.name, [*places.values()], lambda one: [show(one.name).removesuffix("()")])
    return window.go_to(
        one_of(found, lambda one: f"{show(one.name)}: {one.label}", action, "symbol", action.name)
    )


@agent.outside(Effect.PASSING)
async def show_settings(action: ShowSettings, ctx: Context) -> Plan:
    return await _page("settings", "workbench.action.openSettings", action.about)


@agent.outside(Effect.PASSING)
async def show_shortcuts(action: ShowShortcuts, ctx: Context) -> Plan:
    return await _page("keyboard shortcuts", "workbench.action.openGlobalKeybindings", action.about)


async def _page(page: str, name: str, about: str | None) -> Plan:
    what = f"the {page}" + (f" for “{about}”" if about else "")
    return await command(f"Open {what}", f"Opened {what}.", name, about or "")


@agent.outside(Effect.PASSING)
async def new_window(action: NewWindow, ctx: Context) -> Plan:
    return await command("Open a new window", "Opened a new window.", "workbench.action.newWindow")
