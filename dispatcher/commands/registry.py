"""Finds every command, and gives them parsing, completion and errors."""

import pkgutil
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from importlib import import_module
from typing import TYPE_CHECKING

from dispatcher import commands as families
from dispatcher.sdk import Problem
from dispatcher.sdk.commands import Command, Reply
from dispatcher.turns import Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


class Registry:
    def __init__(self, dispatcher: "Dispatcher") -> None:
        self._dispatcher = dispatcher
        self._commands: dict[str, Command] = {}
        self._owners: dict[str, str] = {}

    def load(self) -> None:
        for name, agent in self._dispatcher.agents.loaded.items():
            for command in agent.commands:
                full_name = f"{name} {command.name}".strip().lower()
                self._commands[full_name], self._owners[full_name] = replace(command, name=full_name), name
        for module in pkgutil.iter_modules(families.__path__):
            for command in getattr(import_module(f"{families.__name__}.{module.name}"), "commands", ()):
                self._commands[command.name] = command
                self._owners.pop(command.name, None)

    def __iter__(self) -> Iterator[Command]:
        return (self._commands[name] for name in sorted(self._commands))

    @property
    def set_ups(self) -> list[str]:
        """The names of the commands that ask for what they need, and so take no address."""
        return [name for name, command in self._commands.items() if command.setup and name in self._owners]

    def family(self, words: str) -> list[Command]:
        prefix = words.removeprefix("@").lower().split()
        return [command for command in self if command.name.split()[: len(prefix)] == prefix]

    def find(self, line: str) -> tuple[Command, str]:
        """The command with the longest name that starts the line, and the rest of the line."""
        line = line.removeprefix("@")
        for size in (3, 2, 1):
            parts = line.split(None, size)
            if command := self._commands.get(" ".join(parts[:size]).lower()):
                return command, "".join(parts[size:])
        raise self.unknown(line)

    def unknown(self, line: str) -> Problem:
        words = line.lower().split()[:2]
        if words and (family := self.family(" ".join(words))):
            return Problem("\n".join(["Usage:", *(f"  {command.usage}" for command in family)]))
        for size in range(len(words), 0, -1):
            names = {" ".join(name.split()[:size]) for name in self._commands}
            for near in get_close_matches(" ".join(words[:size])[:60], names, 1, 0.7):
                usages = "\n".join(f"  {command.usage}" for command in self.family(near))
                return Problem(f"There is no @{' '.join(words)}. The nearest is @{near}:\n{usages}")
        return Problem(f"There is no @{' '.join(words)}. @help lists the commands.")

    async def execute(self, line: str, turn: Turn) -> Reply:
        command, rest = self.find(line)
        arguments, flags = command.parse(rest)
        return await command.run(await self._subject(command, turn), *arguments, **flags)

    async def complete(self, text: str) -> list[str]:
        lines = [f"@{command.name}" for command in self]
        try:
            command, _ = self.find(text)
        except Problem:
            pass
        else:
            values = [
                *command.choices,
                *(await command.complete(await self._subject(command)) if command.complete else ()),
            ]
            typed = text.rpartition(" ")[0]
            lines += [
                f'{typed} "{value}"' if " " in value else f"{typed} {value}"
                for value in values
                if typed.lower().startswith(f"@{command.name}")
            ]
        return [
            line
            for line in lines
            if line != text and line.replace('"', "").lower().startswith(text.replace('"', "").lower())
        ]

    async def _subject(self, command: Command, turn: Turn | None = None) -> object:
        """An agent's command is given its context, and a built-in one the dispatcher."""
        contexts = self._dispatcher.contexts
        if (owner := self._owners.get(command.name)) is None:
            return self._dispatcher
        return await contexts.for_turn(owner, turn) if turn else contexts.for_service(owner)
