import socket

import pytest

from dispatcher.models.client import MAX_REPLY_CHARACTERS, Client
from dispatcher.models.endpoint import Endpoint
from dispatcher.models.errors import ModelError
from dispatcher.profile import Profile
from tests.support.model_server import ScriptedServer
from tests.support.models import HELLO, open_models, streamed

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}


@pytest.fixture
async def models(model_server):
    async with open_models(model_server.url) as models:
        yield models


def number(answer):
    if not isinstance(answer, dict) or not isinstance(answer.get("n"), int):
        raise ValueError("n must be a whole number.")
    return answer["n"]


def ask(models, messages=HELLO):
    return models.structured(messages, SCHEMA, number)


async def test_an_ignored_schema_is_repaired_with_the_validators_message(models, model_server):
    model_server.reply({"n": "seven"})
    model_server.reply({"n": 7})
    assert await ask(models) == 7
    assert "n must be a whole number." in model_server.requests[1]["messages"][-1]["content"]


async def test_repairs_end(models, model_server):
    for _ in range(5):
        model_server.reply("I'd rather not.")
    with pytest.raises(ModelError, match="no usable answer in 3 tries"):
        await ask(models)
    assert len(model_server.requests) == 3


async def test_json_is_found_in_reasoning_content(models, model_server):
    model_server.reply("", reasoning_content='Perhaps {"n": 1}. No: {"n": 2}')
    assert await ask(models) == 2


