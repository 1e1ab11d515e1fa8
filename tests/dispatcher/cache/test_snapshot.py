from dispatcher.cache.index import Index
from dispatcher.cache.snapshot import WORTH_KEEPING
from dispatcher.cache.store_file import Saved
from dispatcher.sdk import Call


def lesson(verb):
    call = Call(action="list.addItems", parameters={"items": ["rope"], "list": "deck"})
    return Saved(request=f"{verb} rope aboard the deck barge", calls=(call,))


async def teach(rote, *verbs):
    learner = rote.dispatcher.learner
    store = learner.require_store()
    await learner.change(store, lambda db: store.add(db, list(map(lesson, verbs))))


async def test_a_start_indexes_only_new_examples_and_a_deletion_takes_the_snapshot(rote, monkeypatch):
    await teach(rote, *(f"hoist{'a' * (n // 20)}{'b' * (n % 20)}" for n in range(WORTH_KEEPING)))
    await rote.restart()
    await teach(rote, "smuggle")
    before = await rote.dispatcher.learner.constructions("barge", None)
    (snapshot,) = rote.dispatcher.profile.folder.glob("*.pickle")

    added, add = [], Index.add
    monkeypatch.setattr(Index, "add", lambda *given, **how: added.append(given[1]) or add(*given, **how))
    await rote.restart()
    learner = rote.dispatcher.learner
    assert await learner.constructions("barge", None) == before
    assert [e.request for e in added if "barge" in e.request] == [lesson("smuggle").request]
    turn = await rote.dispatcher.translate("hoistab tar aboard the hold barge", use_model=False)
    assert turn.calls[0].parameters == {"items": ["tar"], "list": "hold"}

    assert b"hoistaaaaaaaaabbb " in snapshot.read_bytes()
    (doomed,) = [info for info in before if info.text.startswith("hoistaaaaaaaaabbb ")]
    await learner.delete(doomed.id)
    assert not any(b"hoistaaaaaaaaabbb " in file.read_bytes() for file in snapshot.parent.glob("*.pickle"))
