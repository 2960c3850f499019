"""`retinue doctor --live`."""

import os
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from bot.cli import doctor as command
from tests.support.local_context import LocalContext
from tests.support.replies import HttpError, call

pytestmark = pytest.mark.slow

MCP_SERVER = str(Path(__file__).parents[1] / "tools" / "test_mcp_server.py")


def calls_a_tool(prompt):
    return "OK" if prompt.results else call("recall", query="test")


@pytest.fixture
def ops(team):
    team.model.default = calls_a_tool
    return team.hire("ops")


@pytest.fixture
def doctor(team, monkeypatch, capsys):
    """Runs the command in this process, where the starter files have been parsed already."""
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_TOKEN"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("RETINUE_HOME", str(team.home))

    def run(live=True):
        with pytest.raises(SystemExit) as ended:
            command.doctor(live=live)
        stdout, stderr = capsys.readouterr()
        assert not any(secret in stdout + stderr for secret in team.secrets)
        return SimpleNamespace(returncode=int(ended.value.code), stdout=stdout, stderr=stderr)

    return run


def use(team, *providers):
    team.use(*providers)
    team.model.default = calls_a_tool


def serve(team, chat):
    """Start the service, and have one real turn."""
    team.model.on("ops", "hello", "Hello to you.")
    team.start()
    chat.say("hello")
    chat.expect("Hello to you.")


def test_the_model_gets_a_chats_own_prompt_and_tools_and_a_second_step(team, ops):
    serve(team, ops)
    done = team.cli("doctor", "--live")
    real, first, second = team.model.prompts[:1] + team.model.prompts[-2:]
    assert done.returncode == 0, done.stdout + done.stderr
    assert first.body["stream"] and second.results
    assert (first.system, first.body["tools"]) == (real.system, real.body["tools"])
    assert "✓ The service is polling" in done.stdout
    ops.tap("Approve")
    ops.expect("Nothing was run")
    team.settle(ended=True)


def test_what_the_model_calls_is_not_run_and_the_spend_is_recorded(team, ops, doctor):
    team.model.default = call("remember", text="planted")
    done = doctor()
    assert done.returncode == 0, done.stdout + done.stderr
    assert "planted" not in team.read("memory/ops.md")
    cost = team.cli("cost").stdout
    assert "ops" in cost and "claude-sonnet" in cost


def test_without_the_service_the_card_is_sent_once_and_a_tap_waits_for_it(team, ops, doctor):
    done = doctor()
    assert "The service is not running" in done.stdout
    assert not ops.bot.called("getUpdates")
    ops.tap("Deny")
    team.start()
    ops.expect("Nothing was run")
    team.settle(ended=True)
    assert len(ops.containing("Test card")) == 1


def test_test_cards_that_nobody_taps_close_themselves(team, ops, doctor):
    doctor()
    doctor()
    team.start()
    ops.expect("This test is over")
    team.advance(hours=2)
    ops.expect("This test is over", nth=2)
    team.settle(ended=True)


def test_a_card_that_telegram_refuses_is_a_fault_and_is_not_sent_later(team, ops, doctor):
    ops.bot.blocked = True
    done = doctor()
    assert done.returncode == 1
    assert "blocked by the user" in done.stdout and "press Start" in done.stdout
    ops.bot.blocked = False
    team.start()
    team.settle(ended=True)
    assert not ops.messages


def test_fallbacks_reviewers_and_pipeline_models_are_tried_once_for_each_tool_list(
    team, ops, doctor
):
    use(team, "groq")
    team.configure(fallback=["groq/spare"], board={"evaluator": "groq/judge"})
    team.hire("twin")
    team.hire("triplet")  # ops is the secretary, and so has one tool more than these two
    team.hire("reader", tools=["recall"], fallback=[])
    stage = "{name: draft, role: Writes, model: groq/stage, prompt: Write.}"
    team.write("pipelines/note.yaml", f"stages: [{stage}]\n")
    done = doctor()
    tried = [prompt.body["model"] for prompt in team.model.prompts if prompt.results]
    assert Counter(tried) == {"big": 3, "spare": 2, "judge": 1, "stage": 1}
    assert "tools of triplet, twin" in done.stdout


def test_a_refused_second_step_gives_the_providers_reason_and_a_remedy(team, ops, doctor):
    refusal = HttpError(400, "invalid_request_error", "Invalid widget in block 3")
    team.model.default = lambda prompt: refusal if prompt.results else calls_a_tool(prompt)
    assert doctor(live=False).stdout.count("It was not asked anything") == 2
    assert not team.model.prompts
    done = doctor()
    assert done.returncode == 1
    assert "Invalid widget in block 3" in done.stdout and "another model" in done.stdout


def test_a_model_that_only_talks_fails(team, ops, doctor):
    team.model.default = "I would call recall."
    done = doctor()
    assert done.returncode == 1
    assert "made none" in done.stdout and "I would call recall." in done.stdout


def test_a_tool_that_the_provider_refuses_is_named_in_place_of_a_tick(team, ops, doctor):
    refusal = HttpError(400, "invalid_request_error", "tools.3: bad schema")
    team.model.default = lambda prompt: refusal if "shell" in prompt.tools else calls_a_tool(prompt)
    done = doctor()
    [line] = [line for line in done.stdout.splitlines() if "claude-sonnet" in line]
    assert line.startswith("! ")
    assert "is not offered shell" in line
    assert "bad schema" in line


def test_mcp_tools_are_offered_and_the_services_server_is_left_running(team, ops):
    record = {"RECORD": str(team.home / "record")}
    server = {"command": sys.executable, "args": [MCP_SERVER], "env": record}
    team.configure(mcpServers={"notes": server})
    chat = team.hire("ops", mcp=["notes"])
    serve(team, chat)
    team.wait(lambda: team.service.app.rt.servers.listings, "the server's tools", 60)
    pid = int(team.read("record").splitlines()[0].split()[-1])
    team.cli("doctor", "--live")
    assert "mcp__notes__note" in team.model.prompts[-1].tools
    assert psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("provider", "tokens", "expected"),
    [
        ("ollama", 4096, "! ollama/big has only 4,096 tokens"),
        ("ollama", 32768, "✓ ollama/big has 32,768 tokens"),
        ("llama.cpp", 1024, "✗ llama.cpp/big has only 1,024 tokens"),
    ],
)
def test_a_local_models_context_is_measured(team, ops, doctor, provider, tokens, expected):
    use(team, provider)
    LocalContext(team.model, tokens)
    assert expected in doctor().stdout
