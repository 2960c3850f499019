import json
import textwrap

import pytest

from bot.app import load
from bot.cli.provider import _write
from bot.home.schema import HomeError
from bot.home.secrets import not_set

ENTRY = {"command": "npx", "args": ["-y", "notes@latest"]}
STANDARD = json.dumps({"mcpServers": {"notes": ENTRY}}, indent=2)
VS_CODE = """\
{
  // Asked for at the first start: {
  "inputs": [{"type": "promptString", "id": "notes-key", "password": true}],
  "servers": {
    "notes": {
      "type": "http", // or "sse"
      "url": "https://notes.example/mcp",
      "headers": {"Authorization": "Bearer ${input:notes-key}"},
    }
  }
}
"""


def block(entry, name="notes"):
    return json.dumps({"mcpServers": {name: entry}}, indent=2)


def paste(team, text):
    """The home, with this text between two ordinary settings. It begins on line 3."""
    team.hire("ops")
    team.write("config.yaml", f"limits:\n  steps: 7\n{text}\nkeep_days: 30\n")
    return load(team.home, team.environ).now


@pytest.mark.parametrize(
    "text",
    [
        STANDARD,
        STANDARD.replace("\n", "\r\n"),
        STANDARD[2:-2],
        STANDARD[2:-2] + ",",
        "mcpServers:\n" + STANDARD,
        "mcpServers:\n" + textwrap.indent(STANDARD, "  "),
        "mcpServers: " + STANDARD,
        json.dumps({"mcpServers": {"notes": ENTRY}}),
        json.dumps({"servers": {"notes": ENTRY}}, indent="\t"),
        json.dumps({"mcp": {"inputs": [], "servers": {"notes": ENTRY}}}, indent=4),
        json.dumps({"context_servers": {"notes": ENTRY | {"source": "custom"}}}, indent=2),
        json.dumps({"$schema": "x", "mcp": {"notes": {"command": ["npx", "-y", "notes@latest"]}}}),
        block(ENTRY | {"type": "local", "tools": ["*"], "enabled": True, "disabledTools": []}),
        block({"command": "npx -y notes@latest"}),
        block({"command": "cmd", "args": ["/c", "npx", "-y", "notes@latest"]}),
        block({"transport": ENTRY | {"type": "stdio"}}),
    ],
)
def test_a_readmes_block_loads_as_pasted(team, text):
    settings = paste(team, text).settings

    assert list(settings.mcp_servers) == ["notes"]
    assert settings.mcp_servers["notes"].command == "npx"
    assert settings.mcp_servers["notes"].args == ("-y", "notes@latest")
    assert (settings.limits.steps, settings.keep_days) == (7, 30)


def test_blocks_add_to_each_other_and_to_the_servers_in_yaml(team):
    text = f"mcpServers:\n  own: {{command: /my apps/own}}\n{STANDARD}\n{block(ENTRY, 'more')}"

    servers = paste(team, text).settings.mcp_servers

    assert list(servers) == ["own", "notes", "more"]
    assert servers["own"].command == "/my apps/own"


def test_a_vs_code_input_becomes_a_variable_to_set(team):
    home = paste(team, VS_CODE)

    [fault] = home.faults
    assert str(fault) == f"config.yaml:7: mcpServers.notes: {not_set('NOTES_KEY')}"
    filled = home.settings.mcp_servers["notes"].filled({"NOTES_KEY": "k"})
    assert (filled.url, filled.headers) == (
        "https://notes.example/mcp",
        {"Authorization": "Bearer k"},
    )


@pytest.mark.parametrize(
    ("text", "change"),
    [
        (block(ENTRY, "github.com/acme/Notes MCP"), r":5: .*rename it to Notes-MCP"),
        (block({"envFile": ".env"} | ENTRY), r":6: mcpServers.notes.envFile: remove it, store"),
        (block(ENTRY | {"disabledTools": ["delete"]}), "list the tools to keep"),
        (block({"command": "x", "args": ["${workspaceFolder}"]}), "the full path of the folder"),
        (block({"url": "https://a.example", "oauth": {"clientSecret": "a"}}), "clientId"),
        (f"{STANDARD}\n{STANDARD}", r":16: .*appears twice"),
        ('[mcp_servers.notes]\ncommand = "npx"', ":3: this block is TOML"),
    ],
)
def test_what_cannot_work_is_refused_with_the_change_to_make(team, text, change):
    with pytest.raises(HomeError, match=change):
        paste(team, text)


def test_example_values_left_in_place_are_pointed_out(team):
    entry = {"command": "x", "args": ["/path/to/dir", "<b>"], "env": {"KEY": "<YOUR_TOKEN>"}}

    faults = paste(team, block(entry)).faults

    assert [fault.field for fault in faults] == [
        "mcpServers.notes.args.0",
        "mcpServers.notes.env.KEY",
    ]


def test_a_pasted_block_outlasts_a_setting_written_by_the_wizard(team):
    paste(team, STANDARD)

    _write(team.home, ["limits", "steps"], "9")

    settings = load(team.home, team.environ).now.settings
    assert (settings.limits.steps, list(settings.mcp_servers)) == (9, ["notes"])