async def test_refused_options_are_dropped_and_stay_dropped(models, model_server):
    model_server.fail(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    model_server.fail(400, "'temperature' does not support 0 with this model.")
    model_server.fail(400, "This response_format type is unavailable.")
    model_server.fail(400, "'response_format.type' must be 'text'.")
    model_server.reply({"n": 1})
    model_server.reply({"n": 2})
    assert [await ask(models), await ask(models)] == [1, 2]
    formats = [body.get("response_format", {}).get("type") for body in model_server.requests]
    assert formats == ["json_schema"] * 3 + ["json_object", None, None]
    assert model_server.requests[-1].keys() == {"model", "messages", "max_completion_tokens"}


async def test_a_bad_request_does_not_cost_later_ones_their_schema(models, model_server):
    for _ in range(3):
        model_server.fail(400, "The prompt exceeds the context size.")
    model_server.reply({"n": 1})
    with pytest.raises(ModelError, match="exceeds the context size"):
        await ask(models)
    await ask(models)
    assert model_server.requests[-1]["response_format"]["type"] == "json_schema"


async def test_endless_whitespace_is_retried_without_the_schema(models, model_server):
    model_server.reply("{" + " \n" * 300, finish="length")
    model_server.reply({"n": 3})
    assert await ask(models) == 3
    assert "response_format" not in model_server.requests[1]


async def test_a_model_that_ran_out_while_thinking_gets_more_room(models, model_server):
    model_server.reply("", reasoning_content='Maybe {"n": 1}, but', finish="length")
    model_server.reply({"n": 3})
    assert await ask(models) == 3
    assert model_server.requests[1]["max_tokens"] > model_server.requests[0]["max_tokens"]


async def test_a_silently_cut_prompt_is_named(models, model_server):
    long = [{"role": "user", "content": "word " * 5000}]
    model_server.reply({"n": 1}, prompt_tokens=2048)
    model_server.reply("A summary of the end.", prompt_tokens=2048)
    for asking in (ask, streamed):
        with pytest.raises(ModelError, match="read only 2,048 tokens"):
            await asking(models, long)


async def test_a_stream_goes_on_past_empty_finish_reasons_and_hides_thinking(models, model_server):
    model_server.reply("<think> Be kind. </think> Hello there,\nfriend.   \n\n ")
    assert await streamed(models) == "Hello there,\nfriend."


async def test_a_stream_that_ran_out_of_tokens_shows_it(models, model_server):
    model_server.reply("The first reason is", finish="length")
    assert await streamed(models) == "The first reason is…"


async def test_a_server_that_ignores_streaming_is_still_read(models, model_server):
    model_server.respond(
        lambda exchange, _: exchange.send_json({"choices": [{"message": {"content": "Hi"}}]})
    )
    assert await streamed(models) == "Hi"


@pytest.mark.parametrize(
    ("status", "headers", "cause"),
    [
        (401, {}, "needs a key"),
        (404, {}, "no model “scripted”"),
        (429, {"Retry-After": 60}, "rate limit or quota"),
        (501, {}, "It says: the cause"),
    ],
)
async def test_refusals_name_their_cause(models, model_server, status, headers, cause):
    model_server.fail(status, "the cause", headers)
    with pytest.raises(ModelError, match=cause):
        await ask(models)
    assert len(model_server.requests) == 1


@pytest.mark.parametrize(
    ("status", "headers"),
    [(429, {"Retry-After": 0}), (500, {"Retry-After": 0}), (429, {"Retry-After": 6, "Retry-After-Ms": 1})],
)
async def test_passing_trouble_is_waited_out(models, model_server, status, headers):
    model_server.fail(status, headers=headers)
    model_server.reply({"n": 4})
    assert await ask(models) == 4


async def test_a_silent_server_times_out(model_server):
    client = await Client.open(Endpoint.parse(model_server.url), "scripted", None, patience=0.2)
    model_server.hang()
    model_server.hang()
    with pytest.raises(ModelError, match="timed out"):
        await client.complete(HELLO, 5)
    with pytest.raises(ModelError, match="timed out"):
        await anext(client.stream(HELLO, 5))
    await client.close()


async def test_a_server_that_is_not_running_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        async with open_models(f"http://127.0.0.1:{reserved.getsockname()[1]}") as models:
            with pytest.raises(ModelError, match="can't be reached"):
                await ask(models)


async def test_a_reply_that_breaks_off_is_not_taken_for_whole(models, model_server):
    def half_a_stream(exchange, _):
        exchange.start(200, {"Content-Type": "text/event-stream"})
        exchange.send_event({"choices": [{"delta": {"content": "Half"}, "finish_reason": ""}]})

    model_server.respond(half_a_stream)
    model_server.respond(lambda exchange, _: exchange.start(200, {"Content-Length": 100}))
    for asking in (streamed, ask):
        with pytest.raises(ModelError, match="broke off"):
            await asking(models)


async def test_an_endless_reply_is_refused(models, model_server):
    def endless(exchange, _):
        exchange.start(200, {"Content-Type": "text/event-stream"})
        while True:
            exchange.send_event({"choices": [{"delta": {"content": "la " * 1000}}]})

    model_server.respond(endless)
    model_server.reply("x" * (MAX_REPLY_CHARACTERS + 1))
    for asking in (streamed, ask):
        with pytest.raises(ModelError, match="over the limit"):
            await asking(models)


@pytest.mark.parametrize(
    ("body", "cause"), [({"error": "out of memory"}, "out of memory"), (["a page"], "not a chat completion")]
)
async def test_a_200_that_is_no_answer_is_explained(models, model_server, body, cause):
    model_server.respond(lambda exchange, _: exchange.send_json(body))
    with pytest.raises(ModelError, match=cause):
        await ask(models)


async def test_nothing_from_openai_variables_reaches_another_server(models, model_server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private\nAuthorization: Bearer private")
    model_server.reply({"n": 1})
    await ask(models)
    assert "private" not in str(model_server.headers)
    assert "authorization" not in model_server.headers[0]


async def test_a_stored_key_goes_to_its_own_server_and_nowhere_else(models, model_server, caplog):
    caplog.set_level("DEBUG")
    await models.use_server(model_server.url, "scripted", "sk-first")
    with ScriptedServer() as other:
        model_server.fail(307, "sk-first moved", {"Location": f"{other.url}/chat/completions"})
        with pytest.raises(ModelError, match="redirects") as refusal:
            await ask(models)
        await models.use_server(other.url, "scripted")
        other.reply({"n": 1})
        await ask(models)
    assert model_server.headers[0]["authorization"] == "Bearer sk-first"
    assert "sk-first" not in f"{other.headers} {refusal.value} {caplog.text}"
    assert not any(b"sk-first" in file.read_bytes() for file in Profile.named().folder.glob("rote.db*"))


async def test_azure_gets_its_own_header_and_version(model_server, monkeypatch):
    monkeypatch.setenv("ROTE_API_KEY", "azure-key")
    path = "/openai/deployments/mini/chat/completions?api-version=2024-10-21"
    async with open_models(model_server.origin + path) as models:
        model_server.reply({"n": 1})
        await ask(models)
    assert (model_server.paths, model_server.headers[0]["api-key"]) == ([path], "azure-key")


async def test_loopback_never_goes_through_a_proxy(models, model_server, monkeypatch):
    with ScriptedServer() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.origin)
        model_server.reply({"n": 1})
        assert await ask(models) == 1
    assert proxy.requests == []


@pytest.mark.parametrize(
    ("status", "code"),
    [
        (429, "insufficient_quota"),
        (400, "context_length_exceeded"),
        (403, "unsupported_country_region_territory"),
    ],
)
async def test_a_lasting_refusal_is_quoted_and_not_tried_again(models, model_server, status, code):
    error = {"error": {"message": "the cause", "code": code}}
    model_server.respond(lambda exchange, _: exchange.send_json(error, status))
    with pytest.raises(ModelError, match="It says: the cause"):
        await ask(models)
    assert len(model_server.requests) == 1


async def test_a_declined_or_filtered_reply_is_not_taken_for_an_answer(models, model_server):
    model_server.reply("", refusal="Not that.")
    model_server.reply("The start of", finish="content_filter")
    for asking, cause in ((ask, "It says: Not that"), (streamed, "declined")):
        with pytest.raises(ModelError, match=cause):
            await asking(models)


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ('error: {"code": 400, "message": "no room"}', "It says: no room"),
        ('data: {"choices": [{"delta": {"reasoning": "Hm"}, "finish_reason": "length"}]}', "on thinking"),
    ],
)
async def test_a_stream_with_no_text_names_the_cause(models, model_server, event, cause):
    def act(exchange, _):
        exchange.start(200, {"Content-Type": "text/event-stream"})
        exchange.wfile.write(f"{event}\n\ndata: [DONE]\n\n".encode())

    model_server.respond(act)
    with pytest.raises(ModelError, match=cause):
        await streamed(models)


async def test_an_endless_refusal_is_cut_off(models, model_server):
    def endless(exchange, _):
        exchange.start(400)
        while True:
            exchange.wfile.write(b"no " * 100_000)

    model_server.respond(endless)
    with pytest.raises(ModelError, match="over the limit"):
        await ask(models)
