import json
import subprocess
import sys


def test_a_kill_loses_nothing_acknowledged_leaves_nothing_half_done_and_repeats_nothing(pytestconfig):
    command = [sys.executable, "-m", "tests.durability.kills", "7"]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert [count for what, count in found.items() if what.startswith("killed at")] == [1] * 7
    assert found["inputs acknowledged"] >= 16
