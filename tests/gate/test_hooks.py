"""The owner's hooks, and the two that are shipped."""

import json
import subprocess
import sys

import pytest

from tests.gate.steps import begin, cards, results, shell, started
from tests.support.replies import tool
from tests.support.team import REPOSITORY

BODY = "A" * 64
BEGIN = "-----BEGIN {}-----".format


def hook(team, name, script, stage="pre_tool"):
    team.write(f"hooks/{stage}/{name}", f"#!/bin/sh\n{script}\n", 0o755)


def asking(reason):
    return f"""echo '{{"decision": "ask", "reason": "{reason}"}}'"""


def shipped(name, given, tool_name="shell"):
    event = json.dumps({"persona": "ops", "tool_name": tool_name, "tool_input": given, "cwd": "/"})
    argv = [sys.executable, "-S", REPOSITORY / "hooks/pre_tool" / name]
    return subprocess.run(argv, input=event, capture_output=True, text=True, env={})


def test_hooks_run_in_name_order_with_the_call_on_standard_input(team, ops):
    hook(team, "b", "echo b >> order; cat > event; env > variables")
    team.write("hooks/pre_tool/a.py", "print('a', file=open('order', 'a'))")
    team.write("hooks/pre_tool/notes.txt", "exit 2")
    for copy in ("b~", "#b#", ".b.swp"):
        hook(team, copy, "exit 2")
    begin(team, ops, tool("recall", query="x"))
    results(team, ops)
    assert team.read("order") == "a\nb\n" and "ANTHROPIC" not in team.read("variables")
    assert json.loads(team.read("event")) == {
        "persona": "ops",
        "tool_name": "recall",
        "tool_input": {"query": "x"},
        "cwd": str(team.workspace("ops")),
    }


def test_exit_2_denies_with_its_reason(team, ops):
    hook(team, "freeze", "echo not today >&2; exit 2")
    begin(team, ops, shell("ls"))
    assert results(team, ops) == ["This was denied, and did not run: hook freeze: not today"]


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        (asking("it is Friday"), "hook freeze: it is Friday"),
        ("echo oops >&2; exit 1", "exit status 1: oops"),
        ("sleep 30", "hook freeze: timed out"),
    ],
)
def test_an_ask_or_a_fault_raises_a_card_whatever_was_granted(team, script, shown):
    team.configure(limits={"hook_seconds": 1 if "sleep" in script else 10})
    hook(team, "freeze", script)
    ops = started(team, grants={"commands": ["touch"]})
    begin(team, ops, shell("touch x"))
    assert shown in ops.card().text and list(ops.card().buttons) == ["Approve", "Deny"]


def test_a_hook_saved_with_windows_line_ends_names_the_cause(team, ops):
    team.write("hooks/pre_tool/freeze", "#!/bin/sh\r\nexit 0\r\n", 0o755)
    begin(team, ops, shell("ls"))
    assert "Unix line ends" in ops.card().text


def test_a_hook_cannot_loosen(team, ops):
    hook(team, "lax", """echo '{"decision": "allow"}'""")
    begin(team, ops, shell("touch x"))
    assert "not on the whitelist" in ops.card().text


def test_an_approval_does_not_answer_an_ask_that_came_after_the_card(team, ops):
    begin(team, ops, shell("touch x"))
    ops.card()
    hook(team, "freeze", asking("frozen now"))
    ops.tap("Approve")
    assert "frozen now" in ops.card().text and not (team.workspace("ops") / "x").exists()
    ops.tap("Approve")
    assert results(team, ops) == ["(no output)"]


def test_a_hook_that_words_its_ask_anew_each_time_does_not_ask_for_ever(team, ops):
    hook(team, "clock", "echo x >> count; " + asking("run '$(wc -l < count)'"))
    begin(team, ops, shell("touch x"))
    ops.tap("Approve")
    ops.tap("Approve")
    assert results(team, ops) == ["(no output)"] and len(cards(ops)) == 2


@pytest.mark.parametrize("made", [shell("echo hi"), tool("delegate", to="dev", task="rest")])
def test_a_post_tool_hook_sees_the_result_and_speaks_to_the_model(team, made):
    team.hire("dev")
    hook(team, "lint", "cat > event; echo mind the gap >&2; exit 2", "post_tool")
    begin(team, ops := started(team), made)
    seen, remark = results(team, ops)[0].rsplit("\n", 1)
    assert remark == "[hook lint: mind the gap]"
    assert json.loads(team.read("event"))["tool_response"] == seen


def test_a_post_tool_hook_sees_a_background_command_when_it_ends(team, ops):
    hook(team, "lint", "cat >> events", "post_tool")
    begin(team, ops, shell("echo built", background=True))
    team.model.expect("ops", "Your background command")
    assert json.loads(team.read("events"))["tool_response"] == "built"


@pytest.mark.parametrize(
    "text",
    [
        f"{BEGIN('OPENSSH PRIVATE KEY')}\n{BODY}\n",
        f"key: |\r\n    {BEGIN('PRIVATE KEY')}\r\n    {BODY}\r\n",
        f"{BEGIN('RSA PRIVATE KEY')}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n{BODY}",
        f"{BEGIN('PGP PRIVATE KEY BLOCK')}\n\n{BODY}",
        json.dumps({"private_key": f"{BEGIN('PRIVATE KEY')}\n{BODY}"}),
        f'KEY = ("{BEGIN("EC PRIVATE KEY")}\\n"\n       "{BODY}\\n")',
        "first line\nsk-ant-" + "a" * 30,
        "金鑰sk-ant-" + "a" * 30,
    ],
    ids=["plain", "yaml", "encrypted", "pgp", "json", "source", "token", "chinese"],
)
def test_no_secrets_denies_a_key_however_it_is_laid_out(text):
    done = shipped("no_secrets.py", {"path": "a", "content": text}, "write_file")
    assert done.returncode == 2 and "looks like" in done.stderr and BODY not in done.stderr


@pytest.mark.parametrize(
    "given",
    [
        {"old": "ghp_" + "a" * 36, "new": "$TOKEN"},
        {"new": f"Keys begin with {BEGIN('PRIVATE KEY')} and are secret."},
        {"new": f"{BEGIN('PUBLIC KEY')}\n{BODY}"},
    ],
)
def test_no_secrets_lets_a_key_be_removed_or_spoken_of(given):
    assert shipped("no_secrets.py", given, "edit_file").returncode == 0


@pytest.mark.parametrize("given", [None, 3, "ls", ["ls"], {"command": None}])
@pytest.mark.parametrize("name", ["no_secrets.py", "force_push.py"])
def test_shipped_hooks_take_input_of_any_shape(name, given):
    done = shipped(name, given)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_no_secrets_looks_into_input_that_is_no_object():
    assert shipped("no_secrets.py", ["ghp_" + "a" * 36]).returncode == 2


@pytest.mark.parametrize(
    ("line", "asks"),
    [
        ("git push -uf origin main", True),
        ("cd x && git -C y push --force-with-lease", True),
        ("git push origin +main", True),
        ("git push origin :old", True),
        ("git push -u origin fix-df && rm -f x", False),
        ("git push --follow-tags", False),
    ],
)
def test_force_push_asks_only_before_a_destructive_push(line, asks):
    assert ('"ask"' in shipped("force_push.py", {"command": line}).stdout) == asks
