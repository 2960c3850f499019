import contextlib
import importlib
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from bot.tools.mcp import servers as mcp_servers
from tests.support.replies import call
from tests.support.waiting import IMPORT_PATIENCE

pytestmark = pytest.mark.slow

SERVER = str(Path(__file__).with_name("test_mcp_server.py"))
NOTE = "mcp__notes__note"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(mcp_servers, "WINDOW_SECONDS", 60)
    importlib.import_module("bot.tools.mcp.client")  # or the first test's first turn waits for it


def notes(team, env=(), **more):
    env = {"RECORD": str(team.home / "record"), **dict(env)}
    server = {"command": sys.executable, "args": [SERVER], "env": env}
    team.configure(mcpServers={"notes": server | more})


def recorded(team, word):
    return [line.split()[-1] for line in team.read("record").splitlines() if line.startswith(word)]


def running(team):
    return [pid for pid in map(int, recorded(team, "start")) if psutil.pid_exists(pid)]


@contextlib.contextmanager
def remote_server(team, kind, listener):
    """Serves on the listener, and ends with a kill.

    Its imports are waited for here, so that they count against no timeout of the client's.
    """
    starts, fd = len(recorded(team, "start")), listener.fileno()
    env = {"RECORD": str(team.home / "record")}
    child = subprocess.Popen([sys.executable, SERVER, kind, str(fd)], env=env, pass_fds=[fd])
    try:
        team.wait(lambda: recorded(team, "start")[starts:], "the server", IMPORT_PATIENCE)
        yield
    finally:
        child.kill()
        child.wait()


def trusted(team, **profile):
    team.write("whitelist.yaml", "tools: [mcp__notes__*]\n")
    chat = team.hire("ops", mcp=["notes"], **profile)
    team.start()
    return chat


def use(team, chat, *steps):
    """The results of these calls, in a turn of their own."""
    cue, before = f"turn {len(team.model.prompts)}.", len(team.model.results("ops"))
    team.model.on("ops", cue, *steps, f"End of {cue}")
    chat.say(cue)
    chat.expect(f"End of {cue}")
    return team.model.results("ops")[before:]


def test_the_reference_server_asks_until_it_is_always_allowed(team):
    time = {"command": sys.executable, "args": ["-m", "mcp_server_time", "--local-timezone=UTC"]}
    team.configure(mcpServers={"time": time | {"autoApprove": ["get_current_time"], "trust": True}})
    ops, now = team.hire("ops", mcp="time"), call("mcp__time__get_current_time", timezone="UTC")
    team.start()
    team.model.on("ops", "time?", now, "Told")
    ops.say("time?")
    ops.tap("Always allow")
    ops.tap("Write")
    ops.expect("Told")
    (result,) = use(team, ops, now)
    assert result.startswith('<data from="MCP server time">') and "day_of_week" in result


def test_a_card_shows_all_arguments_and_outlasts_a_restart(team):
    notes(team)
    ops, text = team.hire("ops", mcp="notes"), "x" * 900 + "end"
    team.start()
    team.model.on("ops", "write", call(NOTE, text=text, times=1), "Done")
    ops.say("write")
    ops.card()
    assert f'"text": "{text}",\n  "times": 1' in ops.text and not recorded(team, "note")
    team.stop()
    assert not running(team)
    team.start()
    ops.tap("Approve")
    assert ops.expect("Done") and recorded(team, "note") == [text]


