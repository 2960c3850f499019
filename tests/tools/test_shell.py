"""The `shell` tool: its environment, its limits and its sandbox."""

import os
import time

import psutil
import pytest

from bot.tools import sandbox
from tests.gate.steps import begin, cards, needs_sandbox, put, results, shell, started

READ_ONLY = """
commands:
  - {command: printenv, pass: printenv, ask: printenv x}
  - {command: touch a, pass: touch a, ask: touch b}
  - {command: sh net.sh, pass: sh net.sh, ask: sh}
  - {command: sh net.sh seen, network: true, pass: sh net.sh seen, ask: sh}
"""


def running(word):
    return [p for p in psutil.process_iter(["cmdline"]) if word in (p.info["cmdline"] or [])]


def test_a_command_gets_only_listed_secrets_and_only_once_approved(team, monkeypatch):
    monkeypatch.setenv("STRAY_TOKEN", "of the service")
    team.write("whitelist.yaml", READ_ONLY)
    team.add_secret("DEPLOY_KEY", "deploy-key-0001")
    team.add_secret("OTHER_KEY", "other-key-0002")
    ops = started(team, env=["DEPLOY_KEY"])
    begin(team, ops, shell("printenv"), shell("env"))
    assert "It gets these secrets: DEPLOY_KEY" in ops.card().text
    ops.tap("Approve")
    unasked, approved = results(team, ops)
    assert "PATH=" in unasked and "DEPLOY_KEY" not in unasked
    assert "DEPLOY_KEY=[secret:DEPLOY_KEY]" in approved
    for name in ("OTHER_KEY", "ANTHROPIC", "TOKEN", "STRAY"):
        assert name not in unasked + approved


@pytest.mark.slow
def test_the_time_limit_kills_everything_and_reports_the_output_so_far(team):
    team.configure(limits={"command_seconds": 1})
    ops, long = started(team), f"60.{time.time_ns()}"
    begin(team, ops, shell(f"echo begun; setsid sleep {long} & sleep {long}"))
    ops.tap("Approve")
    [result] = results(team, ops)
    assert "Timed out" in result and "begun" in result
    team.wait(lambda: not running(long))


def test_stop_kills_a_running_command(team, ops):
    begin(team, ops, shell(f"sleep {(long := f'60.{time.time_ns()}')}; touch x"))
    ops.tap("Approve")
    team.wait(lambda: running(long))
    ops.say("/stop")
    team.wait(lambda: not running(long))
    assert "did not finish" in ops.expect("Receipt").text


def test_output_is_capped_noted_when_empty_and_ends_with_a_failure(team, ops):
    lines = ["seq 500000", "true", "cat", "ls absent 2>/dev/null", "echo " + "x" * 100_000]
    begin(team, ops, [*map(shell, lines)])
    long, empty, no_input, failed, refused = results(team, ops)
    assert len(long) < 16_200 and "were cut here" in long and long.endswith("500000")
    assert empty == no_input == "(no output)" and failed.endswith("[exit status 2]")
    assert "at most 100,000 bytes" in refused and not cards(ops)


def test_pretty_printing_json_runs_no_code_of_the_workspace(team, ops):
    put(team, "json/__init__.py", "print('ran')")
    put(team, "a.json", '{"a":1}')
    begin(team, ops, shell("python3 -m json.tool a.json"))
    assert results(team, ops) == ['{\n    "a": 1\n}']


@needs_sandbox
def test_a_whitelisted_command_cannot_write_and_has_the_network_only_by_its_rule(team):
    team.write("whitelist.yaml", READ_ONLY)
    ops = started(team)
    put(team, "net.sh", "readlink /proc/self/ns/net")
    begin(team, ops, [shell("touch a"), shell("sh net.sh"), shell("sh net.sh seen")])
    wrote, without, kept = results(team, ops)
    assert "exit status 1" in wrote and not (team.workspace("ops") / "a").exists()
    assert without != kept == os.readlink("/proc/self/ns/net")  # noqa: PTH115


@needs_sandbox
def test_sandbox_workspace_confines_approved_commands(team):
    ops = started(team, sandbox="workspace")
    begin(team, ops, shell("touch inside ../../outside"))
    ops.tap("Approve")
    results(team, ops)
    assert (team.workspace("ops") / "inside").exists() and not (team.home / "outside").exists()


def test_sandbox_workspace_refuses_to_run_unconfined(team, monkeypatch):
    monkeypatch.setattr(sandbox, "available", lambda: False)
    ops = started(team, sandbox="workspace")
    begin(team, ops, shell("touch x"))
    ops.tap("Approve")
    assert "bubblewrap does not work" in results(team, ops)[0]


def test_a_read_only_persona_is_denied_without_a_card(team):
    ops = started(team, sandbox="read-only", grants={"commands": ["touch"]})
    begin(team, ops, shell("touch x"))
    assert "read-only" in results(team, ops)[0]
