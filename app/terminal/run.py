"""Runs the commands that need no display, and turns their errors into messages."""

import asyncio
import io
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from app.terminal.output import Screen, printable
from dispatcher.sdk import Problem, read_text


def run(arguments: Namespace) -> int:
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        if arguments.command == "replay":
            return _replay(arguments)
        if arguments.command == "model":
            return asyncio.run(_install(arguments))
        if arguments.command == "menu":
            return _add_to_menu()
        if arguments.command in ("doctor", "backup", "restore"):
            from app.terminal import upkeep

            job = {"doctor": upkeep.doctor, "backup": upkeep.back_up, "restore": upkeep.restore}
            return asyncio.run(job[arguments.command](arguments))
        from app.terminal.ask import ask

        return asyncio.run(ask(arguments))
    except Problem as problem:
        print(printable(problem.text), file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 1


async def _install(arguments: Namespace) -> int:
    from app.terminal.host import TerminalHost
    from dispatcher.core import Dispatcher

    dispatcher = await Dispatcher.open(arguments.profile, TerminalHost(arguments.profile))
    dispatcher.events.subscribe(Screen(streams=False).on_event)
    try:
        await dispatcher.models.install(arguments.name)
        await dispatcher.learner.refresh()
        await dispatcher.learner.prepare()
        print(f"Installed. The profile uses {dispatcher.models.label}.")
    finally:
        await dispatcher.close()
    return 0


def _add_to_menu() -> int:
    from app.desktop.launcher import install_menu_entry

    try:
        print(f"Rote is in the menu: {install_menu_entry()}")
    except OSError as error:
        raise Problem(f"I can't write {error.filename}: {error.strerror}.") from error
    return 0


def _replay(arguments: Namespace) -> int:
    from dispatcher.cache.replay import replay

    for prediction in replay(list(_rows(arguments.file))):
        action, parameters = prediction["action"], json.dumps(prediction["parameters"], ensure_ascii=False)
        print(
            json.dumps(prediction)
            if arguments.json
            else printable(f"{action}({parameters})" if action else "-")
        )
    return 0


def _rows(file: Path) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(read_text(file).split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise Problem(f"{file.name}, line {number}: this is not JSON ({error}).") from None
        match row:
            case {"request": str(), "action": str() | None} if isinstance(row.get("parameters") or {}, dict):
                yield row | {"parameters": row.get("parameters") or {}}
            case _:
                raise Problem(f'{file.name}, line {number}: expected {{"request", "action", "parameters"}}.')
