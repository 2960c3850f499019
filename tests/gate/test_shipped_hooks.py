"""An unmodified starter hook runs inside the service, and says what its process would."""

import json
import subprocess
import sys

import pytest

from bot.gate import shipped_hooks
from tests.gate.steps import begin, results, started, write
from tests.support.team import REPOSITORY

HOOKS = sorted((REPOSITORY / "hooks/pre_tool").glob("*.py"))
TOKEN = "ghp_" + "a" * 36


def event(command):
    return json.dumps({"tool_name": "shell", "tool_input": {"command": command}})


@pytest.mark.parametrize("hook", HOOKS, ids=lambda hook: hook.stem)
@pytest.mark.parametrize("command", ["ls", "git push -f", f"echo {TOKEN}"])
def test_it_answers_as_its_process_does(hook, command):
    argv = [sys.executable, "-S", hook]
    expected = subprocess.run(argv, input=event(command), capture_output=True, text=True)
    done = shipped_hooks.run(hook, event(command))
    assert done, "add the hook's new SHA-256 to DIGESTS"
    assert done.status == expected.returncode
    assert (done.output, done.errors) == (expected.stdout, expected.stderr)


def test_an_edited_copy_needs_a_process(tmp_path):
    edited = tmp_path / HOOKS[0].name
    edited.write_bytes(HOOKS[0].read_bytes() + b"sys.exit(2)\n")
    assert shipped_hooks.run(edited, event("ls")) is None


@pytest.mark.parametrize("padding", [0, shipped_hooks.MAX_EVENT_CHARS])
def test_a_token_is_denied_in_a_short_call_and_in_a_long_one(team, padding):
    team.copy("hooks")
    ops = started(team)
    begin(team, ops, write("a.txt", " " * padding + TOKEN))
    assert "looks like a GitHub" in results(team, ops)[0]
