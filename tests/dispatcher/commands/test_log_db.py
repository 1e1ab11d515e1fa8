import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine, select

from dispatcher import request_log
from dispatcher.turns import Status
from tests.support.programs import require


class Postgres:
    def __init__(self, folder):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
        self.control, self.folder = str(debian[-1]) if debian else require("pg_ctl"), folder
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://rote@127.0.0.1:{self.port}/postgres"
        self.run("initdb", "-o", "--username=rote --auth=trust --no-sync --encoding=UTF8")

    def run(self, *words, check=True):
        command = [self.control, "-D", "data", *words]
        subprocess.run(command, cwd=self.folder, user=self.user, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        self.run("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k {self.folder}")

    def stop(self):
        self.run("stop", "-m", "fast", check=False)

    def requests(self):
        with create_engine(request_log.parse(self.url), poolclass=NullPool).connect() as db:
            return db.scalars(select(request_log.records.c.request)).all()


@pytest.fixture
def postgres():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        server.start()
        yield server
        server.stop()


async def test_records_wait_while_the_server_is_down(rote, postgres):
    await rote.say("what is 1 + 1")
    assert (await rote.say(f"@config log db on {postgres.url}")).status is Status.DONE
    postgres.stop()
    assert (await rote.say("what is 2 + 2")).text == "4"
    assert "can't be used" in (await rote.say(f"@config log db on {postgres.url}")).text
    postgres.start()
    await rote.restart()
    assert "what is 2 + 2" in postgres.requests()
    await rote.say("@config log db off")
    await rote.say("what is 3 + 3")
    await rote.restart()
    assert not {"what is 1 + 1", "what is 3 + 3"} & set(postgres.requests())
