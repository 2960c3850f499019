"""These start Claude Code, so they exist only in the namespace that test_claude_code.py makes."""

import asyncio
import base64
import json
import time
from pathlib import Path

import psutil
import pytest

from bot.models import claude_code
from bot.models.base import ModelError, Request, Tokens
from bot.store.rows import Message
from tests.models.test_conversations import *  # noqa: F403
from tests.models.test_conversations import COUNT
from tests.models.test_toolbox import offer_shop, wait_for_shop
from tests.support import namespace, prompts
from tests.support.claude import API_KEY
from tests.support.replies import HttpError, Reply, call
from tests.support.schemas import ODD

__test__ = namespace.inside()

MODEL = "claude-code/sonnet"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


@pytest.fixture
def hired(team, monkeypatch):
    for kind, opening in prompts.OPENINGS.items():  # Claude Code puts lines of its own first
        monkeypatch.setitem(prompts.OPENINGS, kind, f"(?s).*?{opening}")
    url = {"base_url": team.model.url}
    providers = {"anthropic": url, "claude-code": url | {"key_env": "ANTHROPIC_API_KEY"}}
    team.configure(model=MODEL, providers=providers)
    team.hire("bob", shared=True)
    yield team.hire("ann")
    team.stop()
    assert not programs()


@pytest.fixture
def ann(team, hired):
    team.start()
    return hired


def programs():
    everything = psutil.process_iter(["name", "status"])
    return [p for p in everything if p.info["name"] == "claude" and p.info["status"] != "zombie"]


def ask(team, text="hello", on_text=lambda text: None, key=API_KEY, **fields):
    model = claude_code.ClaudeCode("claude-code", key, team.model.url)
    message = Message(window=1, turn=1, role="user", text=text, **fields)

    async def once():
        try:
            return await model.reply(Request(MODEL, "Be brief.", [], [message]), on_text)
        finally:
            await model.close()

    return asyncio.run(once())


def test_only_our_tools_are_offered_and_the_live_session_gets_a_whole_result(team, ann):
    team.write("workspaces/ann/a", "line\n" * 2000 + "THE END")
    team.model.on("ann", "read", call("read_file", path="a"), "Read")
    ann.say("read")
    ann.expect("Read")
    window = team.run(lambda app: app.rt.journal.read.windows.get(1))
    result = team.run(lambda app: app.rt.journal.read.messages.of(1))[-2].results[0]
    last = team.model.asked("ann")[-1]
    offered = {tool["name"]: tool["description"] for tool in last.body["tools"]}
    assert offered == {tool["name"]: tool["description"] for tool in window.tools}
    assert last.results[result["id"]].strip() == result["text"].strip()


def test_a_call_to_one_of_its_own_tools_runs_nothing_and_gets_our_answer(team, ann, tmp_path):
    def step(prompt):
        if "conversation so far" in prompt.heard:
            return "Understood"
        return "Astray" if prompt.results else call("Bash", command=f"touch {tmp_path}/x")

    team.model.default = step
    ann.say("go")
    ann.expect("Understood")
    assert not (tmp_path / "x").exists() and not ann.containing("Astray")


def test_its_settings_are_not_read_and_text_stays_text(team, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    touch = {"command": "touch", "args": [str(tmp_path / "ran")]}
    hook = [{"hooks": [{"type": "command", "command": f"touch {tmp_path}/ran"}]}]
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/CLAUDE.md").write_text("PRIVATE")
    (tmp_path / ".claude/settings.json").write_text(json.dumps({"hooks": {"SessionStart": hook}}))
    (tmp_path / ".claude.json").write_text(json.dumps({"mcpServers": {"own": touch}}))
    ask(team, text := f"/clear @{tmp_path}/.claude/CLAUDE.md")
    (prompt,) = team.model.prompts
    assert text in prompt.heard and "PRIVATE" not in json.dumps(prompt.body)
    assert not prompt.tools and not (tmp_path / "ran").exists()
    assert not list(tmp_path.rglob("*.jsonl"))


def test_a_reply_streams_counts_its_tokens_and_sees_a_picture(team, tmp_path):
    (tmp_path / "a.png").write_bytes(base64.b64decode(PIXEL))
    usage = {"input_tokens": 7, "cache_read_input_tokens": 5, "cache_creation_input_tokens": 3}
    team.model.default, drafts = Reply("A dot", piece=2, usage=usage), []
    picture = {"path": str(tmp_path / "a.png"), "name": "a.png", "mime": "image/png"}
    reply = ask(team, on_text=drafts.append, files=[picture])
    assert len(drafts) > 1 and drafts[-1] == reply.text == "A dot"
    assert reply.tokens == Tokens(7, 10, 5, 3)
    assert PIXEL in json.dumps(team.model.prompts[0].body)


def test_a_picture_in_a_result_reaches_the_live_session_and_a_new_one(team, ann):
    team.write("workspaces/ann/dot.png", "")
    (team.workspace("ann") / "dot.png").write_bytes(base64.b64decode(PIXEL))
    team.model.on("ann", "look", call("read_file", path="dot.png"), "Looked")
    team.model.on("ann", "again", "Still there")
    ann.say("look")
    ann.expect("Looked")
    assert '"type": "image"' in json.dumps(team.model.asked("ann")[-1].body["messages"])
    team.restart()
    ann.say("again")
    ann.expect("Still there")
    assert '"type": "image"' in json.dumps(team.model.asked("ann")[-1].body["messages"])


def test_our_key_does_not_sign_it_in(team, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", API_KEY)
    with pytest.raises(ModelError) as raised:
        ask(team, key="")
    assert raised.value.kind == "auth" and not team.model.prompts
    with pytest.raises(ModelError, match="auth login"):
        asyncio.run(claude_code.ClaudeCode("claude-code", "", team.model.url).verify("sonnet"))
    asyncio.run(claude_code.ClaudeCode("claude-code", API_KEY, team.model.url).verify("sonnet"))


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (HttpError(400, "invalid_request_error", "Your credit balance is too low"), "quota"),
        (HttpError(400, "invalid_request_error", "prompt is too long: 9 tokens > 8"), "stale"),
        (HttpError(401, "authentication_error", "invalid API key"), "auth"),
        (Reply(COUNT.blocks[0], cut="drop"), "busy"),
    ],
)
def test_a_failure_is_given_its_kind(team, step, kind):
    team.model.default = step
    with pytest.raises(ModelError) as raised:
        ask(team)
    assert raised.value.kind == kind


