"""Choosing and installing the language model."""

from collections.abc import Sequence
from contextlib import suppress

from dispatcher.core import Dispatcher
from dispatcher.events import StateChanged
from dispatcher.models.catalogue import catalogue, full_name
from dispatcher.models.connections import Chosen
from dispatcher.models.endpoint import Endpoint
from dispatcher.sdk import Answer, Button, Form, FormField, Problem, Rest, Result
from dispatcher.sdk.commands import Commands

commands = Commands()

_KEY_NOTE = "The key is kept in the system keyring, and is sent only to this server."


async def _known_models(dispatcher: Dispatcher) -> Sequence[str]:
    return list(catalogue()["language"])


async def _server_names(dispatcher: Dispatcher) -> Sequence[str]:
    return list(dispatcher.models.servers)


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


async def _offer_key(dispatcher: Dispatcher, endpoint: Endpoint) -> str:
    """Ask for a key if this server is likely to need one. Returns advice to show."""
    models = dispatcher.models
    if endpoint.is_local or await models.connections.key(endpoint, models.default):
        return ""
    with suppress(Problem):  # A script has nowhere to ask.
        if key := await _ask_key(dispatcher, endpoint):
            return await models.connections.keep_key(endpoint, key)
    return "It has no key. If it needs one, use “@config model key”."


@commands.add("config model")
async def choose_server(dispatcher: Dispatcher, url: str | None = None, name: str | None = None) -> Answer:
    """Use the model NAME on an OpenAI-compatible server. Bare, show the model in use."""
    if url is None:
        return await _status(dispatcher)
    await dispatcher.models.use_server(url, name or "")
    return await _status(dispatcher, await _offer_key(dispatcher, Endpoint.parse(url)))


@commands.add("config model embedded", complete=_known_models)
async def choose_embedded(dispatcher: Dispatcher, name: Rest | None = None) -> Answer:
    """Run the model on this computer: the default one, a GGUF file, or OWNER/MODEL from the hub."""
    await dispatcher.models.download_size(full_name(name))  # Fails if the hub has no such model.
    await dispatcher.models.use_embedded(name)
    return await _status(dispatcher)


@commands.add("config model key", complete=_server_names)
async def enter_key(dispatcher: Dispatcher, server: str | None = None) -> Answer:
    """Enter the key of the default server, or a named one, in a masked prompt."""
    models = dispatcher.models.named(server)
    await models.refresh()
    if models.is_small:
        raise Problem("The embedded model needs no key. Name a server first: @config model URL NAME")
    if not (key := await _ask_key(dispatcher, models.chosen.endpoint)):
        return Result(text="The key is unchanged.")
    return Result(text=await models.connections.keep_key(models.chosen.endpoint, key) or "Saved the key.")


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


@commands.add("config server", complete=_server_names)
async def name_server(
    dispatcher: Dispatcher, name: str | None = None, url: str | None = None, model: str | None = None
) -> Answer:
    """Give a name to a model on another server, for modes and prompts to use. Bare, list the names."""
    models, advice = dispatcher.models, ""
    if name and url:
        await models.name_server(name, chosen := Chosen.on_server(url, model or ""))
        advice = await _offer_key(dispatcher, chosen.endpoint)
    if name:
        await (named := models.named(name)).refresh()
        return Result(text=f"{name} is {named.label}. {advice}".strip())
    await models.refresh()
    lines = [f"{alias}: {chosen.label}" for alias, chosen in sorted(models.servers.items())]
    return Result(text="\n".join(lines) or "No server has a name yet. Add one: @config server NAME URL MODEL")


@commands.add("config server remove", complete=_server_names)
async def remove_server(dispatcher: Dispatcher, name: str) -> Answer:
    """Forget a named server, and its key."""
    await dispatcher.models.named(name).refresh()
    await dispatcher.models.name_server(name, None)
    return Result(text=f"Removed {name}.")
