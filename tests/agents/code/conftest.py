import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def place(private_home, monkeypatch):
    """A folder short enough for sockets, which stands in for the user's state folder."""
    with tempfile.TemporaryDirectory(prefix="rote-") as folder:
        monkeypatch.setenv("XDG_STATE_HOME", folder)
        yield Path(folder)
