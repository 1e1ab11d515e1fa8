import asyncio
import socket

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

from agents.email.account import Account, Login, Server
from agents.email.servers import imap, network, smtp
from dispatcher.sdk import Problem
from dispatcher.turns import Status
from tests.support.mail_servers import HOST, compose, free_port


@pytest.mark.parametrize("security", ["TLS", "STARTTLS"])
async def test_an_account_reads_and_sends_over_either_kind_of_tls(rote, mail, security):
    mail.receive(compose(subject="Welcome"))
    assert "Connected" in (await mail.set_up(rote, security)).text
    await rote.restart()
    assert "Welcome" in (await rote.do("email.findEmails")).text
    await rote.do("email.sendEmail", to=["bo@example.org"], body="Hi")
    assert mail.outbox.messages[0]["From"] == f"Robin Vale <{mail.address}>"


async def test_the_password_is_masked_and_stays_out_of_the_profile(rote, inbox, tmp_path):
    assert [item.kind for item in rote.host.forms[1].fields if item.name == "password"] == ["secret"]
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert any(inbox.address.encode() in data for data in files)
    assert not any(inbox.password.encode() in data for data in files)


async def test_a_password_may_hold_any_letters(rote, mail):
    assert "Connected" in (await mail.servers.account('pä"ss\\wörd').set_up(rote)).text


async def test_a_wrong_password_saves_nothing(rote, mail):
    assert "refused the user name or password" in (await mail.set_up(rote, password="wrong")).text
    assert "@email setup" in (await rote.do("email.findEmails")).text


async def test_sending_is_checked_too(rote, mail):
    mail.outbox.passwords.clear()
    assert "refused the user name or password" in (await mail.set_up(rote)).text


@pytest.mark.parametrize("security", ["TLS", "STARTTLS"])
@pytest.mark.parametrize("server", ["imap", "smtp"])
async def test_a_certificate_for_another_name_is_refused(rote, mail, server, security):
    turn = await mail.set_up(
        rote, security, **{server: mail.form(security)[server].replace(HOST, "localhost")}
    )
    assert "can't trust the certificate" in turn.text


async def test_an_unknown_authority_is_refused(rote, mail, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "can't trust the certificate" in (await mail.set_up(rote)).text


async def test_the_password_is_not_sent_to_a_server_without_tls(rote, mail):
    heard = []

    async def plain_imap(reader, writer):
        writer.write(b"* OK ready\r\n")
        while line := await reader.readline():
            heard.append(line)
            writer.write(b"* CAPABILITY IMAP4rev1\r\n" + line.split()[0] + b" OK done\r\n")
        writer.close()

    async with await asyncio.start_server(plain_imap, HOST, 0) as server:
        turn = await mail.set_up(rote, "STARTTLS", imap=f"{HOST}:{server.sockets[0].getsockname()[1]}")
    assert "offers no encryption" in turn.text
    assert {line.split()[1] for line in heard} == {b"CAPABILITY"}


async def test_mistakes_in_the_form_are_named(rote, mail):
    assert "HOST:PORT" in (await mail.set_up(rote, imap="not a host")).text
    assert "Connection refused" in (await mail.set_up(rote, imap=f"{HOST}:{free_port()}")).text
    assert "does not speak TLS" in (await mail.set_up(rote, "STARTTLS", imap_security="TLS")).text


@pytest.mark.parametrize("server", ["imap", "smtp"])
async def test_a_silent_server_times_out_and_holds_up_nothing(rote, mail, monkeypatch, server):
    monkeypatch.setattr(network, "PATIENCE", 2)
    with socket.create_server((HOST, 0)) as silent:
        silent.setblocking(False)
        waiting = asyncio.create_task(mail.set_up(rote, **{server: f"{HOST}:{silent.getsockname()[1]}"}))
        connection, _ = await asyncio.get_running_loop().sock_accept(silent)
        with connection:
            assert (await rote.do("email.addContact", name="Bo", phone="555 0100")).status is Status.DONE
            assert not waiting.done()
            assert "did not answer in time" in (await waiting).text


async def test_the_connection_is_kept_and_replaced_when_it_drops(rote, inbox):
    [(_, first, _)] = imap._idle
    inbox.receive(compose(subject="Fresh"))
    assert "Fresh" in (await rote.do("email.findEmails")).text
    assert imap._idle[0][1] is first
    first.client.socket().shutdown(socket.SHUT_RDWR)
    assert (await rote.do("email.findEmails")).text.startswith("1 email.")


async def test_a_preset_asks_only_for_a_name_and_an_app_password(rote):
    assert (await rote.say("@email setup someone@gmail.com")).text == "Nothing was changed."
    [form] = rote.host.forms
    assert [item.name for item in form.fields] == ["name", "password"]
    assert "app password" in form.note


@pytest.mark.parametrize("domain", ["outlook.com", "hotmail.co.uk", "proton.me"])
async def test_providers_without_app_passwords_are_named_before_any_is_asked_for(rote, domain):
    assert "takes no app passwords" in (await rote.say(f"@email setup someone@{domain}")).text
    assert not rote.host.forms


async def test_logging_out_forgets_the_account_and_its_password(rote, inbox):
    import keyring

    assert "Removed" in (await rote.say("@email logout")).text
    assert not keyring.get_keyring().secrets
    assert "No email account" in (await rote.do("email.findEmails")).text


async def test_a_server_in_trouble_does_not_blame_the_password(mail, monkeypatch):
    servers = (Server(HOST, ports["TLS"]) for ports in (mail.servers.imap_ports, mail.servers.smtp_ports))
    login = Login(Account(mail.address, "", mail.address, *servers), mail.password)
    busy = AuthResult(success=False, handled=False, message="454 4.7.0 Come back later")
    monkeypatch.setattr(SMTP, "_authenticate", lambda *_: busy)
    with pytest.raises(Problem, match=r"just now\. It says: 4\.7\.0 Come back later"):
        await smtp.check(login)
    (mail.servers.folder / "passwords" / mail.address).chmod(0)
    with pytest.raises(Problem, match=r"just now\. It says: \[UNAVAILABLE\]"):
        await imap.check(login)
