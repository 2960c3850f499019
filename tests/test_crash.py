"""A short crash campaign, and its oracle shown evidence of each kind of harm."""

import random

import pytest

from benchmarks.crash import campaign
from benchmarks.crash_model import LEDGER, entry
from benchmarks.crash_oracle import Oracle
from benchmarks.crash_owner import KINDS, OLD_MEMORY, Owner
from benchmarks.crash_project import Project
from benchmarks.repositories import git
from bot.store.migrate import migrate
from tests.support.chat import OWNER


@pytest.mark.slow
@pytest.mark.long
def test_a_few_kills_break_no_rule():
    report = campaign(kills=4, seed=1)
    assert report["violations"] == []
    assert report["kills"]["total"] == 4
    assert report["jobs"].keys() >= set(KINDS)


LINE = f"- {entry('J0000')}\n"


@pytest.mark.parametrize(
    ("kind", "shown", "ledger", "memory", "rule"),
    [
        ("chat", [], "", OLD_MEMORY, "message lost"),
        (
            "chat",
            ["done J0000 (reply 1)", "done J0000 (reply 2)"],
            "",
            OLD_MEMORY,
            "answered twice",
        ),
        ("command", ["done J0000"], "J0000\nJ0000\n", OLD_MEMORY, "action run twice"),
        ("command", ["done J0000"], "", OLD_MEMORY, "action lost"),
        ("memory", ["done J0000"], "", OLD_MEMORY, "memory entry lost or doubled"),
        ("memory", ["done J0000"], "", OLD_MEMORY + LINE * 2, "memory entry lost or doubled"),
        ("memory", ["done J0000"], "", OLD_MEMORY + LINE[:-5], "memory torn"),
    ],
    ids=["lost", "twice", "rerun", "not run", "forgotten", "doubled", "torn"],
)
def test_the_oracle_names_the_harm(team, kind, shown, ledger, memory, rule):
    owner = Owner(team, random.Random(1))
    owner.jobs, owner.approved = {"J0000": (kind, "ops")}, {"J0000": True}
    migrate(team.home / "state.db")
    team.write(f"workspaces/ops/{LEDGER}", ledger)
    team.write("workspaces/ops/J0000.txt", "J0000\n")
    team.write("memory/ops.md", memory)
    for text in shown:
        owner.chats["ops"].bot.api_sendMessage({"chat_id": OWNER, "text": text})
    assert [broken for broken, _ in Oracle(team, owner).at_end()] == [rule]


def commit_file(project):
    (project.checkout / "J0000.txt").write_text("J0000\n")
    git(project.checkout, "add", "J0000.txt")
    git(project.checkout, "commit", "--message", "Build")


def merge_twice(project):
    commit_file(project)
    git(project.checkout, "commit", "--allow-empty", "--message", "Build again")


def push(project):
    git(project.checkout, "push", "--quiet", "origin", "main:refs/heads/retinue/1-j0000")


def push_and_open_two_requests(project):
    push(project)
    project.pull_requests.write_text("--head=retinue/1-j0000\n" * 2)


@pytest.mark.parametrize(
    ("tapped", "happening", "rule"),
    [
        ("Discard", commit_file, "checkout touched before Merge"),
        ("Merge", merge_twice, "merged twice"),
        ("Merge", lambda project: None, "merge or push lost"),
        ("Discard", push, "pushed untapped"),
        ("Push", push_and_open_two_requests, "pushed twice"),
    ],
)
def test_the_oracle_names_the_harm_to_a_project(team, tapped, happening, rule):
    project = Project(team, random.Random(1))
    project.tapped[tapped].add("J0000")
    happening(project)
    assert {broken for broken, _ in project.at_end()} == {rule}
