import asyncio
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtWidgets import QWidget

from app import link
from app.desktop.listener import Listener, claim
from app.terminal.host import TerminalHost
from dispatcher.profile import Profile
from dispatcher.sdk import Problem


async def echo(message):
    if message["verb"] == "copy":
        raise link.LinkError("No clipboard today.")
    return message


@pytest.fixture
async def profile(qtbot, tmp_path):
    profile, owner = Profile("default", tmp_path / ("ü" * 100)), QWidget()
    qtbot.addWidget(owner)
    profile.create()
    listener = Listener(profile, echo, owner)
    yield profile
    listener.close()
    await asyncio.sleep(0.05)
    assert not link.window_running(profile)


def address(profile):
    return link.address_file(profile).read_text()


async def test_a_profile_with_a_long_path_has_a_socket_that_only_its_user_can_open(profile):
    assert link.window_running(profile)
    text = "line\nbreak \udcff" * 50_000
    assert await asyncio.to_thread(link.send, profile, "say", text=text) == {"verb": "say", "text": text}
    for path in (Path(address(profile)), Path(address(profile)).parent):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


async def test_bad_messages_are_refused_and_the_next_is_served(profile, monkeypatch):
    def raw(data):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(10)
            connection.connect(address(profile))
            connection.sendall(data)
            return connection.recv(1000)

    monkeypatch.setattr(link, "LONGEST_MESSAGE", 1000)
    assert b"not JSON" in await asyncio.to_thread(raw, b"\xff{\n")
    assert await asyncio.to_thread(raw, b"x" * 1001) == b""
    with pytest.raises(link.LinkError, match="limit is 1,000 bytes"):
        link.send(profile, "say", text="x" * 1000)
    with pytest.raises(Problem, match="No clipboard today"):
        await TerminalHost(profile).copy("text")


async def test_a_stuck_window_is_reported(profile):
    with pytest.raises(link.LinkError, match="does not answer"):
        link.send(profile, "say", patience=0.05)  # On the loop that would answer.


async def test_with_no_window_the_terminal_says_how_to_start_one():
    host = TerminalHost(Profile.named("my work"))
    assert not await host.window_running()
    with pytest.raises(Problem, match="rote --profile 'my work'"):
        await host.copy("text")
    with pytest.raises(Problem, match="only web and mail"):
        await host.open_link("file:///nothing")


def test_a_profile_has_one_claim_at_a_time():
    with (
        claim(Profile.named()) as first,
        claim(Profile.named()) as second,
        claim(Profile.named("b")) as other,
    ):
        assert (first, second, other) == (True, False, True)
    with claim(Profile.named()) as later:
        assert later


def test_handing_over_loads_nothing_heavy():
    code = "import sys, app.main, app.gui; print(*{'PySide6', 'pydantic', 'asyncio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
