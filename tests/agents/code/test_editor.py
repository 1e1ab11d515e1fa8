"""Every action, against code-server with headless Chromium as its window. The editor starts once."""

import asyncio
import json
import os
import shlex
import signal
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

from agents.code import channel, general
from agents.code.window import Window
from dispatcher.sdk import Effect, Problem
from dispatcher.turns import Status
from tests.support.programs import require

TOOLS = Path(__file__).parents[3] / ".tools" / "code-server" / "bin"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": False,
    "typescript.disableAutomaticTypeAcquisition": True,
    "chat.disableAIFeatures": True,
    "remote.autoForwardPorts": False,
    "git.enabled": False,
    "files.autoSave": "off",
    "workbench.startupEditor": "none",
}
PROGRAM = """function addUp(a, b) {
  const sum = a + b;
  return sum;
}
const first = addUp(1, 2);
const second = addUp(first, 3);
console.log(second);
setTimeout(() => {}, 120000);
"""
LAUNCH = {"type": "node", "request": "launch", "name": "Sums", "program": "${workspaceFolder}/sums.js"}
PROJECT = {
    "sums.js": PROGRAM,
    "README.md": "# Shop\n",
    "docs/Café [menu].txt": "tea\n",
    "left/notes.txt": "",
    "right/notes.txt": "",
    "node_modules/other/sums.js": "",
    ".vscode/launch.json": json.dumps({"configurations": [LAUNCH]}),
}
GENERAL, DISPLAY, DEBUG = "code.code-general.", "code.code-display.", "code.code-debug."


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def program(place, monkeypatch):
    """Puts on the PATH a code-server that keeps all its files in the test's folder."""
    monkeypatch.setenv("PATH", f"{TOOLS}{os.pathsep}{os.environ['PATH']}")
    real = [require("code-server"), f"--config={place}/config.yaml", f"--user-data-dir={place}/user"]
    real += [f"--extensions-dir={place}/extensions", "--disable-telemetry", "--disable-update-check"]
    write(place / "shop", PROJECT)
    write(place, {"user/User/settings.json": json.dumps(SETTINGS), "config.yaml": "auth: password\n"})
    write(place, {"bin/code-server": f'#!/bin/sh\nHOME={place} exec {shlex.join(real)} "$@"\n'})
    (place / "bin/code-server").chmod(0o700)
    monkeypatch.setenv("PATH", f"{place}/bin{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("EXTENSIONS_GALLERY", "{}")
    monkeypatch.setenv("PASSWORD", os.urandom(16).hex())
    monkeypatch.delenv("VSCODE_IPC_HOOK_CLI", raising=False)
    return place / "bin/code-server"


async def until(check, seconds=180):
    async with asyncio.timeout(seconds):
        while True:
            with suppress(Problem):
                if found := await check():
                    return found
            await asyncio.sleep(0.1)


async def state_is(check):
    async def fits():
        return check((await Window.last_focused()).state)

    await until(fits)


@pytest.fixture
async def open_editor(program, place, monkeypatch):
    """A function that starts the editor, and gives its first window."""
    chromium, servers = require("chromium"), []
    expect.set_options(timeout=60_000)
    monkeypatch.setattr(channel, "PATIENCE_SECONDS", 120.0)  # A busy machine starts extensions slowly.

    async def address():
        return (place / "log").read_text().partition("HTTP server listening on ")[2].partition("\n")[0]

    async def start():
        command = [program, "--bind-addr=127.0.0.1:0", "--disable-workspace-trust"]
        with (place / "log").open("w") as log:
            options = {"stdout": log, "stderr": subprocess.STDOUT, "start_new_session": True}
            servers.append(await asyncio.to_thread(subprocess.Popen, command, **options))
        url = await until(address)
        context = await browser.new_context(viewport={"width": 1400, "height": 900})
        context.set_default_timeout(90_000)
        await context.request.post(f"{url}login", form={"password": os.environ["PASSWORD"]})
        page = await context.new_page()
        await page.goto(f"{url}?folder={place}/shop")
        await until(Window.last_focused)
        return page

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET)
        try:
            yield start
        finally:
            await browser.close()
            for server in servers:
                os.killpg(server.pid, signal.SIGKILL)
                server.wait()


class User:
    def __init__(self, rote):
        self.rote, self.used = rote, set()

    async def does(self, action, **words):
        turn = await self.rote.do(action, **words)
        assert turn.status is Status.DONE, turn.text
        assert "sums" not in turn.steps[0].result.brief.lower()
        self.used.add(action)
        return turn.steps[0].result.plain()

    async def fails(self, action, **words):
        turn = await self.rote.do(action, **words)
        assert turn.status is Status.FAILED, turn.text
        return turn.notice.text


@pytest.mark.timeout(900)
async def test_every_action_in_a_real_editor(open_editor, rote, place):
    user = User(rote)
    assert "@code install" in await user.fails("code.splitEditor")
    card = await rote.dispatcher.submit("@code install code-server")
    assert card.status is Status.PROPOSED
    assert not (place / "extensions").exists()
    assert "Installed" in (await rote.accepted(card)).text

    page = await open_editor()
    for stage in (privacy, getting_around, debugging, panels, editing, second_window):
        await stage(user, page)
    assert user.used == {name for name in rote.dispatcher.agents.handlers if name.startswith("code.")}


