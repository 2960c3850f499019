"""Whitelisted git asks before it obeys a nested repository that sealed work could have made."""

import subprocess

import pytest

from bot.gate.gate import explain_line
from bot.gate.verdict import Decision
from bot.home.loader import Loader


def git(folder, line):
    settings = "-c user.name=Ann -c user.email=ann@example.org -c protocol.file.allow=always"
    argv = ["git", *settings.split(), *line.split()]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)


def repository(folder):
    (folder / "src").mkdir(parents=True)
    for line in ("init -q", "commit -qm first --allow-empty"):
        git(folder, line)
    return folder


@pytest.fixture
def project(team):
    team.hire("ops")
    return repository(team.workspace("ops"))


def asks(team, line):
    home = Loader(team.home).now
    return explain_line(home, home.personas["ops"], line).decision is Decision.ASK


def test_a_nested_repository_with_a_filter_asks(team, project):
    nested = repository(project / "sub")
    git(nested, "remote add origin https://git.test/sub")
    lines = ["git -C sub status", "cd sub/src && git log"]
    assert not any(asks(team, line) for line in lines)
    git(nested, "config filter.x.clean cat")
    assert all(asks(team, line) for line in lines)
    assert not asks(team, "git status")
    git(project, "add sub")
    assert asks(team, "git status")
    assert asks(team, "git -C src diff")


def test_a_nested_repository_that_leads_out_of_the_workspace_asks(team, project, tmp_path):
    other = repository(tmp_path / "other")
    (project / "src/.git").write_text(f"gitdir: {other}/.git\n")
    assert asks(team, "git -C src log")
    git(project, f"clone -q --shared {other} shared")
    assert asks(team, "git -C shared log")


def test_the_owners_submodule_does_not_ask(team, project, tmp_path):
    git(project, f"submodule -q add {repository(tmp_path / 'lib')} lib")
    assert not asks(team, "git status")
    assert not asks(team, "git -C lib status")
