import os
import pty
import select
import subprocess
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

from app.terminal.output import printable
from tests.support.cli import ROTE, lines, run


def test_one_line_of_json_for_each_input():
    added, proposed = lines("ask", "--yes", "add milk to the grocery list") + lines(
        "ask", "add tea to the grocery list"
    )
    assert added | {"ms": 0} == {
        "request": "add milk to the grocery list",
        "status": "done",
        "source": "cache",
        "actions": [{"action": "list.addItems", "parameters": {"list": "grocery", "items": ["milk"]}}],
        "text": "Created the grocery list with milk.",
        "ms": 0,
    }
    assert proposed["status"] == "proposed"
    shown, empty, bad = lines("ask", stdin="what is on my grocery list\n\n@nonsense\n")
    assert ("milk" in shown["text"], "tea" in shown["text"]) == (True, False)
    assert (empty["status"], bad["status"]) == ("failed", "failed")


def test_translate_resolves_times_in_the_given_zone(monkeypatch):
    monkeypatch.setenv("TZ", "America/New_York")
    [line] = lines(
        "translate", "--no-model", "--now", "2027-03-10T09:15", "can you setup a meeting between 2-3PM"
    )
    assert line["actions"][0]["parameters"]["when"] == {
        "text": "between 2-3PM",
        "start": "2027-03-10T14:00",
        "end": "2027-03-10T15:00",
        "rrule": None,
    }


def test_exit_status_and_profiles():
    assert run("ask", "@nonsense").returncode == 1
    assert run("--profile", "work", "ask", "--yes", "create a grocery list").returncode == 0
    assert "no lists" in run("ask", "what is on my grocery list").stderr
    assert run("--profile", "../up", "ask", "hi").returncode == 2


def test_it_tells_its_version():
    assert run("--version").stdout == f"Rote {version('rote-assistant')}\n"


def test_with_no_display_it_points_at_ask():
    done = run(
        env={
            k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
        }
    )
    assert (done.returncode, "rote ask" in done.stderr) == (1, True)


def test_processes_share_a_new_profile_with_no_lost_update():
    def add(worker):
        requests = "".join(
            f"add {worker}{kind} to the grocery list\n" for kind in ("berries", "nuts", "beans")
        )
        return [line["status"] for line in lines("ask", "--yes", stdin=requests)]

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(add, ["red", "blue", "green"])) == [["done"] * 3] * 3
    assert "9 items" in run("ask", "what is on my grocery list").stdout


def test_outside_text_cannot_steer_the_terminal():
    assert printable("a\x1b]0;title\x07b\r\nc") == "a]0;titleb\nc"


def test_the_prompt_confirms():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}

    def expect(text, then=""):
        seen = b""
        while text.encode() not in seen:
            assert select.select([ours], [], [], 120)[0], seen
            seen += os.read(ours, 4096)
        os.write(ours, then.encode())

    with subprocess.Popen(
        [*ROTE, "ask"], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as process:
        try:
            expect("📝", "create a grocery list\r")
            expect("Accept? (y/n)", "y\r")
            expect("📝", "exit\r")
            assert process.wait(60) == 0
        finally:
            process.kill()
    os.close(ours)
    os.close(theirs)
    assert "empty" in run("ask", "what is on my grocery list").stdout
