"""The interactive prompt: the emoji bar, history, completion and confirmation."""

import sys
from collections.abc import AsyncGenerator, Iterable

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter, WordCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.output import create_output

from app.terminal.output import printable
from dispatcher.core import Dispatcher
from dispatcher.sdk import Effect, Form
from dispatcher.turns import Turn


class _Lines(Completer):
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        return ()

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        notes = {f"@{command.name}": command.help for command in self._dispatcher.commands}
        for line in await self._dispatcher.complete(document.text_before_cursor):
            yield Completion(
                printable(line),
                -len(document.text_before_cursor),
                display_meta=printable(notes.get(line, "")),
            )


def _session(history: Iterable[str] = ()) -> PromptSession[str]:
    # Prompts go to standard error, which leaves standard output to --json.
    return PromptSession(history=InMemoryHistory(list(history)), output=create_output(sys.stderr))


class Prompt:
    def __init__(self, dispatcher: Dispatcher, history: Iterable[str]) -> None:
        self._dispatcher, self._session = dispatcher, _session(history)

    async def read(self) -> str | None:
        """The next input; None when the user leaves."""
        states = self._dispatcher.agents.states()
        emojis = "".join(state.emoji for state in states if state.translates and "." not in state.name)
        try:
            text = await self._session.prompt_async(f"[{emojis}]> ", completer=_Lines(self._dispatcher))
        except KeyboardInterrupt:
            return ""
        except EOFError:
            return None
        return None if text.strip().lower() in ("exit", "quit") else text


async def _ask(
    question: str, *, secret: bool = False, default: str = "", completer: Completer | None = None
) -> str | None:
    try:
        return await _session().prompt_async(
            question, is_password=secret, default=default, completer=completer
        )
    except (KeyboardInterrupt, EOFError):
        return None


async def verdict(turn: Turn) -> str:
    """One of "yes", "no" and "wrong". Enter alone decides nothing, and what is final takes the whole word."""
    final = turn.effect is Effect.FINAL
    answers = {"yes": "yes", "n": "no", "no": "no", "w": "wrong", "wrong": "wrong"} | (
        {} if final else {"y": "yes"}
    )
    # Keys pressed before the card appeared were not meant for it.
    keys = create_input()
    with keys.raw_mode():
        keys.read_keys()
    clear_typeahead(keys)
    while (
        typed := await _ask("This can't be undone. Accept? (yes/n) " if final else "Accept? (y/n) ")
    ) is not None:
        if answer := answers.get(typed.strip().lower()):
            return answer
        print(
            f"Type {'yes' if final else 'y'} to accept, n to reject, or w if that's wrong.", file=sys.stderr
        )
    return "no"


async def fill(form: Form) -> dict[str, str] | None:
    print(printable(f"{form.title}\n{form.note}".strip()), file=sys.stderr)
    values: dict[str, str] = {}
    for field in form.fields:
        options = f" ({', '.join(field.choices)})" if field.choices else ""
        completer = (
            WordCompleter(list(field.choices), sentence=True)
            if field.choices
            else PathCompleter(only_directories=True, expanduser=True)
            if field.kind == "folder"
            else None
        )
        while field.name not in values:
            typed = await _ask(
                printable(f"{field.label}{options}: "),
                secret=field.kind == "secret",
                default=field.default,
                completer=completer,
            )
            if typed is None:
                return None
            if typed in field.choices if field.choices else typed or field.optional:
                values[field.name] = typed
    return values
