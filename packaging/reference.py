"""Rewrites the table in docs/commands.md from the registry."""

import asyncio
import tempfile
from pathlib import Path

from app.terminal.host import TerminalHost
from dispatcher.commands.help import reference
from dispatcher.core import Dispatcher
from dispatcher.profile import Profile


async def table(profile: Profile) -> str:
    dispatcher = await Dispatcher.open(profile, TerminalHost(profile))
    await dispatcher.close()
    return reference(dispatcher.commands)


if __name__ == "__main__":
    page = Path(__file__).parents[1] / "docs" / "commands.md"
    with tempfile.TemporaryDirectory() as folder:
        rows = asyncio.run(table(Profile("reference", Path(folder))))
    page.write_text(page.read_text("utf-8").partition("| command | does |")[0] + rows, "utf-8")
