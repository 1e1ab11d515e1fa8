import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's.")
def test_oversized_and_ill_shaped_input_is_dealt_with_under_caps_on_memory_and_time(tmp_path):
    from tests.support.capped import CASES

    command = [sys.executable, "-m", "tests.support.capped", tmp_path]
    child = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    outcomes = [json.loads(line) for line in child.stdout.splitlines()]
    assert child.returncode == 0, f"Case {len(outcomes) + 1} ran into a cap. {child.stderr}"
    for outcome, (*_, expected) in zip(outcomes, CASES, strict=True):
        assert expected in outcome


async def test_a_list_file_past_a_limit_adds_nothing(rote, tmp_path):
    for text, cause in (
        ("x" * 4001, "4,000 characters"),
        ("".join(f"# {n}\na\n" for n in range(1001)), "1,000 lists"),
    ):
        (tmp_path / "big.txt").write_text(text)
        assert cause in (await rote.say(f"@list import {tmp_path / 'big.txt'}")).text
    (tmp_path / "big.txt").write_text("```text\ntea\n```\n")
    assert (await rote.say(f"@list import {tmp_path / 'big.txt'}")).text == "Added 1 item to big."
