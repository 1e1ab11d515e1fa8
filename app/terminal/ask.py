"""`rote ask` and `rote translate`."""

import asyncio
import signal
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from time import perf_counter

from tzlocal import get_localzone

from app.terminal.host import TerminalHost
from app.terminal.output import Screen, as_json, as_text
from dispatcher.core import Dispatcher
from dispatcher.events import Event, TurnChanged
from dispatcher.sdk import Effect
from dispatcher.turns import Status, Turn

_MOST_ACCEPTS = 5


async def ask(arguments: Namespace) -> int:
    host = TerminalHost(arguments.profile)
    dispatcher = await Dispatcher.open(arguments.profile, host, _clock(arguments.now))
    try:
        return await _Conversation(dispatcher, host, arguments).run()
    finally:
        await dispatcher.close()


def _clock(now: datetime | None) -> Callable[[], datetime] | None:
    if now is None:
        return None
    fixed = now.astimezone(get_localzone()) if now.tzinfo else now.replace(tzinfo=get_localzone())
    return lambda: fixed


class _Conversation:
    def __init__(self, dispatcher: Dispatcher, host: TerminalHost, arguments: Namespace) -> None:
        self._dispatcher, self._host, self._arguments = dispatcher, host, arguments
        self._interactive = sys.stdin.isatty()
        self._screen = Screen(streams=sys.stdout.isatty() and not arguments.json)
        self._last: Turn | None = None
        self._waited = 0.0
        dispatcher.events.subscribe(self._screen.on_event)

    async def run(self) -> int:
        for error in self._dispatcher.agents.errors.values():
            print(error, file=sys.stderr)
        failed = False
        async for text in self._inputs():
            started, self._waited = perf_counter(), 0.0
            if self._arguments.command == "translate":
                turn = await self._dispatcher.translate(text, use_model=not self._arguments.no_model)
            else:
                turn = await self._handle(text)
            if self._arguments.json:
                print(as_json(text, turn, (perf_counter() - started - self._waited) * 1000), flush=True)
            else:
                self._screen.show(turn)
                if turn.status is Status.PROPOSED and self._arguments.command == "ask":
                    print("Not run. Pass --yes to accept it.", file=sys.stderr)
            failed |= turn.status is Status.FAILED
            self._last = turn
        return int(failed)

    async def _handle(self, text: str) -> Turn:
        dispatcher = self._dispatcher
        turn = await self._stoppable(dispatcher.submit(text, "terminal"))
        accepted = Counter[int]()
        # A skill proposes its changes one after another. The same ones again have gone stale, as when another
        # process has just made the list, and --yes covers that only if they can be undone.
        while turn.status is Status.PROPOSED and self._arguments.yes:
            accepted[len(turn.steps)] += 1
            if accepted[len(turn.steps)] > (_MOST_ACCEPTS if turn.effect is Effect.UNDOABLE else 1):
                break
            turn = await self._stoppable(dispatcher.accept(turn.id))
        while turn.status is Status.PROPOSED and self._interactive:
            from app.terminal.prompt import verdict

            print(as_text(turn), file=sys.stderr if self._arguments.json else sys.stdout, flush=True)
            asked = perf_counter()
            answer = await verdict(turn)
            self._waited += perf_counter() - asked
            decide = {"yes": dispatcher.accept, "no": dispatcher.reject, "wrong": dispatcher.disown}[answer]
            turn = await self._stoppable(decide(turn.id))
        await self._host.tell_window()
        return turn

    async def _stoppable(self, work: Awaitable[Turn]) -> Turn:
        """At the prompt, Ctrl+C stops the request and not the program."""
        if not self._interactive:
            return await work
        running: set[int] = set()

        def note(event: Event) -> None:
            if isinstance(event, TurnChanged) and event.turn.status is Status.WORKING:
                running.add(event.turn.id)

        unsubscribe = self._dispatcher.events.subscribe(note)
        try:
            with _on_interrupt(lambda: asyncio.gather(*map(self._dispatcher.cancel, running))):
                return await work
        finally:
            unsubscribe()

    async def _inputs(self) -> AsyncIterator[str]:
        given = " ".join(self._arguments.text)
        if self._arguments.text:
            yield given
        elif not self._interactive:
            while line := await asyncio.to_thread(sys.stdin.readline):
                if line.strip() or self._arguments.json:
                    yield line.rstrip("\r\n")
        if self._interactive and (not given or self._is_asking()):
            from app.terminal.prompt import Prompt

            prompt = Prompt(self._dispatcher, await self._dispatcher.transcript.inputs())
            while (not given or self._is_asking()) and (text := await prompt.read()) is not None:
                if text.strip():
                    yield text

    def _is_asking(self) -> bool:
        return (
            self._arguments.command == "ask"
            and self._last is not None
            and self._last.status is Status.QUESTION
        )


@contextmanager
def _on_interrupt(act: Callable[[], object]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    before = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(act))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
