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

from app.terminal.output import draw_progress, printable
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
    from dispatcher.models.service import Models
    from dispatcher.secrets import Keyring
    from dispatcher.storage.database import Database

    database = await Database.open(arguments.profile.database)
    models = Models(database, Keyring(arguments.profile), draw_progress)
    try:
        await models.start()
        await models.install(arguments.name)
        print(f"Installed. The profile uses {models.label}.")
    finally:
        await models.close()
        await database.close()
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
