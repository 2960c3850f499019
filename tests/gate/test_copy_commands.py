"""Nothing that work in a copy does reaches the owner's checkout without a card."""

from dataclasses import replace

import pytest

from bot.gate import sealing
from bot.gate.gate import Case
from bot.gate.paths import Bounds
from bot.gate.verdict import Decision
from bot.home.loader import Loader
from bot.tools.base import Action
from bot.tools.workspaces import Workspace

WHITELIST = """\
tools: [files__write]
commands:
  - {command: make test, writes: true, pass: [make test], ask: [make clean]}
  - {command: docker compose up, writes: true, pass: [docker compose up], ask: [docker rm]}
"""


@pytest.fixture
def case(team, tmp_path, monkeypatch):
    monkeypatch.setattr(sealing, "works", lambda: True)
    team.hire("dev")
    team.write("whitelist.yaml", WHITELIST)
    home = Loader(team.home).now
    workspace = Workspace(tmp_path / "project", tmp_path / "copy")
    workspace.directory.mkdir()
    bounds = Bounds(workspace.directory, home.root, "dev")
    return Case(home, home.personas["dev"], workspace, bounds, [])


def judge(case, line, outside=False):
    return case.judge("shell", False, Action(line, command=line, outside=outside))


@pytest.mark.parametrize(("line", "outside"), [("make test", True), ("docker compose up", False)])
def test_a_whitelisted_command_asks_before_it_leaves_the_sandbox(case, line, outside):
    in_place = replace(case.workspace, project=case.workspace.directory)
    assert judge(replace(case, workspace=in_place), line, outside).decision is Decision.ALLOW
    assert [why.key for why in judge(case, line, outside).reasons] == ["result.leaves_copy"]


def test_a_reviewers_whitelisted_command_is_sealed(case):
    verdict = judge(replace(case, reviewing=True), "make test")
    assert verdict.decision is Decision.ALLOW
    assert verdict.permit.sealed


def test_an_allowed_tool_asks_only_if_it_names_the_project(case):
    elsewhere = Action("write", "/notes/a", opaque=True)
    inside = Action("write", f"{case.workspace.project}/a", opaque=True)
    assert case.judge("files__write", False, elsewhere).decision is Decision.ALLOW
    assert case.judge("files__write", False, inside).decision is Decision.ASK
