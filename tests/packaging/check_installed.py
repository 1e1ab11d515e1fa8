"""Works the installed `rote` that ROTE_PROGRAM names. `packaging/check` makes one, and runs this file."""

import asyncio
import json
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from app import link
from dispatcher.profile import Profile, cache_folder
from dispatcher.turns import Status
from tests.agents.browser.conftest import chromium, display, site  # noqa: F401
from tests.support.desktop import Desktop, wait
from tests.support.display import virtual_display
from tests.support.models import small_model_file

pytestmark = pytest.mark.timeout(1200)  # The first request that no phrase answers trains a judge.

PROGRAM = Path(os.environ["ROTE_PROGRAM"])
PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.fixture(scope="module")
def empty_cache(tmp_path_factory):
    """With the models and nothing else, so that the installed program has to train its own judge."""
    folder = tmp_path_factory.mktemp("cache")
    (folder / "rote").mkdir()
    (folder / "rote" / "models").symlink_to(cache_folder() / "models")
    return folder


@pytest.fixture(scope="module")
def small_model():
    return asyncio.run(small_model_file())


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch, empty_cache):
    """Away from the checkout and its tools, in a folder whose own packages have the names of Rote's."""
    for name in ("app", "dispatcher", "agents", "resources"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text(
            f"raise SystemExit('This is not Rote’s {name}.')", "utf-8"
        )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(empty_cache))
    monkeypatch.setenv("PATH", os.defpath)
    for name in ("VIRTUAL_ENV", "PYTHONPATH", "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)


def rote(*words, stdin=""):
    done = subprocess.run([PROGRAM, *words], input=stdin, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def ask(*inputs):
    turns = [
        json.loads(line) for line in rote("ask", "--yes", "--json", stdin="\n".join(inputs)).splitlines()
    ]
    assert [turn["status"] for turn in turns] == ["done"] * len(inputs), turns
    return turns


def test_it_answers_learns_and_moves_its_profile(empty_cache):
    turns = ask(
        "add milk to the grocery list",
        '@explain stash tea under pantry => list.addItems({"list": "pantry", "items": ["tea"]})',
        "stash rice under pantry",
        "what time is it in Tokyo",
    )
    assert turns[2]["source"] == "cache"
    assert turns[2]["actions"][0]["parameters"] == {"list": "pantry", "items": ["rice"]}
    rote("translate", "--no-model", "I could really do with a timer running for roughly nine minutes")
    assert list(empty_cache.glob("rote/judges/*.judge")), "The child process trained no judge."

    rote("backup", "mine.zip")
    rote("restore", "--profile", "moved", "mine.zip")
    assert "milk" in rote("ask", "--profile", "moved", "what's on the grocery list")


def test_it_has_every_agent(model_server):
    model_server.reply("OK")
    ask(f"@config model {model_server.url} scripted")
    assert f"{len(PROJECT['entry-points']['rote.agents'])} agents loaded" in rote("doctor")


def test_it_runs_a_servers_script_in_the_sandbox(model_server):
    model_server.reply({"inputs": {}, "code": "print(6 * 7)"})
    assert "42" in ask(f"@config model {model_server.url} planner", "@plan do my sums")[1]["text"]


def test_its_window_answers_and_the_doctor_finds_the_display_and_the_embedded_model(small_model):
    ask(f"@config model embedded {small_model}")
    with virtual_display() as variables, Desktop(variables) as desktop:
        doctor = desktop.run(PROGRAM, "doctor")
        assert doctor.returncode == 0, doctor.stdout + doctor.stderr
        for line in ("Qt opens it, with xcb", "The embedding model loads", "(embedded) answers"):
            assert line in doctor.stdout

        entry = Path(desktop.run(PROGRAM, "menu").stdout.partition(": ")[2].strip())
        fields = dict(line.split("=", 1) for line in entry.read_text().splitlines()[1:])
        assert (entry.name, fields["Exec"].strip('"')) == ("org.rote.Rote.desktop", str(PROGRAM))
        assert Path(fields["Icon"]).is_file()

        with desktop.errors.open("w") as errors:
            window = desktop.start(PROGRAM, stderr=errors)
        wait(lambda: link.window_running(Profile.named()))
        link.send(Profile.named(), "audio", patience=120, order={})  # Answered once the dispatcher is open.
        wait(lambda: desktop.focused("Rote"))
        desktop.enter("what time is it in Tokyo")
        wait(lambda: (turn := desktop.turns()[-1]).status is Status.DONE and "Tokyo" in turn.text, 120)
        window.terminate()
        assert (window.wait(30), desktop.errors.read_text()) == (0, "")


def test_it_lists_an_mcp_servers_tools():
    server = {"command": sys.executable, "args": ["-P", "-m", "mcp_server_time"]}
    Path("servers.json").write_text(json.dumps({"mcpServers": {"time": server}}))
    assert "convert_time" in ask("@mcp add servers.json", "@mcp list time")[1]["text"]


def test_it_packs_the_editors_extension_and_starts_programs_with_none_of_its_own_libraries(
    tmp_path, monkeypatch
):
    (editor := tmp_path / "code").write_text('#!/bin/sh\ncp "$2" packed.zip\nenv > environment\n')
    editor.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    ask("@code install code")
    with zipfile.ZipFile("packed.zip") as packed:
        assert packed.read("extension/extension.js")
    for line in Path("environment").read_text().splitlines():
        assert not (line.startswith(("LD_", "QT_")) and str(PROGRAM.parent) in line), line


def test_it_drives_a_browser_and_reads_a_page(chromium, site, model_server):  # noqa: F811
    model_server.reply("About a pelican.")
    ask(f"@config model {model_server.url} scripted", f"open {site.origin}/bird", "summarise this page")
    assert chromium.processes()
    assert "scoops up fish" in json.dumps(model_server.requests)