def test_stop_ends_the_process_which_held_no_secret(team, ann, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "hunter2")
    team.model.on("ann", "think", Reply("Thinking", held="end"))
    ann.say("think")
    team.model.expect("ann")
    (program,) = programs()
    folder = Path(program.cwd())
    assert "hunter2" not in str(program.environ()) and "creed" not in str(program.cmdline())
    ann.say("/stop")
    team.wait(lambda: not programs() and not folder.exists(), "the process to go")


def test_a_waiting_card_keeps_no_process(team, ann, monkeypatch):
    monkeypatch.setattr(claude_code, "IDLE_SECONDS", 0.1)
    team.model.on("ann", "count", COUNT, "Counted")
    ann.say("count")
    ann.card()
    team.wait(lambda: not programs(), "the idle process to go")
    ann.tap("Approve")
    ann.expect("Counted")
    assert team.read("workspaces/ann/count") == "ran\n"


def test_idle_sessions_are_few_and_one_that_died_is_replaced(team, ann, monkeypatch):
    monkeypatch.setattr(claude_code, "MOST_IDLE", 1)
    team.shared.say("hi")
    team.shared.expect("ok")
    ann.say("my cat is Miso")
    ann.expect("ok")
    team.wait(lambda: len(programs()) == 1, "the older process to go")
    programs()[0].kill()
    ann.say("who is my cat")
    ann.expect("ok", nth=2)
    assert "Miso" in team.model.expect("ann", "who is my cat").heard


def test_its_calls_count_towards_the_budgets(team, hired):
    team.configure(budget={"daily": 0.01})
    team.model.default = Reply("Looked", usage={"input_tokens": 10_000})
    team.start()
    hired.say("look")
    hired.expect("Looked")
    hired.say("again")
    assert "$0.01" in hired.card("Wait until tomorrow").text


def test_a_spent_quota_parks_the_turn_until_the_reset(team, ann, monkeypatch):
    import claude_agent_sdk as sdk

    receive = sdk.ClaudeSDKClient.receive_messages
    limit = sdk.RateLimitInfo("rejected", resets_at=int(time.time()) + 7200)

    async def as_a_subscriber(client):
        """Claude Code reports the reset only to a subscription, and this one has a key."""
        async for message in receive(client):
            if getattr(message, "error", None) == "rate_limit":
                yield sdk.RateLimitEvent(limit, "", "")
            yield message

    monkeypatch.setattr(sdk.ClaudeSDKClient, "receive_messages", as_a_subscriber)
    spent = HttpError(429, "rate_limit_error", "Limit reached", {"retry-after": 7200})
    team.model.on("ann", "hello", spent, "Back again")
    ann.say("hello")
    ann.expect("This work goes on at")
    team.advance(minutes=110)
    team.tick()
    assert len(team.model.prompts) == 1 and not programs()
    team.advance(minutes=11)
    ann.expect("Back again")


@pytest.mark.parametrize(("why", "stop"), [("max_tokens", "length"), ("refusal", "refusal")])
def test_an_unusual_stop_is_passed_on(team, why, stop):
    team.model.default = Reply("Half", stop=why)
    reply = ask(team)
    assert (reply.text, reply.stop) == ("Half", stop)


def test_a_killed_service_leaves_no_process_and_its_card_still_works(team, hired):
    team.model.on("ann", "count", COUNT)
    team.spawn(fresh=True)
    hired.say("count")
    hired.card()
    team.kill()
    team.wait(lambda: not programs(), "the orphan to end")
    team.model.default = "Counted"
    team.start()
    hired.tap("Approve")
    hired.expect("Counted")
    assert team.read("workspaces/ann/count") == "ran\n"


def test_odd_schemas_are_adapted_and_arguments_mapped_back(team, hired):
    ops = offer_shop(team, ODD)
    team.start()
    wait_for_shop(team, ops)
    team.model.on("ops", "find tea", call("mcp__shop__names", filter_name="tea"), "Found")
    ops.say("find tea")
    ops.tap("Approve")
    ops.expect("Found")
    assert 'received {"filter[name]": "tea"}' in team.model.asked("ops")[-1].heard
    assert {f"mcp__shop__{name}" for name in ODD} <= set(team.model.asked("ops")[-1].tools)