async def privacy(user, page):
    assert stat.S_IMODE(channel.folder().stat().st_mode) == 0o700
    real = (await Window.last_focused()).channel
    assert Path(real.address).parent == channel.folder()
    with pytest.raises(Problem, match="token is wrong"):
        await real.model_copy(update={"token": "stale"}).ask(dict, "state")
    with pytest.raises(Problem, match="@code install"):
        await real.ask(dict, "somethingNewer")
    with pytest.raises(Problem, match="not found"):
        await (await Window.last_focused()).run("no.such.command", wait=False)
    late = {"token": real.token, "until": 1, "operation": "state"}
    assert b"too late" in await real._exchange(json.dumps(late).encode() + b"\n")


async def picker_shows(page, text):
    await expect(page.locator(".quick-input-list")).to_contain_text(text)
    await page.keyboard.press("Escape")
    await expect(page.locator(".quick-input-widget")).to_be_hidden()


async def getting_around(user, page):
    tab, cursor = page.locator(".tab.active"), page.locator('[id="status.editor.selection"]')
    assert "No file" in await user.fails(GENERAL + "goToLine", line=2)
    assert "no file like" in await user.fails(GENERAL + "goToFile", name="{*}")
    for name, shown in [("Café [menu]", "Café"), ("right/notes", "notes"), ("readme", "README")]:
        await user.does(GENERAL + "goToFile", name=name)
        await expect(tab).to_contain_text(shown)
    asked = await user.rote.propose(GENERAL + "goToFile", name="notes")
    assert [choice.label for choice in asked.question.choices] == ["left/notes.txt", "right/notes.txt"]
    assert "Went to left/notes.txt" in (await user.rote.say("the first one")).text
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(general, "MOST_FILES", 1)
        assert "files have a name like that" in await user.fails(GENERAL + "goToFile", name="notes")

    assert await user.does(GENERAL + "goToFile", name="sums.js") == "Went to sums.js."
    await user.does(GENERAL + "goToLine", line=6)
    await expect(cursor).to_contain_text("Ln 6,")
    assert "only 9 lines" in await user.fails(GENERAL + "goToLine", line=10)

    async def symbols_are_ready():
        return (await user.rote.do(GENERAL + "goToSymbol", name="first")).status is Status.DONE

    await until(symbols_are_ready)
    await expect(cursor).to_contain_text("Ln 5,")
    await user.does(GENERAL + "goToFile", name="README.md")
    assert await user.does(GENERAL + "goToSymbol", name="add up") == "Went to sums.js, line 1."

    user.used |= {call.action for call in (await user.rote.say("open the command palette")).calls}
    await expect(page.locator(".quick-input-box input")).to_have_value(">")
    await page.keyboard.press("Escape")
    await user.does(GENERAL + "showSettings", about="word wrap")
    await expect(page.locator(".settings-editor .search-container")).to_contain_text("word wrap")
    await user.does(DISPLAY + "closeEditor")
    await user.does(GENERAL + "showShortcuts", about="rename")
    await expect(page.locator(".keybindings-editor")).to_contain_text("Rename Symbol")
    await user.does(DISPLAY + "closeEditor")
    await expect(page.locator(".keybindings-editor")).to_be_hidden()


async def debugging(user, page):
    async def stops_at(line):
        await expect(page.locator(".debug-call-stack .line-number").first).to_contain_text(f"{line}:")
        await state_is(lambda state: state.paused and state.file and state.file.line == line)

    await user.does(GENERAL + "goToFile", name="sums")
    assert "not debugging" in await user.fails(DEBUG + "step")
    for line in (5, 7, 8):
        await user.does(DEBUG + "setBreakpoint", line=line)
    assert "already" in await user.does(DEBUG + "setBreakpoint", line=5)
    await user.does(DEBUG + "removeBreakpoint", line=8)
    listing = await user.does(DEBUG + "showBreakpoints")
    assert listing == "VS Code has 2 breakpoints.\n  sums.js, line 5\n  sums.js, line 7"

    assert "no launch configuration" in await user.fails(DEBUG + "startDebugging", configuration="tests")
    assert await user.does(DEBUG + "startDebugging") == "Debugging Sums."
    await stops_at(5)
    assert "already debugging" in await user.fails(DEBUG + "startDebugging")
    for direction, line in [("into", 2), ("over", 3), ("out", 6)]:
        await user.does(DEBUG + "step", direction=direction)
        await stops_at(line)
    await user.does(DEBUG + "continueDebugging")
    await stops_at(7)
    await user.does(DEBUG + "continueDebugging")
    await state_is(lambda state: not state.paused)
    assert "not paused" in await user.fails(DEBUG + "step")
    await user.does(DEBUG + "stopDebugging")
    await state_is(lambda state: state.session is None)
    assert await user.does(DEBUG + "removeBreakpoint", all=True) == "Removed 2 breakpoints."
    assert "0 breakpoints" in await user.does(DEBUG + "showBreakpoints")


