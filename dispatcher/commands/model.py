"""Choosing and installing the language model."""

from collections.abc import Sequence

from dispatcher.core import Dispatcher
from dispatcher.events import StateChanged
from dispatcher.models.catalogue import catalogue, full_name
from dispatcher.models.endpoint import Endpoint
from dispatcher.sdk import Answer, Button, Form, FormField, Problem, Rest, Result
from dispatcher.sdk.commands import Commands

commands = Commands()

_KEY_NOTE = "The key is kept in the system keyring, and is sent only to this server."


async def _known_models(dispatcher: Dispatcher) -> Sequence[str]:
    return list(catalogue()["language"])


async def _status(dispatcher: Dispatcher, advice: str = "") -> Result:
    models = dispatcher.models
    ready = await models.ready()
    dispatcher.events.emit(StateChanged())
    text = f"The language model is {models.label}. {advice}".strip()
    if ready:
        return Result(text=text)
    size = await models.download_size()
    return Result(
        text=f"{text} It is not installed yet: “@model install” downloads {size / 1e9:.1f} GB.",
        buttons=[Button(label="Download", input="@model install")],
    )


async def _ask_key(dispatcher: Dispatcher, endpoint: Endpoint) -> str:
    field = FormField(name="key", label="API key", kind="secret", optional=True)
    form = Form(title=f"Key for {endpoint.host}", fields=[field], note=_KEY_NOTE)
    return (await dispatcher.host.fill(form) or {}).get("key", "").strip()


@commands.add("config model")
async def choose_server(dispatcher: Dispatcher, url: str | None = None, name: str | None = None) -> Answer:
    """Use the model NAME on an OpenAI-compatible server. Bare, show the model in use."""
    if url is None:
        return await _status(dispatcher)
    endpoint = Endpoint.parse(url)
    advice = await dispatcher.models.use_server(url, name or "")
    if not endpoint.is_local and not await dispatcher.models.key_for(endpoint):
        try:
            key = await _ask_key(dispatcher, endpoint)
        except Problem:  # A script has nowhere to ask.
            key = ""
        if key:
            advice = await dispatcher.models.use_server(url, name or "", key)
        else:
            advice = "It has no key. If it needs one, use “@config model key” or set ROTE_API_KEY."
    return await _status(dispatcher, advice)


@commands.add("config model embedded", complete=_known_models)
async def choose_embedded(dispatcher: Dispatcher, name: Rest | None = None) -> Answer:
    """Run the model on this computer: the default one, a GGUF file, or OWNER/MODEL from the hub."""
    await dispatcher.models.download_size(full_name(name))  # Fails if the hub has no such model.
    await dispatcher.models.use_embedded(name)
    return await _status(dispatcher)


@commands.add("config model key")
async def enter_key(dispatcher: Dispatcher) -> Answer:
    """Enter the server's key in a masked prompt."""
    models = dispatcher.models
    await models.refresh()
    if models.embedded:
        raise Problem("The embedded model needs no key. Name a server first: @config model URL NAME")
    if not (key := await _ask_key(dispatcher, Endpoint.parse(models.chosen.url))):
        return Result(text="The key is unchanged.")
    return Result(text=await models.use_server(models.chosen.url, models.name, key) or "Saved the key.")


@commands.add("config model server", setup="Use a model server")
async def set_up_server(dispatcher: Dispatcher) -> Answer:
    """Enter a server's address, model and key in a form."""
    chosen = dispatcher.models.chosen
    fields = [
        FormField(name="url", label="Address", default=chosen.url),
        FormField(name="name", label="Model", default=chosen.name if chosen.url else ""),
        FormField(name="key", label="API key", kind="secret", optional=True),
    ]
    note = f"Any OpenAI-compatible server, such as http://localhost:11434/v1. {_KEY_NOTE}"
    if not (given := await dispatcher.host.fill(Form(title="Model server", fields=fields, note=note))):
        return Result(text="The model is unchanged.")
    advice = await dispatcher.models.use_server(given["url"], given["name"], given.get("key"))
    return await _status(dispatcher, advice)


@commands.add("model install", complete=_known_models)
async def install(dispatcher: Dispatcher, name: Rest | None = None) -> Answer:
    """Download and prepare the embedded model, or the one named, and use it."""
    await dispatcher.models.install(dispatcher.models.embedded_name(name))
    return await _status(dispatcher)
