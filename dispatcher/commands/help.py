"""`@help`, and the reference page, both made from the registry."""

from collections.abc import Iterable

from dispatcher.core import Dispatcher
from dispatcher.sdk import Answer, Rest, Result, Row
from dispatcher.sdk.commands import Command, Commands

commands = Commands()


@commands.add("help")
async def show_help(dispatcher: Dispatcher, topic: Rest | None = None) -> Answer:
    """List the commands, or explain one command or family."""
    found = dispatcher.commands.family(topic or "")
    if not found:
        raise dispatcher.commands.unknown((topic or "").removeprefix("@"))
    rows = [
        Row(
            title=command.usage,
            detail=" ".join((command.help if topic else command.help.split("\n\n")[0]).split()),
        )
        for command in found
    ]
    return Result(text="" if topic else "Ask in plain words, or use a command:", rows=rows)


def reference(all_commands: Iterable[Command]) -> str:
    """The table in docs/commands.md."""
    cells = ((f"`{command.usage}`", " ".join(command.help.split())) for command in all_commands)
    rows = ("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n" for row in cells)
    return "| command | does |\n|---|---|\n" + "".join(rows)
