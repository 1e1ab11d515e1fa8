import asyncio
import subprocess
import sys

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
)

from app.window.entries import EntryList
from app.window.main_window import MainWindow
from dispatcher.sdk import Agent
from tests.support.qt import click, dialog, named, reads, text_of, until, visible
from tests.support.window import press, type_text

Key, Control = Qt.Key, Qt.KeyboardModifier.ControlModifier


def test_the_window_can_be_shown_before_anything_slow_is_imported():
    code = (
        "import sys, app.gui; print(*{'pydantic', 'sqlalchemy', 'markdown_it', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


async def test_a_request_entered_during_start_up_is_not_lost(show, rote):
    window = await show(MainWindow(rote.dispatcher.profile.folder))
    type_text("create a grocery list")
    press(Key.Key_Return)
    window.attach(rote.dispatcher)
    await reads(window, "list.createList")


async def test_a_failed_start_says_why_and_gives_the_request_back(show, tmp_path):
    window = await show(MainWindow(tmp_path))
    type_text("hello")
    press(Key.Key_Return)
    window.fail("The disk is full.")
    await reads(window, "The disk is full.")
    assert window.composer.text == "hello"


async def test_the_draft_the_theme_and_earlier_input_survive_a_restart(desk):
    await desk.ask("@session info")
    draft = '@Variant(a, "b")\n; ünïcode\\'
    desk.window.composer.set_text(draft)
    desk.window.composer.attach("page, " * 300)
    press(Key.Key_Comma, Control)
    named(desk.window.workspace.settings, "Theme", QComboBox).setCurrentText("Dark")
    await desk.restart()
    composer = desk.window.composer
    assert (composer.text, composer.attachment) == (draft, "page, " * 300)
    assert desk.window.palette().window().color().lightness() < 80
    await until(lambda: composer.history == ["@session info"])
    desk.window.set_theme("light")
    await until(lambda: desk.window.palette().window().color().lightness() > 200)


async def test_commands_complete_as_they_are_typed(desk):
    type_text("@session li")
    await until(desk.window.composer.completions.isVisible)
    note = desk.window.composer.completions.item(0).data(Qt.ItemDataRole.AccessibleDescriptionRole)
    assert note == desk.dispatcher.commands.find("session list")[0].help
    press(Key.Key_Tab)
    assert desk.window.composer.text == "@session list"


async def test_an_empty_sessions_suggestions_need_no_model(desk, model_server):
    offered = [button.text() for button in visible(desk.window.body, QAbstractButton)]
    assert len(offered) >= 3
    for text in offered:
        assert (await desk.dispatcher.translate(text, use_model=False)).calls, text
    await click(desk.window.body, offered[0])
    await reads(desk.transcript, offered[0])


def entry(menu, text):
    menu.aboutToShow.emit()
    return next(action for action in menu.actions() if action.text() == text)


async def test_an_emojis_menu_switches_its_agent(desk):
    emoji = named(desk.window.statusBar(), "email agent")
    entry(emoji.menu(), "Run actions").trigger()
    await until(lambda: "email: actions off" in emoji.toolTip())
    assert (desk.dispatcher.agents.translates("email"), desk.dispatcher.agents.acts("email")) == (True, False)


async def test_a_sub_agent_is_in_its_parents_menu(desk):
    await desk.dispatcher.attach(Agent("email.labels", "🏷️", ""), "It has no labels.")
    emoji = named(desk.window.statusBar(), "email agent")
    entry(entry(emoji.menu(), "🏷️ email.labels").menu(), "Translate requests").trigger()
    await until(lambda: "email.labels: translation off" in emoji.toolTip())
    assert desk.dispatcher.agents.translates("email")
    assert "It has no labels." in emoji.toolTip()


async def test_the_status_bar_shows_learning_the_model_and_progress(desk):
    bar = desk.window.statusBar()
    desk.window.resize(760, 500)
    await until(lambda: bar.width() == 760 and named(bar, desk.dispatcher.models.label))
    await click(bar, "Learning on")
    await until(lambda: named(bar, "Learning off"))
    await desk.dispatcher.configure(bot=False)
    assert named(bar, "Model off")
    desk.dispatcher.progress("Indexing music", 1_000_000_000, 4_000_000_000)
    await reads(bar, "Indexing music, 25%")
    desk.dispatcher.progress("Indexing music", 4, 4)
    await until(lambda: "Indexing" not in text_of(bar))


async def test_settings_set_up_the_music_folder_with_a_form(desk, tmp_path):
    desk.window.workspace.show_settings()
    assert desk.window.workspace.settings.focusWidget().text() == "Close"
    await click(desk.window.workspace.settings, "Music folder")
    field = (await dialog()).findChild(QLineEdit)
    field.setText(str(tmp_path / "nowhere"))
    QTest.keyClick(field, Key.Key_Return)
    await reads(desk.transcript, "nowhere")


async def test_what_is_learned_can_be_found_tried_and_deleted(desk):
    await desk.rote.say(
        "@explain smuggle tea aboard the camping barge "
        '=> list.addItems({"list": "camping", "items": ["tea"]})'
    )
    press(Key.Key_L, Control)
    entries = await until(lambda: named(desk.window.learned, "Learned", EntryList))
    await until(lambda: [entry.title for entry in entries.entries[1:2]] == ["Built in"])
    type_text("smuggle")
    await until(lambda: len(entries.entries) == 1)
    entries.setCurrentRow(0)
    await click(desk.window.learned, "Try")
    assert desk.window.composer.text == "smuggle tea aboard the camping barge"
    await click(desk.window.learned, "Delete")
    await click(await dialog(), "Delete")
    await until(lambda: not entries.entries)
    after = await desk.dispatcher.translate("smuggle oil aboard the camping barge", use_model=False)
    assert [call.action for call in after.calls] in ([], ["chat.reply"])


async def test_a_mark_of_wrong_can_be_taken_back(desk):
    await desk.dispatcher.configure(bot=False)
    await click(await desk.ask("create a grocery list"), "That's wrong")
    desk.window.learned.show()
    await reads(desk.window.learned, "100%")
    named(desk.window.learned, "What to list").setCurrentIndex(1)
    entries = named(desk.window.learned, "Learned", EntryList)
    await until(lambda: [entry.title for entry in entries.entries] == ["create a grocery list"])
    entries.setCurrentRow(0)
    await click(desk.window.learned, "Take back")
    await until(lambda: not entries.entries)
    assert await desk.dispatcher.learner.disowned() == []


async def test_every_control_has_a_name_and_no_timer_runs_at_rest(desk):
    await desk.rote.do("list.createList", list="grocery", items=["tea"])
    await desk.rote.do("list.getList", list="grocery")
    (await desk.ask("add milk to the grocery list")).edit()
    for part in (desk.window.sessions, desk.window.learned, desk.window.workspace.settings):
        part.show()
    await asyncio.sleep(0.3)
    for kind in (QAbstractButton, QLineEdit, QPlainTextEdit, QComboBox, QAbstractItemView):
        for control in visible(desk.window, kind):
            assert control.accessibleName() or (kind is QAbstractButton and control.text()), control
    await until(lambda: not any(timer.isActive() for timer in desk.window.findChildren(QTimer)))


async def test_a_mode_is_entered_from_the_menu_and_left_from_its_banner(desk):
    mode = next(mode for mode in desk.dispatcher.library.modes.values() if not mode.parameters)
    await click(desk.window.toolbar, "Modes")
    menu = await until(QApplication.activePopupWidget)
    next(action for action in menu.actions() if action.text().endswith(mode.name)).trigger()
    menu.close()
    await reads(desk.window, f"{mode.emoji}  {mode.name}")
    await click(desk.window, "Leave")
    await until(lambda: not named(desk.window, "Leave"))
    assert desk.dispatcher.modes.place is None
