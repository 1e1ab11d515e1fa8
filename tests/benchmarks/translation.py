"""The embedded model asked narrowly, beside the same model given every schema; and a hosted prompt's size.

Needs `rote model install`. Every request goes to the model, even one that the cache would answer. Both sides
are timed warm, so the server has already read the long prompt's unchanging start.
"""

import asyncio
import os
import statistics
import tempfile
import time
from contextlib import suppress
from functools import partial

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from dispatcher.cache.values import meaning
from dispatcher.conversation.prompts import render
from dispatcher.models.catalogue import full_name
from dispatcher.sdk import Call
from dispatcher.translation import hosted
from dispatcher.translation.notation import signature
from dispatcher.translation.task import Task
from dispatcher.translation.translator import SHORTLIST, Translator
from tests.support.harness import Harness
from tests.support.model_server import ScriptedServer
from tests.support.translation import prompt_text, reading

# Model-written, and none is an example phrase.
EVERYDAY = ("list", "calendar", "clock", "email", "player", "chat")
CASES = {
    "chuck some oat milk onto the camping list": (
        "list.addItems",
        {"list": "camping", "items": ["oat milk"]},
    ),
    "we already have lentils so take them off": ("list.removeItems", {"items": ["lentils"]}),
    "pencil in pottery class for Thursday at 6pm": (
        "calendar.addEvent",
        {"title": "pottery class", "when": "Thursday at 6pm"},
    ),
    "is Friday looking busy": ("calendar.findEvents", {"when": "Friday"}),
    "I have to be out of bed by 5:40": ("clock.setAlarm", {"when": "by 5:40"}),
    "give the risotto 18 minutes on the timer": (
        "clock.setTimer",
        {"duration": "18 minutes", "name": "risotto"},
    ),
    "nudge me tonight to water the ferns": (
        "clock.setReminder",
        {"text": "water the ferns", "when": "tonight"},
    ),
    "I fancy a bit of Nina Simone": ("player.play", {"artist": "Nina Simone"}),
    "anything in my inbox from Priyanka": ("email.findEmails", {"sender": "Priyanka"}),
    "how long do tortoises hibernate": ("chat.reply", {}),
}


async def narrowly(dispatcher, request):
    allowed, learner = dispatcher.agents.allowed(), dispatcher.learner
    shortlist = await learner.shortlist(request, allowed, {}, SHORTLIST)
    guess = partial(learner.guesses, allowed=allowed, names={})
    translator = Translator(dispatcher.models, dispatcher.specs)
    return (await translator.translate(request, shortlist, allowed, reading(request), guess=guess)).calls


async def with_every_schema(dispatcher, request):
    """One try, with no repair. Only the everyday schemas, since all would overflow its context."""
    task = Task(request, dispatcher.specs, dispatcher.agents.allowed(), (), reading(request))
    actions = [name for name in task.specs if task.offers(name) and name.partition(".")[0] in EVERYDAY]
    system = render("translate", actions="\n".join(signature(task.specs[a]) for a in actions), examples="")
    messages = [{"role": "system", "content": system}, {"role": "user", "content": request}]
    async with dispatcher.models.client() as client:
        reply = await client.complete(messages, 100, schema=hosted.schema(actions))
    with suppress(ValueError):
        return hosted.read_calls(task, reply.json()) or task.fallback
    return ()


async def measure(dispatcher, translate):
    await translate(dispatcher, "good morning")
    seconds, right = [], 0
    for request, (action, words) in CASES.items():
        started = time.perf_counter()
        calls = await translate(dispatcher, request)
        seconds.append(time.perf_counter() - started)
        right += meaning(calls) == meaning([Call(action=action, parameters=words)])
    return statistics.median(seconds), right


def hosted_tokens(bodies):
    """Counted by SmolLM2's tokenizer, whose small vocabulary finds more tokens than a hosted model's."""
    texts = [prompt_text(body) for body in bodies]
    tokenizer = Tokenizer.from_file(hf_hub_download(full_name(None), "tokenizer.json")).compile()
    return [len(tokenizer.encode(text).ids) for text in texts]


async def main():
    rote = Harness()
    await rote.start()
    dispatcher = rote.dispatcher
    try:
        narrow, every = await measure(dispatcher, narrowly), await measure(dispatcher, with_every_schema)
        with ScriptedServer() as server:
            await dispatcher.models.use_server(server.url, "scripted")
            for request in CASES:
                server.translate_all()
                await narrowly(dispatcher, request)
    finally:
        await dispatcher.close()
    print(f"{'embedded model':<16}{'median s':>10}{'right':>8}")
    for name, (seconds, right) in {"asked narrowly": narrow, "every schema": every}.items():
        print(f"{name:<16}{seconds:>10.2f}{f'{right}/{len(CASES)}':>8}")
    print(f"speed-up {every[0] / narrow[0]:.1f}x, with {len(dispatcher.specs)} actions")
    tokens = hosted_tokens(server.requests)
    print(
        f"hosted prompt, schema included: median {statistics.median(tokens):.0f} tokens, most {max(tokens)}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ROTE_HOME"]:
        asyncio.run(main())
