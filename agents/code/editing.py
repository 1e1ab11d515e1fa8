"""New files, snippets, and how the editor is laid out and coloured."""

from typing import Annotated, Literal

from agents.code.agent import agent
from agents.code.choosing import Naming, matching, one_of
from agents.code.window import Outside, Reply, State, Window, command, show
from dispatcher.sdk import Action, Ask, Context, Effect, Plan, Problem, fold

# What people call a language, where the editor's id is something else.
LANGUAGES = {
    "c++": "cpp",
    "c#": "csharp",
    "f#": "fsharp",
    "js": "javascript",
    "ts": "typescript",
    "golang": "go",
    "bash": "shellscript",
    "shell": "shellscript",
    "text": "plaintext",
}
LAYOUTS = {
    "single": "Single",
    "two columns": "TwoColumns",
    "three columns": "ThreeColumns",
    "two rows": "TwoRows",
    "three rows": "ThreeRows",
    "grid": "TwoByTwoGrid",
}
PLAIN_THEMES = {"dark": "Dark Modern", "light": "Light Modern"}


class NewFile(Naming):
    """Start a new, unsaved file in the code editor."""

    language: str = "text"
    """A programming language."""


class InsertSnippet(Action):
    """Insert one of the code editor's snippets at the cursor, or offer them all."""

    name: str | None = None


class NewSnippet(Action):
    """Write or change the user's own snippets in the code editor."""


class SplitEditor(Action):
    """Split the code editor's pane."""

    direction: Literal["right", "left", "up", "down"] = "right"


class SetLayout(Action):
    """Arrange the code editor's panes."""

    layout: Annotated[
        Literal["single", "two columns", "three columns", "two rows", "three rows", "grid"],
        Ask("Which layout?"),
    ]


class SetTheme(Naming):
    """Change the code editor's colour theme."""

    theme: str | None = None


class Theme(Reply, frozen=True):
    id: Outside
    name: Outside


@agent.outside(Effect.PASSING)
async def new_file(action: NewFile, ctx: Context) -> Plan:
    window = await Window.last_focused()
    wanted = LANGUAGES.get(action.language.lower(), action.language)
    found = matching(wanted, await window.channel.ask(list[str], "languages"), lambda name: [name])
    language = one_of(found, str, action, "language", action.language)
    return window.plan(
        f"Start a new {language} file",
        lambda: window.tell("create", language=language),
        f"Started a new {language} file.",
    )


@agent.outside(Effect.UNDOABLE)
async def insert_snippet(action: InsertSnippet, ctx: Context) -> Plan:
    window = await Window.last_focused()
    file, name = window.file, action.name
    if name is None:
        return window.plan(
            "Offer the snippets",
            lambda: window.run("editor.action.insertSnippet", wait=False),
            "Choose a snippet in VS Code.",
            effect=Effect.PASSING,
        )

    async def insert() -> str:
        # The editor lists no snippets, wants the exact name, and says nothing when it has none.
        for spelling in dict.fromkeys([name, name.title(), name.capitalize(), name.lower()]):
            await window.run("editor.action.insertSnippet", {"name": spelling})
            if (await window.channel.ask(State, "state")).file != file:
                return f"Inserted {spelling}. The editor's own Undo takes it back."
        raise Problem(f"This file's language has no snippet called “{name}”.")

    return window.plan(f"Insert the snippet “{name}” at {file.label}", insert)


@agent.outside(Effect.PASSING)
async def new_snippet(action: NewSnippet, ctx: Context) -> Plan:
    done = "Choose a snippets file in VS Code."
    return await command("Open your snippets", done, "workbench.action.openSnippets", wait=False)


@agent.outside(Effect.PASSING)
async def split_editor(action: SplitEditor, ctx: Context) -> Plan:
    text = f"Split the editor {action.direction}"
    return await command(text, f"{text}.", f"workbench.action.splitEditor{action.direction.title()}")


@agent.outside(Effect.PASSING)
async def set_layout(action: SetLayout, ctx: Context) -> Plan:
    name = f"workbench.action.editorLayout{LAYOUTS[action.layout]}"
    return await command(f"Set the layout to {action.layout}", f"The layout is {action.layout}.", name)


@agent.outside(Effect.PASSING)
async def set_theme(action: SetTheme, ctx: Context) -> Plan:
    window = await Window.last_focused()
    if action.theme is None:
        done = "Choose a theme in VS Code."
        return window.command("Offer the themes", done, "workbench.action.selectTheme", wait=False)
    wanted = PLAIN_THEMES.get(fold(action.theme), action.theme)
    themes = await window.channel.ask(list[Theme], "themes")
    found = matching(wanted, themes, lambda theme: [show(theme.name), show(theme.id)])
    theme = one_of(found, lambda theme: show(theme.name), action, "theme", action.theme)

    async def change() -> str:
        value = theme.id.reveal()
        if await window.channel.ask(str, "configure", key="workbench.colorTheme", value=value) != value:
            return f"Your theme is {show(theme.name)}, but this workspace sets its own."
        return f"The theme is {show(theme.name)}."

    return window.plan(f"Change the theme to {show(theme.name)}", change)
