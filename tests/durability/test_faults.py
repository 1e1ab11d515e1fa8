"""What real `rote` processes say when the machine fails them, and that they leave the database alone."""

import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from dispatcher.profile import Profile
from dispatcher.sdk import Action, Agent, Context, Effect, Plan, Problem
from dispatcher.turns import Status
from tests.support.cli import ROTE, run
from tests.support.harness import Harness
from tests.support.programs import require

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The faults are staged with Linux's tools.")

REQUEST = "@memory set user.city Leeds"
IMPATIENT = """
import sys
from app.main import main
from dispatcher.storage import database
database.LOCK_SECONDS = 0.2
"""
ASK = IMPATIENT + f"sys.exit(main(['ask', '{REQUEST}']))"
# The real window. The request is sent from its composer, and the first complaint on the screen is printed.
WINDOW = f"""{IMPATIENT}
import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QLabel, QTextBrowser
from app.widgets.composer import Composer

def look(sent=[]):
    for widget in QApplication.allWidgets():
        if isinstance(widget, Composer) and widget.isVisible() and not sent:
            sent.append(widget.submitted.emit("{REQUEST}", ""))
        text = widget.toPlainText() if isinstance(widget, QTextBrowser) else ""
        text = widget.text() if isinstance(widget, QLabel) else text
        if widget.isVisible() and sys.argv[1] in text:
            print(text, flush=True)
            os._exit(0)

def watched(self, *arguments, start=QApplication.__init__):
    start(self, *arguments)
    QTimer(self, interval=100, timeout=look).start()
    QTimer.singleShot(60_000, lambda: os._exit(1))

QApplication.__init__ = watched
main([])
"""


@pytest.fixture(scope="module")
def sound_database(tmp_path_factory):
    home = tmp_path_factory.mktemp("sound")
    assert run("ask", "@session list", env=os.environ | {"ROTE_HOME": str(home)}).returncode == 0
    return home / "default" / "rote.db"


@pytest.fixture
def database(sound_database):
    (profile := Profile.named()).create()
    return shutil.copyfile(sound_database, profile.database)


def both_say(cause, database, through=()):
    before, variables = database.read_bytes(), os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    for script, status in ((ASK, 1), (WINDOW, 0)):
        command = [*through, sys.executable, "-c", script, cause]
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        assert cause in (done.stderr if status else done.stdout), done.stderr
        assert done.returncode == status
        assert "Traceback" not in done.stderr
        assert database.read_bytes() == before


def execute(database, statement):
    with closing(sqlite3.connect(database)) as db, db:
        return db.execute(statement).fetchall()


def test_a_file_that_is_no_database(database):
    database.write_bytes(b"Dear diary\n" * 500)
    both_say("is not a database", database)


def test_another_programs_database(database):
    database.unlink()
    execute(database, "CREATE TABLE recipes (name)")
    both_say("another program's database", database)


def test_a_damaged_page(database):
    [(page,)] = execute(database, "SELECT rootpage FROM sqlite_master WHERE name = 'turns'")
    [(size,)] = execute(database, "PRAGMA page_size")
    with database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    both_say("it is damaged", database)


def test_a_newer_release(database):
    execute(database, "UPDATE alembic_version SET version_num = '9999'")
    execute(database, "PRAGMA journal_mode = DELETE")
    both_say("newer Rote", database)


def test_a_lock(database):
    holder = (
        f"import sqlite3; db = sqlite3.connect({str(database)!r}); db.execute('BEGIN IMMEDIATE'); input('.')"
    )
    with subprocess.Popen([sys.executable, "-c", holder], stdin=-1, stdout=-1, stderr=-1) as other:
        other.stdout.read(1)
        both_say("has it locked", database)


@pytest.mark.parametrize("what", ["file", "folder"])
def test_read_only(database, what):
    as_a_user = [require("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    (path := database if what == "file" else database.parent).chmod(0o500)
    try:
        both_say("read-only", database, as_a_user)
    finally:
        path.chmod(0o700)
    done = subprocess.run([*as_a_user, *ROTE, "ask", REQUEST], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_limit_on_file_size(database):
    both_say("limit on a file's size", database, [require("prlimit"), "--fsize=4096"])


def test_a_full_disk(database, tmp_path):
    private = [require("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("This system lets no user mount a disk of their own.")
    script = """
        folder=$1 kept=$2; shift 2
        mount -t tmpfs -o size=2m none "$folder" && cp "$kept" "$folder/rote.db" || exit 9
        cat /dev/zero > "$folder/filling" 2> /dev/null
        "$@"; status=$?
        cmp "$kept" "$folder/rote.db" && exit $status || exit 9
    """
    kept = shutil.copyfile(database, tmp_path / "kept")
    both_say("the disk is full", database, [*private, "sh", "-c", script, "sh", database.parent, kept])


async def test_a_final_action_that_cannot_be_recorded_is_still_reported_and_is_recorded_later():
    agent, sent, limits = Agent("post", "📮", "Posts"), [], resource.getrlimit(resource.RLIMIT_FSIZE)

    class Send(Action):
        """Send it."""

    @agent.outside(Effect.FINAL)
    async def send(action: Send, ctx: Context) -> Plan:
        async def act():
            sent.append(True)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
            return "Sent."

        return Plan("Send it", act)

    rote = Harness([agent])
    await rote.start()
    try:
        turn = await rote.do("post.send")
        with pytest.raises(Problem, match="limit on a file's size"):
            await rote.say(REQUEST)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert turn.text.startswith("Sent.\nI can't use")
    assert (await rote.dispatcher.retry(turn.id)).status is Status.DONE
    assert sent == [True]
    await rote.dispatcher.close()
