"""Kills real `rote ask` processes at seeded random moments, and checks the profile after each.

python -m tests.durability.kills [KILLS] [SEED]
"""

import json
import os
import random
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from app.main import main
from dispatcher.cache import judging
from dispatcher.cache.store_file import read_store
from dispatcher.profile import Profile
from tests.support import ledger
from tests.support.desktop import wait
from tests.support.model_server import LoopbackServer

IMPORTED = 1_000
KINDS = ("act", "pay", "learn", "import")
MOMENTS = ("create", "migrate", *KINDS, "start")
PROFILE_LASTS = 21
"""So many kills fall on one profile. The first is while its database is being made."""


class Bank(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.paid = Counter()

    def handle(self, exchange):
        self.paid[exchange.path[1:]] += 1
        time.sleep(0.01)
        exchange.send_json({})


class Rote:
    """`rote ask --yes`, forked with its imports done: they take most of its life, and write nothing."""

    def __init__(self, profile, inputs, version):
        (its_input, self._input), (output, its_output), (errors, its_errors) = os.pipe(), os.pipe(), os.pipe()
        self._pid = os.fork()
        if not self._pid:
            try:
                for number, pipe in enumerate((its_input, its_output, its_errors)):
                    os.dup2(pipe, number)
                sys.stdin, sys.stdout = os.fdopen(0), os.fdopen(1, "w")
                os.close(self._input)
                os.environ["LEDGER_VERSION"] = str(version)
                del sys.modules[ledger.__name__]
                main(["ask", "--yes", "--json", "--profile", profile.name])
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
        for pipe in (its_input, its_output, its_errors):
            os.close(pipe)
        os.write(self._input, "".join(f"{text}\n" for text in inputs).encode())
        self.stdout, self.stderr = os.fdopen(output), os.fdopen(errors)

    def end(self, kill):
        """Returns the replies that were not yet read."""
        if kill:
            os.kill(self._pid, signal.SIGKILL)
        os.close(self._input)
        _, status = os.waitpid(self._pid, 0)
        with self.stdout, self.stderr:
            assert (errors := self.stderr.read().replace("migrating\n", "")) == "", errors
            assert os.WIFSIGNALED(status) == kill
            return [json.loads(line) for line in self.stdout if line.endswith("\n")]


class KillRun:
    def __init__(self, folder, bank, seed):
        self._folder, self._bank, self._random = folder, bank, random.Random(seed)
        self.found = Counter()
        """Where the kills fell, and what they left."""
        self._serial = 0

    def run(self, kills):
        for number in range(kills):
            if number % PROFILE_LASTS == 0:
                self._profile, self._sent, self._done, self._version = (
                    Profile.named(f"p{number}"),
                    {},
                    set(),
                    0,
                )
                self._kill("create")
                self._ask("@const auto on")
            else:
                self._kill(MOMENTS[1:][(number % PROFILE_LASTS - 1) % (len(MOMENTS) - 1)])
                self._check()
            if number == kills - 1 or (number + 1) % PROFILE_LASTS == 0:
                self._check_recovery()

    def _ask(self, text):
        [reply] = Rote(self._profile, [text], self._version).end(kill=False)
        assert reply["status"] == "done", reply

    def _input(self, kind):
        self._serial += 1
        word = f"w{self._serial}x"
        self._sent[word] = kind
        if kind == "import":
            (file := self._folder / f"{word}.txt").write_text("".join(f"n{n}\n" for n in range(IMPORTED)))
            return word, f"@list import {file}"
        lesson = json.dumps({"list": "grocery", "items": [word]})
        return word, {
            "act": f"book invoice {word}",
            "pay": f"pay invoice {word}",
            "learn": f"@explain stash {word} among my grocery things => list.addItems({lesson})",
        }[kind]

    def _kill(self, moment):
        self._version += moment == "migrate"
        kinds = self._random.sample(KINDS, len(KINDS))
        kinds.sort(key=lambda kind: kind == moment)
        inputs = [self._input(kind) for kind in [*kinds, moment if moment in KINDS else "act", "pay"]]
        rote = Rote(self._profile, [text for _, text in inputs], self._version)
        try:
            replies = self._wait_for(moment, rote)
        finally:
            unread = rote.end(kill=True)
        replies += unread
        assert all(reply["status"] == "done" for reply in replies), replies
        self._done |= {word for word, _ in inputs[: len(replies)]}
        self.found[f"killed at: {moment}"] += 1
        self.found["inputs acknowledged"] += len(replies)

    def _wait_for(self, moment, rote):
        """Sleep until somewhere within this kind of work. Returns the replies that were read meanwhile."""
        replies, seconds = [], 0.5
        if moment == "create":
            wait(self._profile.database.exists)
            seconds = 0.2
        elif moment == "migrate":
            assert rote.stderr.readline() == "migrating\n"
            seconds = 0.1
        elif moment in KINDS:  # It is done twice running, and the first tells how long the second takes.
            replies = [json.loads(rote.stdout.readline()) for _ in KINDS]
            seconds = replies[-1]["ms"] / 1000
        time.sleep(self._random.uniform(0, seconds))
        return replies

    def _rows(self, query):
        with closing(sqlite3.connect(f"{self._profile.database.as_uri()}?mode=ro", uri=True)) as db:
            return db.execute(query).fetchall()

    def _check(self):
        """Reads only, so that the next `rote` meets the log as the kill left it."""
        assert self._rows("PRAGMA integrity_check") == [("ok",)]
        assert self._rows("PRAGMA foreign_key_check") == []
        lists = "list_lists LEFT JOIN list_items ON list_id = list_lists.id"
        sizes = dict(self._rows(f"SELECT name, count(text) FROM {lists} GROUP BY name"))
        items = Counter(text for (text,) in self._rows("SELECT invoice FROM ledger_entries"))
        lessons = [request for (request,) in self._rows("SELECT request FROM examples")]
        turns = self._rows(
            "SELECT request, status, turn_id FROM turns LEFT JOIN undo_records ON turn_id = id"
        )
        for word, kind in self._sent.items():
            status, undo = next(
                ((status, undo) for said, status, undo in turns if word in said), (None, None)
            )
            times = {
                "act": items[word] / 2,
                "pay": self._bank.paid[word],
                "learn": sum(word in lesson for lesson in lessons),
                "import": sizes.get(word, 0) / IMPORTED if sizes.get(word) != 0 else None,
            }[kind]
            assert times in (0, 1), f"{kind} {word} is half done, or was done twice"
            assert word not in self._done or status == "done", f"{kind} {word} left the transcript"
            assert status != "done" or times == 1, f"{kind} {word} is lost"
            if kind == "act":
                assert (status == "done") == (undo is not None) == (times == 1), word
            if kind == "pay" and times:
                assert status in ("running", "done", "cancelled"), f"{word} was paid with no record"
        [(version,)] = self._rows("SELECT version FROM agent_state WHERE name = 'ledger'")
        migrated = [(version, ledger.ROWS)] if version else []
        assert self._rows("SELECT version, count(*) FROM ledger_rows GROUP BY version") == migrated
        self.found["kills that left a migration undone"] += version < self._version
        for copy in self._profile.folder.glob("rote-before-ledger-*.db"):
            with closing(sqlite3.connect(f"{copy.as_uri()}?immutable=1", uri=True)) as db:
                [(was,)] = db.execute("SELECT version FROM agent_state WHERE name = 'ledger'")
            assert copy.stem.endswith(f"-{was}")
        mirrored = [e.request for e in read_store(self._profile.folder / "constructions-1.json").examples]
        assert all(
            any(word in said for said in mirrored) for word in self._done if self._sent[word] == "learn"
        )

    def _check_recovery(self):
        self._ask("@session list")
        self._check()
        assert self._rows("SELECT request FROM turns WHERE status IN ('working', 'running')") == []
        assert list(self._profile.folder.glob("open-*.lock")) == []
        for request, text in self._rows("SELECT request, text FROM turns WHERE status = 'cancelled'"):
            self.found["turns settled after a kill"] += 1
            if self._bank.paid[request.split()[-1]]:
                assert "may have gone through" in text
                self.found["payments made but not acknowledged, and flagged"] += 1


def kill_run(kills=200, seed=1):
    for point in entry_points(group="rote.agents"):
        point.load()
    for module in ("app.terminal.run", "app.terminal.ask", "alembic.command"):
        import_module(module)
    judging.QUIET_SECONDS = 3600  # On a busy machine, each process would start a training that it never ends.
    with tempfile.TemporaryDirectory() as temporary, Bank() as bank:
        folder = Path(temporary)
        os.environ |= {"ROTE_HOME": str(folder / "home"), "LEDGER_BANK": bank.origin}
        sys.path += ledger.install(folder / "site").split(os.pathsep)
        (run := KillRun(folder, bank, seed)).run(kills)
    return run.found


if __name__ == "__main__":
    print(json.dumps(kill_run(*map(int, sys.argv[1:])), indent=1, sort_keys=True))
