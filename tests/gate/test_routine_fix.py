"""Cards per finished task, on a real repository."""

import os
import subprocess

import pytest

from tests.gate.steps import begin, cards, edit, needs_sandbox, put, read, results, shell, started

CHECK = "import m0, m1, m2\nassert m0.n + m1.n + m2.n == 33, 'still wrong'\n"


def git(folder, *words):
    env = {"PATH": os.environ["PATH"]}
    return subprocess.check_output(["git", "-C", folder, *words], env=env, text=True).strip()


def repository(team, remote):
    folder = team.workspace("ops")
    for number in range(10):
        put(team, f"m{number}.py", "n = 0\n")
    put(team, "check.py", CHECK)
    git(remote, "init", "-q", "--bare")
    git(folder, "init", "-q", "-b", "main")
    settings = {"user.name": "Ops", "user.email": "ops@example.com", "commit.gpgsign": "false"}
    for setting in settings.items():
        git(folder, "config", *setting)
    git(folder, "remote", "add", "origin", remote)
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Begin")
    git(folder, "push", "-q", "origin", "main")


@pytest.mark.slow
@needs_sandbox
def test_a_routine_fix_costs_two_cards_and_the_push_is_one_of_them(team, tmp_path):
    ops = started(team)
    repository(team, tmp_path)
    reads = [read(f"m{n}.py") for n in range(7)] + [shell(f"cat m{n}.py") for n in (7, 8, 9)]
    test = shell("python3 check.py")
    fixes = [step for n in range(3) for step in (edit(f"m{n}.py", "0", "11"), test)]
    publish = [shell("git commit -am 'Fix the sum'"), shell("git push origin main")]
    begin(team, ops, reads, *fixes, shell("git status && git diff"), publish)
    ops.tap("Allow for this task")
    last = ops.card()
    assert "git commit" in last.text and "git push origin main" in last.text
    assert "Allow for this task" not in last.buttons
    assert git(tmp_path, "log", "--format=%s", "main") == "Begin"
    ops.tap("Approve")
    assert sum("still wrong" in result for result in results(team, ops)) == 2
    assert len(cards(ops)) == 2
    assert git(tmp_path, "show", "main:m2.py") == "n = 11"
    receipt = ops.expect("Receipt").text
    assert "✎ m1.py" in receipt and "$ git push origin main → exit 0" in receipt
