import json
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from bot.app import load
from bot.cli.check import check
from bot.home.schema import HomeError
from bot.store.rows import Setup
from bot.tools import mcp


def home_with(team, servers, **profile):
    team.hire("ops", **profile)
    team.configure(mcpServers=servers)
    return load(team.home, team.environ).now


@pytest.mark.parametrize("indent", [2, "\t"])
def test_pasted_json_loads(team, indent):
    team.hire("ops")
    server = {"serverUrl": "${SITE:-http://a.example}/mcp", "timeout": 30000, "alwaysAllow": []}
    pasted = json.dumps({"a": server}, indent=indent)
    team.write("config.yaml", f'{team.read("config.yaml")}"mcpServers": {pasted}\n')
    found = load(team.home, {}).now.settings.mcp_servers["a"].filled({})
    assert (found.url, found.timeout) == ("http://a.example/mcp", 30)


@pytest.mark.parametrize(
    ("servers", "problem"),
    [
        ({"a": {}}, "either a command or a url"),
        ({"a": {"url": "a.example"}}, "http://"),
        ({"a": {"type": "http", "command": "x"}}, "type stdio"),
        ({"a": {"comand": "x"}}, "did you mean command"),
        ({"a__b": {"command": "x"}}, "rename it"),
        ({"a_": {"command": "x"}}, "rename it"),
    ],
)
def test_a_bad_server_is_a_located_fault(team, servers, problem):
    with pytest.raises(HomeError, match=rf"config.yaml:\d+: mcpServers.a.*{problem}"):
        home_with(team, servers)


def test_an_unknown_server_and_an_unset_variable_are_located(team):
    home = home_with(team, {"a": {"command": "${HOME}/x", "args": ["${env:GONE}"]}}, mcp=["b"])
    unknown, unset = map(str, home.faults)
    assert unknown.startswith("personas/ops.md:3: mcp.0: there is no server b")
    assert "mcpServers.a: GONE is not set" in unset and "HOME" not in home.secrets


def test_a_listed_tool_needs_its_server_assigned(team):
    with pytest.raises(HomeError, match="list SERVER under mcp"):
        home_with(team, {"a": {"command": "x"}}, tools=["mcp__a__x"])


def test_check_prints_no_pasted_key(team, monkeypatch, capsys):
    local = {"command": "x", "args": ["--key", "hush1"], "env": {"A": "hush2"}}
    remote = {"url": "https://a.example/hush3", "headers": {"B": "hush4"}}
    home_with(team, {"a": local, "b": remote})
    monkeypatch.setattr("os.environ", team.child_environ())
    monkeypatch.setattr("bot.cli.check.load", lambda root: load(root, team.environ))
    check(json=True)
    printed = capsys.readouterr().out
    assert "hush" not in printed and json.loads(printed)["mcpServers"]["a"]["command"] == "x"


def test_names_are_valid_and_distinct():
    odd = ["a.b", "a_b", "a b", "筆記", "記事", "x" * 128, "x" * 127, "a\n"]
    odd.append(mcp.safe_name("s", "a.b").removeprefix("mcp__s__"))
    names = {mcp.safe_name(server, tool) for server in ("s", "s" * 32) for tool in odd}
    assert len(names) == 2 * len(odd)
    assert all(re.fullmatch(r"mcp__s+__[\w-]+", n, re.ASCII) and len(n) <= 64 for n in names)


@pytest.mark.parametrize(
    ("own", "setup", "expected"),
    [
        (["shell"], {}, "xy"),
        (["mcp__a__x"], {}, "x"),
        (None, {"tools": ["mcp__a__y"]}, "y"),
        (["mcp__a__x"], {"tools": ["mcp__*"], "system": "A job"}, "x"),
        (None, {"tools": ["read_file"]}, ""),
    ],
)
def test_personas_and_jobs_can_name_tools(team, own, setup, expected):
    home = home_with(team, {"a": {"command": "x"}}, mcp="a", tools=own)
    schema = {"anyOf": [{"properties": {"p": {}}}, True], "oneOf": None, "properties": []}
    listed = [{"name": name, "description": "", "schema": schema} for name in "xy"]
    servers = SimpleNamespace(listings={"a": listed, "other": listed})
    tools = list(mcp.tools(servers, home, home.personas["ops"], Setup(**setup)))
    assert [tool.name for tool in tools] == [f"mcp__a__{name}" for name in expected]
    assert all(t.spec["input_schema"] == schema for t in tools)


@pytest.mark.slow
def test_the_sdk_is_not_imported_until_a_server_starts():
    code = "import sys, bot.app; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], env={}).returncode == 0


def test_a_key_pasted_into_args_or_an_address_is_masked(team):
    args = ["--api-key", "hushed1", "--token=hushed2", "--header", "A: Bearer hushed3"]
    args += ["--key", "/etc/a.pem", "--token-limit", "100000", "monkey", "business"]
    local = {"command": "x", "args": args, "env": {"DB": "postgres://me:hushed4@db/x"}}
    home_with(team, {"a": local, "b": {"url": "https://a.example/mcp?v=1&apiKey=hushed5"}})
    redact, plain = load(team.home, team.environ).redact, "/etc/a.pem 100000 business"
    assert "hushed" not in redact("hushed1 hushed2 hushed3 hushed4 hushed5")
    assert redact(plain) == plain
