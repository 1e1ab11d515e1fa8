import asyncio
import os

import pytest
from dbus_fast import Message, MessageType, Variant, unpack_variants
from dbus_fast.aio import MessageBus
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QWidget

from app.desktop import launcher
from app.desktop.hotkeys import KEYS, Hotkey, x11
from app.desktop.hotkeys.chord import Chord
from app.desktop.preferences import DesktopPreferences
from dispatcher.sdk import Problem
from tests.support.desktop import Desktop
from tests.support.qt import click, dispose, named, reads, until

SHORTCUTS = "org.freedesktop.portal.GlobalShortcuts"
PATH = "/org/freedesktop/portal/desktop"


class Portal:
    """Stands in for xdg-desktop-portal. Like it, it refuses a program with no registered desktop entry."""

    def __init__(self, bus, applications):
        self.bus, self.applications = bus, applications
        self.allows, self.known, self.shortcuts = True, set(), []
        bus.add_message_handler(self.handle)

    def handle(self, call):
        if call.message_type is not MessageType.METHOD_CALL:
            return None
        if (call.member, call.signature) == ("Register", "sa{sv}"):
            if (self.applications / f"{call.body[0]}.desktop").exists():
                self.known.add(call.sender)
            return Message.new_method_return(call)
        if call.sender not in self.known:
            return Message.new_error(call, "org.freedesktop.portal.Error.NotAllowed", "No app id")
        options, who = unpack_variants(call.body[-1]), call.sender[1:].replace(".", "_")
        if (call.member, call.signature) == ("CreateSession", "a{sv}"):
            self.session, self.client = f"{PATH}/session/{who}/{options['session_handle_token']}", call.sender
            outcome = [0, {"session_handle": Variant("s", self.session)}]
        else:
            assert (call.member, call.signature) == ("BindShortcuts", "oa(sa{sv})sa{sv}")
            self.shortcuts = unpack_variants(call.body[1])
            bound = [[self.shortcuts[0][0], {"trigger_description": Variant("s", "Super+R")}]]
            outcome = [0, {"shortcuts": Variant("a(sa{sv})", bound)}] if self.allows else [1, {}]
        request = f"{PATH}/request/{who}/{options['handle_token']}"
        self.signal(request, "org.freedesktop.portal.Request", "Response", "ua{sv}", outcome)
        return Message.new_method_return(call, "o", [request])

    def signal(self, path, interface, member, signature, body):
        self.bus.send(
            Message(self.client, path, interface, member, MessageType.SIGNAL, signature=signature, body=body)
        )

    def press(self, session):
        body = [session, self.shortcuts[0][0], 1, {"activation_token": Variant("s", session)}]
        self.signal(PATH, SHORTCUTS, "Activated", "osta{sv}", body)


@pytest.fixture
def desktop(qapp, monkeypatch):
    with Desktop({}) as desktop:
        desktop.start_bus()
        for name, value in desktop.variables.items():
            monkeypatch.setenv(name, value)
        yield desktop


@pytest.fixture
async def hotkey(desktop, rote):
    owner = QWidget()
    hotkey = rote.host.hotkey = Hotkey(owner)
    hotkey.presses = []
    hotkey.pressed.connect(lambda token: hotkey.presses.append(token))
    yield hotkey
    await dispose(owner)
    await asyncio.sleep(0.05)


async def test_x11_hears_the_key_once_under_lock_keys_and_keeps_it_from_others(desktop, hotkey, rote, show):
    editor = await show(QLineEdit())
    hotkey.attach(rote.dispatcher)
    await until(lambda: hotkey.bound)
    hotkey.choose("F7")
    await until(lambda: hotkey.bound == "F7")
    seen = []
    editor.keyPressEvent = lambda event: seen.append(event.key())
    keys = "key F7 Num_Lock F7 Caps_Lock F7 Num_Lock Caps_Lock keydown F7 sleep 1 keyup F7 key x"
    await asyncio.to_thread(desktop.xdotool, *keys.split())
    await until(lambda: Qt.Key.Key_X in seen)
    assert len(hotkey.presses) == 4
    assert Qt.Key.Key_F7 not in seen


async def test_settings_change_the_key_and_show_a_command_when_it_is_taken(hotkey, rote, show):
    async with x11.grab(Chord.parse("Ctrl+Alt+Space"), print):
        hotkey.attach(rote.dispatcher)
        settings = await show(DesktopPreferences(rote.dispatcher))
        await reads(settings, "Another program already has that key")
    assert named(settings, "Command to bind").text().endswith(" quick")

    keys = named(settings, "Quick-ask hotkey")
    QTest.keyClick(keys, Qt.Key.Key_K)
    await reads(settings, "needed for typing")
    QTest.keyClick(keys, Qt.Key.Key_K, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier)
    await until(lambda: hotkey.bound == "Ctrl+Alt+K")
    assert not named(settings, "Command to bind")
    assert await rote.dispatcher.database.write(KEYS.get) == "Ctrl+Alt+K"

    for wanted in (True, False):
        await click(settings, "Start at login")
        assert launcher.starts_at_login(rote.dispatcher.profile) is wanted


async def test_wayland_asks_the_portal(desktop, hotkey, rote, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "stand-in")
    hotkey.attach(rote.dispatcher)
    await until(lambda: "no global hotkeys" in hotkey.note)

    bus = await MessageBus(os.environ["DBUS_SESSION_BUS_ADDRESS"]).connect()
    portal = Portal(bus, desktop.folder / "data" / "applications")
    await bus.request_name("org.freedesktop.portal.Desktop")
    hotkey.choose("Meta+Shift+R")
    await until(lambda: hotkey.bound == "Super+R")
    assert portal.shortcuts[0][1]["preferred_trigger"] == "LOGO+SHIFT+r"
    portal.press(f"{PATH}/session/another")
    portal.press(portal.session)
    assert await until(lambda: hotkey.presses) == [portal.session]

    changed = [[portal.shortcuts[0][0], {"trigger_description": Variant("s", "Super+T")}]]
    portal.signal(PATH, SHORTCUTS, "ShortcutsChanged", "oa(sa{sv})", [portal.session, changed])
    await until(lambda: hotkey.bound == "Super+T")

    bus.disconnect()
    await bus.wait_for_disconnect()
    bus = await MessageBus(os.environ["DBUS_SESSION_BUS_ADDRESS"]).connect()
    portal = Portal(bus, portal.applications)
    await bus.request_name("org.freedesktop.portal.Desktop")
    await until(lambda: hotkey.bound == "Super+R")
    portal.signal(portal.session, "org.freedesktop.portal.Session", "Closed", "a{sv}", [{}])
    await until(lambda: "took the hotkey back" in hotkey.note)

    portal.allows = False
    hotkey.choose("Ctrl+Space")
    await until(lambda: "did not allow" in hotkey.note)
    assert not hotkey.bound
    bus.disconnect()
    await bus.wait_for_disconnect()


@pytest.mark.parametrize("keys", ["", "A", "Shift+A", "Ctrl++", "Ctrl+É", "Ctrl+A, Ctrl+B", "Hyper+A"])
def test_what_cannot_be_a_hotkey_is_refused(keys):
    with pytest.raises(Problem):
        Chord.parse(keys)
