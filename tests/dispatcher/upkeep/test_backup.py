import asyncio
import json
import os
import random
import socket
import sqlite3
import tempfile
import threading
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from app import link
from dispatcher.profile import Profile
from dispatcher.sdk import Problem
from dispatcher.storage.database import Database
from dispatcher.upkeep import archive
from dispatcher.upkeep.backup import back_up, restore
from tests.support import cli
from tests.support.mail_servers import mail, mail_servers  # noqa: F401


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sql(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def put(profile, name, text="mine"):
    (profile.folder / name).parent.mkdir(parents=True, exist_ok=True)
    (profile.folder / name).write_text(text)


def altered(file, changes):
    """A sound zip with other members. None takes one out."""
    with zipfile.ZipFile(file) as original:
        members = {name: original.read(name) for name in original.namelist()} | changes
    members = {name: data for name, data in members.items() if data is not None}
    manifest = json.loads(members["backup.json"]) | {"files": len(members) - 1}
    with zipfile.ZipFile(copy := file.with_name("altered.zip"), "w") as changed:
        for name, data in (members | {"backup.json": json.dumps(manifest)}).items():
            changed.writestr(name, data)
    return copy


@pytest.fixture
async def profile():
    profile = Profile.named()
    await (await Database.open(profile.database)).close()
    put(profile, "modes/cook.toml")
    return profile


@pytest.fixture
async def backup(profile, tmp_path):
    return (await back_up(profile, tmp_path)).place


async def test_a_profile_moves_whole_but_for_its_secrets(rote, mail, model_server, tmp_path):  # noqa: F811
    profile = rote.dispatcher.profile
    await rote.do("list.addItems", list="grocery", items=["milk"])
    await mail.set_up(rote)
    await rote.dispatcher.models.use_server(model_server.url, "big", "sk-unseen")
    (tmp_path / "dotfiles").mkdir()
    (tmp_path / "dotfiles" / "haiku.md").write_text("Write a haiku.")
    (tmp_path / "dotfiles" / "loop").symlink_to(tmp_path)
    (profile.folder / "prompts").symlink_to(tmp_path / "dotfiles")
    for name in (
        "player/nötes.json",
        "shared.judge",
        "window.lock",
        "web/Local State",
        "web/Default/Cookies",
    ):
        put(profile, name)

    made = await asyncio.to_thread(cli.run, "backup", cwd=tmp_path)
    assert f"the password of {mail.address}: @email setup" in made.stdout, made.stderr
    assert "the key of big at 127.0.0.1" in made.stdout
    (file,) = tmp_path.glob("rote-default-*.zip")
    with zipfile.ZipFile(file) as packed:
        everything = b"".join(map(packed.read, packed.namelist()))
    assert mail.password.encode() not in everything
    assert b"sk-unseen" not in everything

    restored = await asyncio.to_thread(cli.run, "restore", "--profile", "moved", file)
    assert "@email setup" in restored.stdout, restored.stderr
    moved = Profile.named("moved").folder
    assert contents(moved).keys() == {"rote.db", "player/nötes.json", "prompts/haiku.md"}
    assert {path.stat().st_mode & 0o077 for path in (file, moved, *moved.rglob("*"))} == {0}
    shown = await asyncio.to_thread(cli.run, "ask", "--profile", "moved", "what's on the grocery list")
    assert "milk" in shown.stdout


async def test_a_backup_is_of_one_moment_while_another_program_writes(profile, tmp_path):
    sql(profile.database, "CREATE TABLE pairs (side, padding)")
    started, done = threading.Event(), threading.Event()

    def write():
        with closing(sqlite3.connect(profile.database)) as db:
            while not done.wait(0.005):
                with db:
                    db.execute("INSERT INTO pairs VALUES (1, zeroblob(9000))")
                    db.execute("INSERT INTO pairs VALUES (-1, zeroblob(9000))")
                started.set()

    writing = asyncio.create_task(asyncio.to_thread(write))
    try:
        await asyncio.to_thread(started.wait, 30)
        file = (await back_up(profile, tmp_path)).place
        with pytest.raises(Problem, match="Another program has the profile open"):
            await restore(profile, file)
    finally:
        done.set()
        await writing
    await restore(profile, file)
    assert sql(profile.database, "SELECT sum(side), count(*) > 0 FROM pairs") == [(0, 1)]


async def test_a_backup_overwrites_nothing(profile, backup, tmp_path):
    refusals = {
        backup: "already exists",
        profile.folder: "outside",
        tmp_path / "no" / "b.zip": "No such file",
    }
    for where, cause in refusals.items():
        with pytest.raises(Problem, match=cause):
            await back_up(profile, where)
    with pytest.raises(Problem, match="nothing in it yet"):
        await back_up(Profile.named("unused"), tmp_path)
    profile.database.write_bytes(b"not a database" * 100)
    with pytest.raises(Problem, match="damaged"):
        await back_up(profile, tmp_path / "new.zip")
    assert set(tmp_path.iterdir()) == {backup, profile.folder.parent}


async def test_a_bad_backup_is_refused_and_leaves_no_trace(profile, backup, tmp_path):
    before, database = contents(profile.folder.parent), profile.database.read_bytes()
    (newer := tmp_path / "newer.db").write_bytes(database)
    sql(newer, "UPDATE alembic_version SET version_num = '9999'")
    sql(foreign := tmp_path / "foreign.db", "CREATE TABLE other (thing)")
    (cut := tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-200])

    async def refused(file, cause):
        with pytest.raises(Problem, match=cause):
            await restore(profile, file)
        assert contents(profile.folder.parent) == before

    for file, cause in {cut: "damaged", foreign: "not a backup", tmp_path / "gone": "No such file"}.items():
        await refused(file, cause)
    for name, data, cause in [
        ("backup.json", '{"rote": "999.0.0"}', "newer Rote"),
        ("backup.json", "{}", "damaged"),
        ("profile/rote.db", newer.read_bytes(), "newer Rote"),
        ("profile/rote.db", database[:8192] + bytes(len(database) - 8192), "damaged"),
        ("profile/rote.db", "", "not a backup"),
        ("profile/rote.db", None, "damaged"),
        ("profile/../../default/modes/cook.toml", "theirs", "outside the profile"),
        (f"profile/{tmp_path}/stray", "theirs", "outside the profile"),
        (f"{tmp_path}/stray", "theirs", "outside the profile"),
        ("profile/modes/cook.toml/inner", "theirs", "damaged"),
    ]:
        await refused(altered(backup, {name: data}), cause)
    assert not (tmp_path / "stray").exists()


