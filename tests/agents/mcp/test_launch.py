import json
from dataclasses import asdict

import pytest

from agents.mcp.launch import read_entries
from agents.mcp.secrecy import Access
from dispatcher.sdk import Problem
from tests.support.manual import blocks

TIME = '"My Time!": {"command": "uvx", "args": ["mcp-server-time", 7]}'


def only(server):
    [entry] = read_entries(json.dumps({"mcpServers": {"s": server}}))
    return entry


@pytest.mark.parametrize(
    "text",
    [
        '{"theme": "dark", "mcpServers": {TIME, "old": {"disabled": true}}}',
        '{"servers": {TIME}, "inputs": []}',
        '"mcpServers": {TIME}',
        "{TIME}",
        "\n  TIME",
    ],
)
def test_the_forms_that_instructions_give(text):
    [entry] = read_entries(text.replace("TIME", TIME))
    assert (entry.name, entry.launch.described()) == ("my-time", "run uvx mcp-server-time '«argument 2»'")


def test_the_manuals_example():
    time, wiki = read_entries(blocks("mcp.md")[0][2])
    assert (time.launch.described(), time.secrets) == ("run uvx mcp-server-time", {})
    assert wiki.secrets == {"Authorization": "Bearer TOKEN"}


def test_the_usual_arguments_stay_in_view_and_need_no_keyring(tmp_path):
    args = ["-y", "@modelcontextprotocol/server-filesystem@1.2", str(tmp_path), f"--root={tmp_path}", "run"]
    entry = only({"command": "npx", "args": args})
    assert (entry.launch.args, entry.secrets) == (args, {})


def test_secrets_leave_the_launch_and_come_back_exactly():
    args = ["postgres://me:hush1@db/x", "--api-key", "hush2", "API_TOKEN=hush3; rm x", "--no-token", "--fast"]
    args += ["hush", "-phush", "--db=hush", "/hush/x", "mcp_hush123", "--password", "hush-mcp", "hush" * 99]
    env = {"KEY": "hush4\n«A»", "EMPTY": ""}
    entry = only({"command": "db", "args": args, "env": env | {"PORT": 5432, "DEBUG": True}})
    assert "hush" not in json.dumps(asdict(entry.launch)) + repr(entry)
    assert " --no-token --fast " in entry.launch.described()
    filled = entry.launch.filled(entry.secrets)
    assert (filled.args, filled.env) == (args, env | {"PORT": "5432", "DEBUG": "true"})

    access = Access("s", entry.launch, entry.secrets)
    assert access.scrubbed("hush-mcp at /hush/x") == "… at /hush/x"
    assert access.scrubbed("hush-mcp at /hush/x", wholly=True) == "… at …"

    entry = only({"url": "https://example.test/s/hush0123456789/mcp"})
    assert entry.launch.described() == "connect to https://example.test/«url path»"
    assert entry.launch.filled(entry.secrets).url == "https://example.test/s/hush0123456789/mcp"
    assert Access("s", entry.launch, entry.secrets).scrubbed("hush0123456789") == "…"

    entry = only({"url": "http://example.test/mcp?key=hush55", "headers": {"Authorization": "Bearer hush66"}})
    assert entry.launch.described() == "connect to http://example.test/mcp?«url query», sending Authorization"
    assert entry.launch.filled(entry.secrets).url == "http://example.test/mcp?key=hush55"
    assert entry.launch.exposes_secrets
    assert Access("s", entry.launch, entry.secrets).scrubbed("hush55 or hush66") == "… or …"


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({}, "either"),
        ({"command": "a", "url": "http://b"}, "either"),
        ({"command": "a", "args": "hush"}, "must be a list"),
        ({"command": "a", "args": ["ok\rhush"]}, "one line"),
        ({"command": ["a"]}, "plain text"),
        ({"command": "a", "env": ["hush"]}, "must map"),
        ({"command": "a", "env": {"A": {"hush": 1}}}, "value of A"),
        ({"command": "a", "env": {"A": "${input:hush}"}}, "don't expand"),
        ({"url": "ws://b"}, "http or https"),
        ({"url": "http://b:hush"}, "http or https"),
        ({"url": "https://me:hush@b"}, "headers"),
        ({"url": "https://b", "type": "stdio"}, "type"),
        ({"url": "https://b", "headers": {"A": "hush\r\nB: c"}}, "value of A"),
    ],
)
def test_a_bad_entry_is_explained_without_its_values(server, cause):
    with pytest.raises(Problem, match=cause) as refusal:
        only(server)
    assert "hush" not in refusal.value.text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[1]",
        "{}",
        '{"a": 1}',
        "[" * 99_999,
        '{"!": {}}',
        '{"a": {"command": "x"}, "A": {"command": "x"}}',
    ],
    ids=lambda text: text[:20],
)
def test_what_is_no_list_of_servers_is_refused(text):
    with pytest.raises(Problem):
        read_entries(text)