async def panels(user, page):
    sidebar, below = page.locator(".part.sidebar"), page.locator(".part.panel")
    for panel, part, inside in [
        ("search", sidebar, ".search-view"),
        ("source control", sidebar, ".scm-viewlet"),
        ("extensions", sidebar, ".extensions-viewlet"),
        ("outline", sidebar, ".outline-pane"),
        ("explorer", sidebar, ".explorer-folders-view"),
        ("sidebar", sidebar, ".explorer-folders-view"),
        ("terminal", below, ".integrated-terminal"),
        ("problems", below, ".markers-panel"),
        ("output", below, ".output-view"),
        ("debug console", below, ".repl"),
        ("panel", below, ".repl"),
    ]:
        await user.does(DISPLAY + "hidePanel", panel=panel)
        await expect(part).to_be_hidden()
        for _ in range(2):
            await user.does(DISPLAY + "showPanel", panel=panel)
        await expect(part.locator(inside).first).to_be_visible()

    for on in (True, True, False, False):
        await user.does(DISPLAY + "zenMode", on=on)
        await expect(page.locator(".part.statusbar")).to_be_visible(visible=not on)

    await user.does(GENERAL + "goToFile", name="sums")
    text = page.locator(".part.editor .view-lines").first
    for direction, size in [("in", "15.4px"), ("reset", "14px"), ("out", "12.6px"), ("reset", "14px")]:
        await user.does(DISPLAY + "zoom", direction=direction)
        await expect(text).to_have_css("font-size", size)

    assert "not a Markdown file" in await user.fails(DISPLAY + "previewMarkdown")
    for beside in (False, True):
        await user.does(GENERAL + "goToFile", name="readme")
        await user.does(DISPLAY + "previewMarkdown", beside=beside)
        await expect(page.locator(".editor-group-container")).to_have_count(1 + beside)
        preview = page.locator(".editor-group-container").last.locator(".tab.active")
        await expect(preview).to_contain_text("Preview README.md")


async def editing(user, page):
    groups = page.locator(".editor-group-container")
    layouts = {"grid": 4, "three rows": 3, "two rows": 2, "three columns": 3, "two columns": 2, "single": 1}
    for layout, count in layouts.items():
        await user.does("code.setLayout", layout=layout)
        await expect(groups).to_have_count(count)
    await user.does(GENERAL + "goToFile", name="sums")
    for direction in ("right", "left", "up", "down"):
        await user.does("code.splitEditor", direction=direction)
        await expect(groups).to_have_count(2)
        await state_is(lambda state: state.tab and state.tab.saved)
        closing = await user.rote.propose(DISPLAY + "closeEditor")
        assert closing.effect is Effect.PASSING
        await user.rote.accepted(closing)
        await expect(groups).to_have_count(1)

    for language, identifier in [("C++", "cpp"), ("c", "c"), ("JavaScript", "javascript")]:
        await user.does("code.newFile", language=language)
        await state_is(lambda state, wanted=identifier: state.file and state.file.language == wanted)
    assert "no language like" in await user.fails("code.newFile", language="klingon")
    await user.does("code.insertSnippet", name="for loop")
    await expect(page.locator(".part.editor .view-lines").first).to_contain_text("array.length")
    assert "no snippet" in await user.fails("code.insertSnippet", name="nonesuch")
    await user.does("code.insertSnippet")
    await picker_shows(page, "For Loop")
    await user.does("code.newSnippet")
    await picker_shows(page, "New Global Snippets file")
    closing = await user.rote.propose(DISPLAY + "closeEditor")
    assert closing.effect is Effect.FINAL
    await user.rote.accepted(closing)
    await page.get_by_role("button", name="Don't Save").click()
    await expect(page.locator(".monaco-dialog-box")).to_be_hidden()

    for theme, colour in [("monokai", "rgb(39, 40, 34)"), ("light", "rgb(255, 255, 255)")]:
        await user.does("code.setTheme", theme=theme)
        await expect(page.locator(".part.editor > .content")).to_have_css("background-color", colour)
    assert len((await user.rote.propose("code.setTheme", theme="solarized")).question.choices) == 2
    # Last, because leaving the picker puts the former theme back a moment later.
    await user.does("code.setTheme")
    await picker_shows(page, "Light")


async def second_window(user, page):
    waiting = await user.rote.propose("code.splitEditor")
    async with page.context.expect_page() as opening:
        await user.does(GENERAL + "newWindow")
    other = await opening.value
    await state_is(lambda state: state.workspace is None)
    assert (await user.rote.accepted(waiting)).status is Status.PROPOSED

    # Playwright tells every page that it has the focus, unless asked not to.
    for window in (page, other):
        session = await page.context.new_cdp_session(window)
        await session.send("Emulation.setFocusEmulationEnabled", {"enabled": False})
    for window, has_folder in [(other, False), (page, True), (other, False)]:
        await window.bring_to_front()
        await state_is(lambda state, wanted=has_folder: bool(state.workspace) == wanted)
    await other.close(run_before_unload=True)
    await state_is(lambda state: state.workspace)
