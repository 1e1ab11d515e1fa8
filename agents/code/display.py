"""What VS Code shows."""

from typing import Annotated, Literal

from agents.code.agent import EXAMPLES
from agents.code.window import Window, command, show
from dispatcher.sdk import Action, Agent, Ask, Context, Effect, Plan, Problem

agent = Agent("code.code-display", "🖥️", "What VS Code shows", examples=EXAMPLES / "display.txt")

Panel = Literal[
    "sidebar",
    "explorer",
    "search",
    "source control",
    "extensions",
    "outline",
    "panel",
    "terminal",
    "problems",
    "output",
    "debug console",
]
# None of these toggles, so asking twice does no harm.
IN_SIDEBAR = {
    "sidebar": "workbench.action.focusSideBar",
    "explorer": "workbench.view.explorer",
    "search": "workbench.view.search.focus",
    "source control": "workbench.view.scm",
    "extensions": "workbench.view.extensions",
    "outline": "outline.focus",
}
BELOW = {
    "panel": "workbench.action.focusPanel",
    "terminal": "workbench.action.terminal.focus",
    "problems": "workbench.action.problems.focus",
    "output": "workbench.panel.output.focus",
    "debug console": "workbench.panel.repl.view.focus",
}


class Zoom(Action):
    """Make the code editor's text larger, smaller or its usual size."""

    direction: Annotated[Literal["in", "out", "reset"], Ask("In, out or reset?")]


class ShowPanel(Action):
    """Show one of the code editor's panels."""

    panel: Annotated[Panel, Ask("Which panel?")]


class HidePanel(Action):
    """Hide one of the code editor's panels."""

    panel: Annotated[Panel, Ask("Which panel?")]


class PreviewMarkdown(Action):
    """Preview the Markdown file that is open in the code editor."""

    beside: bool = False


class ZenMode(Action):
    """Turn the code editor's zen mode on or off."""

    on: bool = True


class CloseEditor(Action):
    """Close the current file in the code editor."""


@agent.outside(Effect.PASSING)
async def zoom(action: Zoom, ctx: Context) -> Plan:
    way = action.direction
    text, done = (
        ("Reset the zoom", "Reset the zoom.") if way == "reset" else (f"Zoom {way}", f"Zoomed {way}.")
    )
    return await command(text, done, f"editor.action.fontZoom{way.title()}")


@agent.outside(Effect.PASSING)
async def show_panel(action: ShowPanel, ctx: Context) -> Plan:
    panel = action.panel
    return await command(f"Show the {panel}", f"Showing the {panel}.", (IN_SIDEBAR | BELOW)[panel])


@agent.outside(Effect.PASSING)
async def hide_panel(action: HidePanel, ctx: Context) -> Plan:
    part = "sidebar" if action.panel in IN_SIDEBAR else "panel"
    return await command(f"Hide the {part}", f"Hid the {part}.", f"workbench.action.close{part.title()}")


@agent.outside(Effect.PASSING)
async def preview_markdown(action: PreviewMarkdown, ctx: Context) -> Plan:
    window = await Window.last_focused()
    path = show(window.file.path)
    if window.file.language != "markdown":
        raise Problem(f"{path} is not a Markdown file.")
    name = "markdown.showPreviewToSide" if action.beside else "markdown.showPreview"
    return window.command(f"Preview {path}", f"Previewing {path}.", name)


@agent.outside(Effect.PASSING)
async def zen_mode(action: ZenMode, ctx: Context) -> Plan:
    window, state = await Window.last_focused(), "on" if action.on else "off"

    async def switch() -> None:
        # The editor can toggle it and leave it, but does not say whether it is on.
        await window.run("workbench.action.exitZenMode")
        if action.on:
            await window.run("workbench.action.toggleZenMode")

    return window.plan(f"Turn zen mode {state}", switch, f"Zen mode is {state}.")


@agent.outside(Effect.FINAL)
async def close_editor(action: CloseEditor, ctx: Context) -> Plan:
    window = await Window.last_focused()
    if (tab := window.state.tab) is None:
        raise Problem("Nothing is open in VS Code.")
    name = show(tab.name)
    return window.plan(
        f"Close {name}",
        lambda: window.run("workbench.action.closeActiveEditor", wait=tab.saved),
        f"Closed {name}." if tab.saved else f"Closing {name}. VS Code asks about any unsaved changes.",
        effect=Effect.PASSING if tab.saved else None,
    )
