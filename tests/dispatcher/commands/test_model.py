import pytest

from dispatcher.models.errors import ModelError
from dispatcher.turns import Status
from tests.support.models import HELLO, streamed


async def test_the_choice_of_server_survives_a_restart(rote, model_server):
    await rote.say(f"@config model {model_server.url} tiny")
    await rote.restart()
    assert "tiny at 127.0.0.1" in (await rote.say("@config model")).text
    assert rote.host.forms == []
    assert model_server.requests == []


async def test_a_key_is_typed_into_a_masked_prompt(rote, model_server):
    await rote.say(f"@config model {model_server.url} tiny")
    rote.host.form_answers.append({"key": " sk-typed\n"})
    turn = await rote.say("@config model key")
    assert [field.kind for field in rote.host.forms[0].fields] == ["secret"]
    assert "sk-typed" not in turn.model_dump_json()
    model_server.reply("Hi")
    await streamed(rote.dispatcher.models)
    assert model_server.headers[0]["authorization"] == "Bearer sk-typed"


async def test_the_form_sets_up_a_server(rote, model_server):
    rote.host.form_answers.append({"url": model_server.url, "name": "tiny"})
    assert "tiny at 127.0.0.1" in (await rote.say("@config model server")).text


async def test_a_wrong_choice_changes_nothing(rote, model_server, tmp_path):
    (notes := tmp_path / "my notes.gguf").write_text("not a model")
    for arguments, cause in [
        (model_server.url, "name on that server is missing"),
        ("gpt tiny", "not a server's address"),
        (f"embedded {notes}", "not a GGUF model file"),
        (f'embedded "{notes}"', "not a GGUF model file"),
        (f"embedded {tmp_path}/gone.gguf", "can't read"),
    ]:
        turn = await rote.say(f"@config model {arguments}")
        assert turn.status is Status.FAILED
        assert cause in turn.text
    assert rote.dispatcher.models.label == "SmolLM2-1.7B-Instruct (embedded)"


async def test_a_named_server_has_its_own_model_and_key(rote, model_server, monkeypatch):
    monkeypatch.setenv("ROTE_API_KEY", "for-the-default")
    await rote.say(f"@config server Work {model_server.url} big")
    assert "work: big at 127.0.0.1" in (await rote.say("@config server")).text
    work = rote.dispatcher.models.named("work")
    assert (work.is_small, rote.dispatcher.models.is_small) == (False, True)

    async def key_sent():
        model_server.reply("Hi")
        assert [piece async for piece in work.stream(HELLO, 5, temperature=0.9)] == ["Hi"]
        assert (model_server.requests[-1]["model"], model_server.requests[-1]["temperature"]) == ("big", 0.9)
        return model_server.headers[-1].get("authorization")

    assert await key_sent() is None
    rote.host.form_answers.append({"key": "sk-work"})
    await rote.say("@config model key work")
    assert await key_sent() == "Bearer sk-work"

    await rote.say("@config server remove work")
    with pytest.raises(ModelError, match="No server is named “work”"):
        await streamed(work)
    await rote.say(f"@config server work {model_server.url} big")
    assert await key_sent() is None
