import os

import keyring
import keyring.errors

from dispatcher.profile import Profile
from dispatcher.upkeep.doctor import examine
from tests.support import cli
from tests.support.calendars import Radicale, Site, vcalendar
from tests.support.display import virtual_display
from tests.support.mail_servers import mail, mail_servers  # noqa: F401

NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": ""}


async def findings(*topics):
    found = [each async for each in examine(Profile.named()) if each.topic in topics]
    return [f"{each.state}: {each.text} {each.fix}".strip() for each in found]


def doctor(**variables):
    done = cli.run("doctor", env=os.environ | NO_DISPLAY | variables)
    return done.returncode, " ".join(done.stdout.split())


def test_a_new_installation_is_told_what_it_lacks_and_nothing_is_made(tmp_path):
    status, said = doctor(XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert status == 0, said
    for line in ("note display", "note keyring", "will be made on first use", "Run `rote model install`"):
        assert line in said
    assert list(tmp_path.iterdir()) == []


def test_a_display_is_opened_for_real(tmp_path):
    with virtual_display() as variables:
        assert "ok display Qt opens it, with xcb" in doctor(**variables)[1]
    status, said = doctor(QT_QPA_PLATFORM="nonesuch")
    assert status == 1
    assert 'fault display No window can open: Could not find the Qt platform plugin "nonesuch"' in said


def test_a_broken_agent_a_missing_program_and_a_bad_mode_are_named(tmp_path):
    (package := tmp_path / "extra" / "extra-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[rote.agents]\nlost = nowhere:agent\nfax = fax:agent\n")
    fax = (
        'from dispatcher.sdk import Agent\nagent = Agent("fax", "F", "Faxes", needs=lambda: "Install efax.")'
    )
    (package.parent / "fax.py").write_text(fax)
    (modes := Profile.named().folder / "modes").mkdir(parents=True)
    (modes / "cook.toml").write_text("= not toml")
    status, said = doctor(PYTHONPATH=str(package.parent))
    assert status == 1
    for line in (
        "fault agents The lost agent did not load",
        "fax is off. Install efax.",
        "fault files modes/cook",
    ):
        assert line in said


async def test_a_damaged_database_is_left_alone_and_stops_no_other_check():
    profile = Profile.named()
    profile.create()
    profile.database.write_bytes(damage := b"not a database" * 100)
    database, ring = await findings("database", "keyring")
    assert database.startswith(f"fault: The database {profile.database} is damaged. `rote restore FILE`")
    assert ring.startswith("ok")
    assert [path.read_bytes() for path in profile.folder.iterdir()] == [damage]


async def test_a_locked_keyring_is_a_fault(monkeypatch):
    def locked(service, name):
        raise keyring.errors.KeyringLocked("It is locked.")

    monkeypatch.setattr(keyring.get_keyring(), "get_password", locked)
    (found,) = await findings("keyring")
    assert found.startswith("fault: KeyringLocked: It is locked. Unlock")


async def test_each_account_and_model_server_is_tried(rote, mail, model_server, tmp_path):  # noqa: F811
    with Radicale(tmp_path / "dav") as dav, Site(lambda _: (200, {}, vcalendar())) as site:
        await mail.set_up(rote)
        rote.host.form_answers += [
            {"server": dav.url, "user": dav.user, "password": dav.password},
            {"link": f"{site.url}/PRIVATE.ics", "name": "Fixtures"},
        ]
        await rote.say("@calendar connect")
        await rote.say("@calendar subscribe")
        await rote.dispatcher.models.use_server(model_server.url, "big", "sk-unseen")
        await rote.dispatcher.close()
        folder, methods = rote.dispatcher.profile.folder, []
        dav.before = methods.append
        before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

        model_server.reply("OK")
        found = await findings("database", "model", "accounts")
        assert [line[:2] for line in found] == ["ok"] * 6, found
        assert model_server.headers[0]["authorization"] == "Bearer sk-unseen"
        assert (set(methods), mail.outbox.envelopes) == ({"PROPFIND"}, [])
        assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before

        model_server.fail(401)
        site.respond = lambda _: (404, {}, "")
        await rote.dispatcher.secrets.delete("email.password")
        await rote.dispatcher.secrets.set(f"calendar.ana@127.0.0.1:{dav.port}", "wrong")
        faults = [line for line in await findings("model", "accounts") if line.startswith("fault")]
    for fix in ("@config model key", "@email setup", "@calendar connect", "@calendar subscribe"):
        assert sum(fix in fault for fault in faults) == 1, faults
    assert "PRIVATE" not in str(faults)