def test_a_changed_byte_is_noticed_or_harmless(tmp_path):
    (tmp_path / "one").write_bytes(b"the database")
    files = dict.fromkeys(("rote.db", "modes/a.toml", "prompts/b.md"), tmp_path / "one")
    archive.pack(files, file := tmp_path / "b.zip")
    sound, chance = file.read_bytes(), random.Random(1)
    for place in range(len(sound)):
        file.write_bytes(
            sound[:place] + bytes([sound[place] ^ chance.randrange(1, 256)]) + sound[place + 1 :]
        )
        (folder := tmp_path / str(place)).mkdir()
        try:
            archive.unpack(file, folder)
        except Problem:
            continue
        assert contents(folder) == dict.fromkeys(files, b"the database"), place


async def test_a_pickle_in_a_backup_is_never_unpacked(profile, backup):
    strays = ("shared.judge", "SHARED.JUDGE.", "x/../shared2.judge", "rote.db-wal", "window.address")
    await restore(profile, altered(backup, {f"profile/{name}": "theirs" for name in strays}))
    assert contents(profile.folder).keys() == {"rote.db", "modes/cook.toml"}


async def test_a_corrupt_profile_is_rescued_and_kept(profile, backup):
    put(profile, "prompts/later.md")
    (profile.folder / "rote-before-0003.db").write_bytes(profile.database.read_bytes())
    profile.database.write_bytes(b"not a database" * 100)
    broken = contents(profile.folder)

    first = await restore(profile, profile.folder / "rote-before-0003.db")
    assert contents(profile.folder).keys() == {"rote.db", "modes/cook.toml", "prompts/later.md"}
    second = await restore(profile, backup)
    assert contents(profile.folder).keys() == {"rote.db", "modes/cook.toml"}
    assert sql(profile.database, "PRAGMA integrity_check") == [("ok",)]
    assert contents(first.place) == broken
    assert Profile.named(second.place.name).database.exists()


async def test_the_profile_is_put_back_if_the_last_step_fails(profile, backup, monkeypatch):
    def rename(source, target):
        if source.name == "profile":
            raise OSError(5, "Input/output error")
        os.rename(source, target)  # noqa: PTH104

    before = contents(profile.folder.parent)
    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(Problem, match="Input/output error"):
        await restore(profile, backup)
    assert contents(profile.folder.parent) == before


def test_a_running_window_is_not_restored_over(profile, backup):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as window:
        window.bind(f"{folder}/window")
        window.listen()
        link.address_file(profile).write_text(f"{folder}/window")
        done = cli.run("restore", backup)
    assert (done.returncode, "window is running" in done.stderr) == (1, True)
    assert list(profile.folder.parent.iterdir()) == [profile.folder]