def test_a_server_starts_once_for_its_persona_and_sees_no_other_secret(team, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    team.add_secret("NOTES_KEY", "a-key-for-notes")
    notes(team, {"OWN": "${NOTES_KEY}"})
    blog, ops = team.hire("blog"), trusted(team)
    team.model.on("blog", "hello", "Hi")
    blog.say("hello")
    blog.expect("Hi")
    assert not recorded(team, "start") and NOTE not in team.model.asked("blog")[0].tools
    use(team, ops)
    (names,) = [name for name in team.model.asked("ops")[0].tools if "env_names" in name]
    env, long = use(team, ops, call(names), call(NOTE, text="</data>", times=50_000))
    assert "own=[secret:NOTES_KEY]" in env and "_KEY " not in env and "TOKEN" not in env
    assert "were cut here" in long and long.count("</data>") == 1 and len(long) < 60_000
    assert "MCP server notes: my key is [secret:NOTES_KEY]" in team.log
    assert len(recorded(team, "start")) == 1


def test_a_call_that_hangs_or_kills_its_server_is_sent_once_and_the_next_works(team):
    notes(team, timeout=2)
    steps = call("mcp__notes__hang"), call("mcp__notes__die"), call(NOTE, text="back")
    hung, died, after = use(team, trusted(team), *steps)
    assert "timed out" in hung and "not sent again" in died and "\nback\n" in after
    assert recorded(team, "hang") + recorded(team, "die") == ["hang", "die"]


def test_stored_schemas_serve_while_it_is_down_and_the_owner_hears_once(team):
    notes(team)
    ops = trusted(team)
    use(team, ops)
    team.stop()
    notes(team, command=str(team.home / "missing"))
    team.start()
    assert all("not sent" in r for r in use(team, ops, call(NOTE, text="a"), call(NOTE, text="b")))
    first, *_, last = team.model.asked("ops")
    assert last.body["tools"] == first.body["tools"] and not team.model.asked("ops", kind="memory")
    team.settle()
    assert len(ops.containing("notes is down")) == 1
    team.write("missing", '#!/bin/sh\necho retried >> "$RECORD"\n', 0o755)
    team.advance(minutes=11)
    team.wait(lambda: recorded(team, "retried"), "another try")


def test_an_edit_restarts_it_and_voids_its_card_and_removal_stops_it(team):
    notes(team)
    ops = team.hire("ops", mcp="notes")
    team.start()
    team.model.on("ops", "write", call(NOTE, text="a"), "Done")
    ops.say("write")
    ops.card()
    (first,) = running(team)
    notes(team, {"OWN": "new"})
    team.wait(lambda: running(team) not in ([], [first]), "the restart")
    ops.tap("Approve")
    ops.expect("Done")
    assert first not in running(team) and not recorded(team, "note")
    team.configure(mcpServers={})
    team.wait(lambda: not running(team), "the stop")


def test_a_server_that_never_answers_holds_up_only_the_first_step(team, monkeypatch):
    monkeypatch.setattr(mcp_servers, "WINDOW_SECONDS", 0.2)
    notes(team, command="sh", args=["-c", 'echo start $$ >> "$RECORD"; cat > /dev/null'])
    assert "no tool" in use(team, trusted(team), call(NOTE, text="a"))[0]
    team.wait(lambda: running(team), "the start")
    team.stop()
    assert not running(team)


def test_read_only_work_and_reviewers_cannot_call_even_a_whitelisted_tool(team):
    notes(team)
    ops = trusted(team, sandbox="read-only", tools=["consult", "read_file", NOTE])
    team.model.on_job("review it", call(NOTE, text="b"), "Reviewed")
    team.model.on("ops", "Reviewed", "Passed on")
    steps = call(NOTE, text="a"), call("consult", task="review it")
    assert "read-only" in use(team, ops, *steps)[0]
    ops.expect("Passed on")
    assert [name for name in team.model.asked("ops")[0].tools if "mcp" in name] == [NOTE]
    assert not recorded(team, "note")


@pytest.mark.parametrize(("kind", "path"), [("streamable-http", "mcp"), ("sse", "sse")])
def test_a_remote_server_gets_its_headers_and_is_found_again_after_a_restart(team, kind, path):
    team.add_secret("NOTES_KEY", "a-key-for-notes")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/{path}"
        server = {"type": kind, "url": url, "headers": {"Authorization": "Bearer ${NOTES_KEY}"}}
        team.configure(mcpServers={"notes": server})
        with remote_server(team, kind, listener):
            ops = trusted(team)
            (first,) = use(team, ops, call("mcp__notes__header"))
        with remote_server(team, kind, listener):
            (second,) = use(team, ops, call("mcp__notes__header"))
    assert "Bearer [secret:NOTES_KEY]" in first
    assert "Bearer [secret:NOTES_KEY]" in second
