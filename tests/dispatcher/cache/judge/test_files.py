import pytest

from dispatcher.cache.judge.files import Judges
from tests.support.actions import call
from tests.support.judged import EXAMPLES, SAMPLES, SPECS, example


@pytest.fixture
def judges(tmp_path, monkeypatch):
    monkeypatch.setattr("dispatcher.cache.judge.files.cache_folder", lambda: tmp_path / "cache")
    return Judges("key", SPECS, None)


async def test_judges_are_trained_in_a_child_and_kept(judges, tmp_path):
    own = tmp_path / "profile" / "store.judge"
    taught = [example(f"stash {thing} away", call("stock", items=[thing])) for thing in ("quince", "tea")]
    assert judges.load() is None
    built_in = await judges.train_built_in(EXAMPLES[::10], SAMPLES)
    assert judges.load().memory.examples == built_in.memory.examples
    assert Judges("other phrases", SPECS, None).load() is None

    await judges.train_store(built_in, taught[:1], own)
    assert judges.load(taught, own).taught == tuple(taught[:1])
    assert not any(b"quince" in file.read_bytes() for file in (tmp_path / "cache").rglob("*.*"))

    # What it learned has been withdrawn, so training starts again from the built-in judge.
    assert judges.load(taught[1:], own).taught == ()
    again = await judges.train_store(judges.load(taught, own), taught[1:], own)
    assert again.memory.examples == [*built_in.memory.examples, taught[1]]

    own.write_bytes(own.read_bytes()[:500])
    assert judges.load(taught[1:], own).taught == ()


async def test_with_nowhere_to_write_there_is_no_judge_and_a_warning(judges, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert await judges.train_built_in(EXAMPLES[::40], SAMPLES) is None
    assert "Training the judge failed" in caplog.text
