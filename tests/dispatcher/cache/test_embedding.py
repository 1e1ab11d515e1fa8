import os
import subprocess
import sys

from dispatcher.models.install import embedding_folder

ENCODE = """
import pathlib, sys
from dispatcher.cache.embedding import Encoder
print(len(Encoder(pathlib.Path(sys.argv[1])).encode(["some", "words"])[1]))
"""


def test_the_runtime_keeps_no_device_id_and_no_telemetry(tmp_path):
    bare = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    done = subprocess.run([sys.executable, "-c", ENCODE, embedding_folder()], env=bare, capture_output=True)
    assert done.stdout.split() == [b"2"], done.stderr
    assert list(tmp_path.iterdir()) == []
