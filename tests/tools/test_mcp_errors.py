import asyncio
import socket
import sys

import pytest

from bot.app import load
from bot.channels.doctor_mcp import check_servers
from tests.support import mcp_stdio
from tests.support.loopback import Loopback
from tests.tools.test_mcp import remote_server

OAUTH = {"WWW-Authenticate": 'Bearer error="invalid_token"'}
SCOPE = {"WWW-Authenticate": 'Bearer error="insufficient_scope", scope="notes:read"'}
TOKEN = {"headers": {"Authorization": "Bearer ${NOTES_KEY}"}}


class Refusing(Loopback):
    def __init__(self, status, headers):
        self.status, self.headers = status, headers
        super().__init__()

    def respond(self, connection):
        body = {"error": f"No entry for {connection.headers.get('Authorization')}"}
        connection.send(self.status, body, self.headers)


def doctor(team, entry, mcp="notes"):
    """What doctor says of a home with this one server."""
    team.add_secret("NOTES_KEY", "a-key-for-notes")
    team.configure(mcpServers={"notes": entry})
    team.hire("ops", mcp=mcp)
    home = load(team.home, team.environ).now
    found = asyncio.run(check_servers(home))
    return "\n".join(f"{level} {home.say(phrase)}" for level, phrase in found)


@pytest.mark.parametrize(
    ("status", "headers", "entry", "wanted"),
    [
        (401, OAUTH, {"oauth": False}, "remove `oauth: false`"),
        (401, {}, {}, "a sign-in with a token"),
        (401, {}, {"type": "sse"}, "a sign-in with a token"),
        (401, OAUTH, TOKEN, "refused the token given"),
        (403, SCOPE, TOKEN, "the scope notes:read"),
        (404, {}, {}, "ends in /mcp or /sse"),
        (405, {}, {"type": "http"}, "remove `type: http`"),
        (429, {"Retry-After": 30}, {}, "Retry-After: 30"),
        (503, {}, {}, "server's side"),
    ],
)
def test_a_refusal_names_the_status_and_what_the_server_wants(team, status, headers, entry, wanted):
    with Refusing(status, headers) as server:
        said = doctor(team, {"url": f"{server.url}/mcp", **entry})

    assert said.startswith(f"✗ The MCP server notes does not work: HTTP {status}")
    assert wanted in said
    assert "No entry for" in said
    assert "a-key-for-notes" not in said


@pytest.mark.parametrize("stream", ["stderr", "stdout"])
def test_a_program_that_exits_is_quoted_without_secrets(team, stream):
    code = f"import os, sys; input(); print('Bad key', os.environ['KEY'], file=sys.{stream})"
    entry = {"command": sys.executable, "args": ["-c", code], "env": {"KEY": "${NOTES_KEY}"}}

    assert "It printed: Bad key [secret:NOTES_KEY]" in doctor(team, entry)


def test_a_missing_program_is_named(team):
    assert "no-such-npx was not found; install it" in doctor(team, {"command": "no-such-npx"})


def test_a_script_named_from_the_home_is_given_its_full_path(team):
    team.write("server.py", "")

    said = doctor(team, {"command": sys.executable, "args": ["server.py"]})

    assert f"write {team.home / 'server.py'} for server.py" in said


def test_doctor_counts_tools_and_names_what_goes_unused(team):
    entry = mcp_stdio.entry(team, tools={"find": {}, "research_task": {}})

    unassigned, answers, withheld = doctor(team, entry, mcp=[]).splitlines()

    assert "add `mcp: [notes]`" in unassigned
    assert answers == "✓ The MCP server notes answers. Tools offered: 1."
    assert "research_task" in withheld


@pytest.mark.slow
def test_an_sse_server_is_reached_without_its_type(team):
    with socket.create_server(("127.0.0.1", 0)) as listener, remote_server(team, "sse", listener):
        said = doctor(team, {"url": f"http://127.0.0.1:{listener.getsockname()[1]}/sse"})

    assert said.startswith("✓")


def test_the_owner_reads_the_status_in_the_chat(team):
    with Refusing(401, OAUTH) as server:
        team.configure(mcpServers={"notes": {"url": f"{server.url}/mcp"}})
        ops = team.hire("ops", mcp="notes")
        team.model.on("ops", "hello", "Hi")
        team.start()
        ops.say("hello")

        assert ops.expect("HTTP 401 Unauthorized: it wants a sign-in")


@pytest.mark.slow
def test_the_doctor_command_fails_on_a_server_that_does_not_work(team):
    team.configure(mcpServers={"notes": {"command": "no-such-npx"}})
    team.hire("ops", mcp="notes")

    done = team.cli("doctor")

    assert "✗ The MCP server notes does not work" in done.stdout
    assert done.returncode != 0
