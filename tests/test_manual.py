import re
import subprocess
import sys

import pytest

from tests.support import cli, manual
from tests.support.harness import Harness
from tests.support.programs import require


@pytest.mark.parametrize("page", ["learning.md", "../README.md", "memory.md", "modes.md", "lists.md"])
async def test_a_pages_conversation(rote, page):
    await rote.say("@config bot off")
    manual.install_files(rote, page)
    await manual.converse(rote, page)


async def test_the_prompts_chain(rote, model_server):
    manual.install_files(rote, "prompts.md")
    await rote.say(f"@config model {model_server.url} scripted")
    await rote.say("@memory set user.diet vegan")
    model_server.reply("dal {{$user.diet}}")
    model_server.reply("Boil it.")
    assert (await rote.say("@prompt recipe lentils")).text == "Boil it."
    dish, recipe = model_server.requests
    assert "with lentils, for someone who is vegan" in str(dish)
    assert "Wednesday, 10 March 2027. Give a three-line recipe for dal {{$user.diet}}" in str(recipe)
    assert ("'temperature': 1.0" in str(dish), "'temperature': 1.0" in str(recipe)) == (True, False)


async def test_the_interview(rote, model_server):
    manual.install_files(rote, "flows.md")
    await manual.python("flows.md", "test")["test_interview"](rote, model_server)
    assert "(job: a nurse) likes chess, rowing and baking" in str(model_server.requests[-1])


async def test_the_example_agent():
    rote = Harness([manual.python("writing-an-agent.md", "agent")["agent"]])
    await rote.start()
    try:
        await manual.converse(rote, "writing-an-agent.md")
        assert (await rote.say("I lent twenty dollars to john")).text == "Noted."
        for near_miss in ("I never lent the saw to Ann", "I lent my car to bob, should I call him"):
            assert (await rote.say(near_miss)).text != "Noted."
    finally:
        await rote.dispatcher.close()


def test_the_example_agent_as_a_package(tmp_path, monkeypatch, model_server):
    texts = {label: text for _, label, text in manual.blocks("writing-an-agent.md")}
    source, site = tmp_path / "rote-loans", tmp_path / "site"
    source.mkdir()
    (source / "loans.py").write_text(texts["agent"], "utf-8")
    (source / "pyproject.toml").write_text(texts["package"], "utf-8")
    install = [
        require("uv"),
        "pip",
        "install",
        "--quiet",
        "--python",
        sys.executable,
        "--target",
        site,
        source,
    ]
    subprocess.run(install, check=True)
    monkeypatch.setenv("PYTHONPATH", str(site))

    def ask(*requests):
        return cli.lines("ask", "--yes", stdin="\n".join(requests))

    model_server.translate("loans.lend", thing="my tent", person="Omar")
    _, _, translated = ask(
        f"@config model {model_server.url} scripted",
        "@config explainer align",
        "Omar borrowed my tent",
    )
    assert (translated["source"], translated["text"]) == ("model", "Noted.")
    assert "Note that something was lent" in str(model_server.requests[0])

    learned, both, undone, one = ask(
        "Ingrid borrowed my kayak", "who has my things", "undo that", "who has my things"
    )
    assert (learned["source"], len(model_server.requests)) == ("cache", 1)
    assert both["text"] == "Omar has my tent\nIngrid has my kayak"
    assert (undone["status"], one["text"]) == ("done", "Omar has my tent")


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    readme = manual.DOCS.with_name("README.md")
    for page in (readme, *manual.DOCS.glob("*.md")):
        for target in re.findall(r"\]\(([\w./-]+\.(?:md|png))", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
        assert page == readme or f"docs/{page.name}" in readme.read_text("utf-8")
