from tests.durability.kills import kill_run


def test_a_kill_loses_nothing_acknowledged_leaves_nothing_half_done_and_repeats_nothing(
    tmp_path, monkeypatch
):
    found = kill_run(tmp_path, monkeypatch, kills=6, seed=1)
    assert sum(count for what, count in found.items() if what.startswith("killed at")) == 6
    assert found["inputs acknowledged"] >= 16
