"""Runs a script in Monty, from its start, up to the first call whose result is not yet known.

No interpreter is kept while the user decides, so a script survives a restart, and no action runs twice.
Everything here blocks.
"""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dispatcher.conversation.skills.stubs import IMPORTS, TIME_IMPORTS
from dispatcher.sdk import Problem
from dispatcher.turns import Script

if TYPE_CHECKING:
    from pydantic_monty import MontySession

MAX_CHARACTERS = 6_000
MAX_SECONDS = 2.0
MAX_MEGABYTES = 32
MAX_OUTPUT_BYTES = 20_000
_FORBIDDEN = ("open", "eval", "exec", "compile", "input", "__import__")


@dataclass(frozen=True)
class Wanted:
    function: str
    args: Sequence[Any]
    kwargs: dict[str, Any]


@contextmanager
def _session(script: Script, seconds: float, stubs: str | None = None) -> Iterator["MontySession"]:
    from pydantic_monty import Monty

    with (
        Monty(max_processes=1) as pool,
        pool.checkout(
            script_name="script",
            limits={"max_feed_duration_secs": seconds, "max_memory": MAX_MEGABYTES << 20},
            type_check=stubs is not None,
            type_check_stubs=stubs and IMPORTS + stubs,
            type_check_format="concise",
            # Each replay must take the same path.
            os_policy={"datetime": script.started, "sleep": "zero", "random_start": {"seed": 0}},
        ) as session,
    ):
        session.feed_run(TIME_IMPORTS)
        yield session


def fault(script: Script, stubs: str) -> str:
    """What is wrong with the script, or nothing. No result has reached it, so a planner may read this."""
    from pydantic_monty import CollectString, MontyError, MontyRuntimeError

    if len(script.code) > MAX_CHARACTERS:
        return f"The script is over the limit of {MAX_CHARACTERS:,} characters."
    # Control and direction characters could make the card read differently from what runs.
    if not script.code.replace("\n", "").isprintable():
        return "The script must hold only printable characters, and be indented with spaces."
    try:
        nodes = list(ast.walk(ast.parse(script.code, "script")))
    except (SyntaxError, RecursionError, MemoryError) as error:
        return f"{type(error).__name__}: {error}"
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            return f"Line {node.lineno}: import nothing. date, datetime and timedelta are already there."
        if isinstance(node, ast.Name) and node.id in _FORBIDDEN:
            return f"Line {node.lineno}: there is no {node.id}."
    try:
        with _session(script, 0.1, stubs) as session, suppress(MontyRuntimeError):
            session.feed_start(script.code, inputs=script.inputs, print_callback=CollectString())
    except MontyError as error:
        return str(error).strip()[:1500]
    return ""


def replay(script: Script, results: Sequence[Any]) -> Wanted | str:
    """The next call, or if the script has ended, all that it printed."""
    from pydantic_monty import CollectString, FunctionSnapshot, MontyComplete, MontyError

    printed, known = CollectString(MAX_OUTPUT_BYTES), list(results)
    try:
        with _session(script, MAX_SECONDS) as session:
            state = session.feed_start(script.code, inputs=script.inputs, print_callback=printed)
            while not isinstance(state, MontyComplete):
                if not isinstance(state, FunctionSnapshot) or state.is_os_function:
                    raise Problem("I stopped the script: it may only call actions, each by its own name.")
                if not known:
                    return Wanted(state.function_name, state.args, state.kwargs)
                state = state.resume({"return_value": known.pop(0)})
    except MontyError as error:
        causes: dict[type[BaseException], str] = {
            TimeoutError: f"it computed for over {MAX_SECONDS:g} seconds",
            MemoryError: f"it used over {MAX_MEGABYTES} MB, or printed over {MAX_OUTPUT_BYTES:,} bytes",
        }
        cause = causes.get(type(error.exception()), str(error)[:300])
        raise Problem(f"I stopped the script: {cause}.") from None
    return printed.output
