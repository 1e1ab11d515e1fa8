"""What a real editor does not do on request: hang, crash, talk nonsense, or be missing."""

import asyncio
import json
import os
import zipfile
from contextlib import AsyncExitStack, closing

import pytest

from agents.code import agent, channel, install
from agents.code.window import Window
from dispatcher.sdk import Problem, Untrusted
from dispatcher.turns import Status


@pytest.fixture
async def window(place):
    """A function that leaves a window's note, and answers at its address. With no reply it hangs."""
    channel.folder().mkdir(parents=True, mode=0o700)

    async def leave(name, reply, focused=1):
        async def answer(reader, writer):
            with closing(writer):
                await reader.readline()
                writer.write(await reader.read() if reply is None else reply)

        address, note = channel.folder() / f"{name}.sock", channel.folder() / f"{name}.json"
        note.write_text(json.dumps({"address": str(address), "token": name}))
        os.utime(note, (focused, focused))
        return await servers.enter_async_context(await asyncio.start_unix_server(answer, address))

    async with AsyncExitStack() as servers:
        yield leave


def showing(workspace):
    return json.dumps({"value": {"workspace": workspace}}).encode() + b"\n"


async def test_the_last_focused_window_that_lives_is_chosen(window):
    await window("a", showing("older"), focused=1)
    await window("b", showing("newer"), focused=2)
    (await window("crashed", showing("gone"), focused=3)).close()
    (channel.folder() / "opening.json").write_text("")

    assert (await Window.last_focused()).state.workspace == Untrusted("newer")
    assert not list(channel.folder().glob("crashed.*"))


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (None, "did not answer in"),
        (b'{"val', "broke off"),
        (b"nonsense\n", "can't read"),
        (b"7\n", "can't read"),
        (b'{"value": {"file": 7}}\n', "can't read"),
        (b'{"error": "two\\nlines"}\n', "could not do that: two lines"),
    ],
)
async def test_a_failing_window_is_reported_and_no_other_is_used(window, monkeypatch, reply, message):
    if reply is None:
        monkeypatch.setattr(channel, "PATIENCE_SECONDS", 0.2)
    await window("other", showing("other"), focused=1)
    await window("failing", reply, focused=2)
    with pytest.raises(Problem, match=message):
        await Window.last_focused()
    await asyncio.sleep(0.05)  # For the server to see the hang-up.


async def test_a_folder_that_others_can_enter_is_refused(window):
    await window("a", showing("shop"))
    channel.folder().chmod(0o750)
    with pytest.raises(Problem, match="Other users"):
        await Window.last_focused()


def test_the_package_names_the_private_folder(place):
    install.pack(place / "rote.vsix")
    with zipfile.ZipFile(place / "rote.vsix") as archive:
        assert json.loads(archive.read("extension/channel.json")) == {"folder": f"{place}/rote/editors"}


@pytest.fixture
def no_editor(place, monkeypatch):
    monkeypatch.setenv("PATH", str(place))
    if not agent.needs():
        pytest.skip("an editor is installed outside the PATH")


async def test_it_is_off_without_an_editor_and_reports_a_failed_install(no_editor, rote, place):
    assert not [action for action in rote.dispatcher.agents.allowed() if action.startswith("code.")]
    for turn in (await rote.do("code.code-debug.step"), await rote.say("@code install")):
        assert turn.status is Status.FAILED
        assert "needs VS Code, VSCodium or code-server" in turn.text

    (place / "codium").write_text("#!/bin/sh\necho disk full >&2\nexit 1\n")
    (place / "codium").chmod(0o700)
    assert "code is not on the PATH" in (await rote.say("@code install code")).text
    assert "codium did not install the extension: disk full" in (await rote.say("@code install")).text
