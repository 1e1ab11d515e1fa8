"""Real processes on one profile, and in a world that changes under them."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.resources import files

import pytest

from dispatcher.profile import Profile
from dispatcher.system_clock import ZONE_HOLDS_SECONDS
from dispatcher.turns import Status
from tests.support.cli import ROTE, lines, run
from tests.support.desktop import Desktop, wait
from tests.support.display import virtual_display

WRITERS, EACH = 3, 8


def lesson(verb):
    call = json.dumps({"list": "grocery", "items": ["tea"]})
    return f"@explain {verb} tea in the grocery list => list.addItems({call})"


def test_the_window_and_three_terminals_lose_no_write_and_share_what_they_learn():
    def write(number):
        facts = [f"@memory set user.fact{number}_{n} yes" for n in range(EACH)]
        return lines("ask", stdin="\n".join([lesson(verbs[number]), *facts]))

    def done(request):
        return any(t.request == request and t.status is Status.DONE for t in desktop.turns())

    verbs = ["stash", "lodge", "plonk"]
    with virtual_display() as variables, Desktop(variables) as desktop, ThreadPoolExecutor() as pool:
        desktop.launch_ready()
        wait(lambda: desktop.focused("Rote"))
        desktop.enter(lesson("bung"))
        wait(lambda: done(lesson("bung")))
        writers, typed = [pool.submit(write, number) for number in range(WRITERS)], 0
        while not all(writer.done() for writer in writers):
            desktop.enter(request := f"@memory set user.window{typed} yes")
            wait(lambda: done(request))
            typed += 1
        assert {reply["status"] for writer in writers for reply in writer.result()} == {"done"}
        with closing(sqlite3.connect(Profile.named().database)) as db:
            assert db.execute("SELECT count(*) FROM memories").fetchone() == (WRITERS * EACH + typed,)

        for verb in verbs:
            desktop.enter(request := f"{verb} tea in the grocery list")
            wait(lambda: done(request))
        assert {turn.source for turn in desktop.turns()[-WRITERS:]} == {"cache"}
        [reply] = lines("translate", "--no-model", "bung tea in the grocery list")
        assert (reply["source"], reply["actions"][0]["action"]) == ("cache", "list.addItems")
        assert desktop.errors.read_text() == ""


@pytest.mark.skipif(sys.platform != "linux", reason="The cache folder is moved with XDG_CACHE_HOME.")
def test_a_first_start_with_no_network_works_and_says_what_it_cannot_fetch(tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        refused = run("model", "install")
        assert refused.returncode == 1
        assert "Check the connection" in refused.stderr
        assert "milk" in run("ask", "--yes", "add milk to the grocery list").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="TZ names no file there.")
def test_a_running_process_follows_the_system_to_another_zone(tmp_path):
    def move(city):
        zone.write_bytes((files("tzdata.zoneinfo") / "Asia" / city).read_bytes())

    def minutes_now():
        rote.stdin.write("what time is it\n")
        rote.stdin.flush()
        return int(json.loads(rote.stdout.readline())["text"].split(":")[1][:2])

    zone = tmp_path / "localtime"
    move("Tokyo")
    variables = os.environ | {"TZ": f":{zone}"}
    with subprocess.Popen([*ROTE, "ask", "--json"], stdin=-1, stdout=-1, text=True, env=variables) as rote:
        before = minutes_now()
        move("Kolkata")
        time.sleep(ZONE_HOLDS_SECONDS)
        assert (minutes_now() - before) % 60 in (30, 31)
