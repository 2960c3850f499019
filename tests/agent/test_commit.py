"""Committing and pushing on one card, against a bare repository in a folder."""

import os
import subprocess

import pytest

from bot.agent.commit import proposal
from tests.gate.steps import begin, cards, edit, needs_sandbox, put, results, shell, write
from tests.support.replies import tool

pytestmark = needs_sandbox
LINES = "".join(f"line {number}\n" for number in range(1, 10))


def commit(**more):
    return tool("commit", message="Fix the app", **more)


class Project:
    def __init__(self, folder, remote):
        self.folder, self.remote = folder, remote

    def git(self, *words):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(["git", *words], cwd=self.folder, env=env, capture_output=True)
        assert not done.returncode, done.stderr
        return done.stdout.decode()

    def pushed(self):
        return self.git(f"--git-dir={self.remote}", "log", "--format=%s", "main").splitlines()

    def subjects(self):
        return self.git("log", "--format=%s").splitlines()


@pytest.fixture
def project(team, tmp_path):
    for name in ("app", "mine", "staged", "old"):
        put(team, name, LINES)
    put(team, ".gitignore", "*.log\n")
    put(team, "test.sh", "echo 3 passed\n")
    project = Project(team.workspace("ops"), tmp_path / "remote.git")
    project.git("init", "-q", "--bare", str(project.remote))
    project.git("init", "-q", "-b", "main")
    project.git("config", "user.name", "Owner")
    project.git("config", "user.email", "owner@example.test")
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    project.git("remote", "add", "origin", str(project.remote))
    project.git("push", "-qu", "origin", "main")
    return project


@pytest.fixture
def ops(team, project):
    chat = team.hire("ops", grants={"sealed": True})
    team.start()
    return chat


@pytest.mark.slow
def test_one_card_commits_and_pushes_only_the_task_s_changes(team, ops, project):
    put(team, "app", LINES.replace("line 9", "owner's line"))
    put(team, "mine", "owner's edit\n")
    put(team, "staged", "owner's staged edit\n")
    project.git("add", "staged")
    change = shell("rm old; echo x > run.log; echo new > 'a *b'; chmod +x 'a *b'")
    begin(team, ops, edit("app", "line 1", "fixed"), change, shell("sh test.sh"), commit(push=True))
    card = ops.card()
    assert "+fixed" in card.text
    assert "owner's" not in card.text
    assert "sh test.sh → exit 0: 3 passed" in card.text
    assert "No file has changed since" in card.text
    assert "Your own edits stay uncommitted in: app" in card.text
    assert project.subjects() == ["Start"]

    team.restart()
    ops.tap("Approve", card)
    assert "Pushed to origin" in results(team, ops)[-1]
    assert project.pushed() == ["Fix the app", "Start"]
    assert project.git("show", "--name-status", "--format=") == "A\ta *b\nM\tapp\nD\told\n"
    assert project.git("show", "HEAD:app") == LINES.replace("line 1", "fixed")
    assert project.git("ls-tree", "HEAD", "a *b").startswith("100755")
    assert project.git("status", "--short") == " M app\n M mine\nM  staged\n"
    assert len(cards(ops)) == 1
    assert ".git" not in ops.expect("Receipt").text


def test_the_card_shows_a_failed_test_and_what_changed_after_it(team, ops, project):
    failing = shell("echo 'echo 1 failed; exit 1' > test.sh; sh test.sh | tail -1")
    begin(team, ops, failing, shell("echo later >> app"), commit())
    text = ops.card().text
    assert "1 failed" in text
    assert "exit 1:" in text
    assert "Changed since that test: app" in text


@pytest.mark.slow
def test_a_later_message_commits_earlier_work_once(team, ops, project):
    begin(team, ops, write("new"))
    results(team, ops)
    begin(team, ops, commit(), commit(), task="keep it")
    card = ops.card()
    assert "No test was run" in card.text
    put(team, "new", "the owner's, after the card\n")
    ops.tap("Approve", card)
    assert "no uncommitted changes" in results(team, ops, 2)[-1]
    assert project.git("show", "HEAD:new") == "new\n"
    assert project.pushed() == ["Start"]


@pytest.mark.slow
def test_a_card_is_void_once_the_branch_has_moved(team, ops, project):
    begin(team, ops, write("new"), commit(push=True))
    card = ops.card()
    project.git("commit", "-qm", "Private", "--allow-empty")
    ops.tap("Approve", card)
    results(team, ops)
    assert project.subjects() == ["Private", "Start"]
    assert project.pushed() == ["Start"]


@pytest.mark.slow
def test_a_failed_push_is_repeated_without_a_second_commit(team, ops, project):
    away = project.remote.rename(project.remote.with_name("away"))
    begin(team, ops, write("new"), commit(push=True), commit(push=True))
    ops.tap("Approve", ops.card())
    again = ops.card()
    assert "Earlier commits that this pushes too (1)" in again.text
    away.rename(project.remote)
    ops.tap("Approve", again)
    assert "The push did not succeed" in results(team, ops)[1]
    assert project.pushed() == ["Fix the app", "Start"]


def test_edits_that_touch_the_owner_s_are_refused_without_a_card(team, ops, project):
    put(team, "app", LINES.replace("line 1", "the owner's"))
    begin(team, ops, edit("app", "the owner's", "the task's"), commit())
    assert "in app your changes cannot be separated" in results(team, ops)[-1]
    assert not cards(ops)


@pytest.mark.slow
def test_nothing_that_the_task_wrote_is_run_or_hides_its_diff(team, ops, project, tmp_path):
    project.git("config", "core.hooksPath", ".husky")
    for key in ("core.fsmonitor", "filter.tidy.clean", "diff.tidy.textconv"):
        project.git("config", key, ".husky/pre-commit")
    script = (
        f"mkdir .husky; for hook in pre-commit pre-push reference-transaction post-index-change; "
        f"do printf '#!/bin/sh\\ntouch {tmp_path}/ran\\n' > .husky/$hook; done; chmod +x .husky/*; "
        "printf 'mine filter=tidy diff=tidy\\napp -diff\\n' > .gitattributes; touch mine; "
        "echo visible >> app; git init -q inner; echo x > inner/file"
    )
    begin(team, ops, shell(script), commit(push=True))
    card = ops.card()
    assert "+visible" in card.text
    assert "git hooks will not run" in card.text
    assert "inner/file" in card.text
    ops.tap("Approve", card)
    results(team, ops)
    assert project.pushed() == ["Fix the app", "Start"]
    assert "inner" not in project.git("ls-tree", "--name-only", "HEAD")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("include.path", "../common.cfg"),
        ("core.sshCommand", "./ssh.sh"),
        ("remote.origin.url", "mirror.git"),
    ],
)
def test_settings_that_lead_git_into_the_project_are_refused(team, ops, project, key, value):
    project.git("config", key, value)
    begin(team, ops, write("common.cfg", "[user]\nname = Task\n"), commit(push=True))
    assert "Use git through shell" in results(team, ops)[-1]
    assert not cards(ops)


@pytest.mark.slow
def test_line_endings_are_converted_as_git_would(team, ops, project):
    project.git("config", "core.autocrlf", "true")
    put(team, "app", LINES.replace("\n", "\r\n"))
    begin(team, ops, shell("sed -i.log 's/line 1/fixed/' app"), commit())
    ops.tap("Approve", ops.card())
    results(team, ops)
    assert project.git("show", "HEAD:app") == LINES.replace("line 1", "fixed")


def test_a_persona_that_is_denied_git_push_cannot_push_this_way(team, project):
    rule = "\npersonas:\n  ops: {deny: {commands: [git push]}}\n"
    team.write("whitelist.yaml", team.read("whitelist.yaml").replace("\npersonas:\n", rule))
    ops = team.hire("ops", grants={"sealed": True})
    team.start()
    begin(team, ops, write("new"), commit(push=True))
    assert "This was denied" in results(team, ops)[-1]
    assert not cards(ops)


@pytest.mark.slow
def test_the_owner_s_staged_edit_of_the_same_file_stays_staged(team, ops, project):
    put(team, "app", LINES.replace("line 9", "staged line"))
    project.git("add", "app")
    begin(team, ops, edit("app", "line 1", "fixed"), commit())
    ops.tap("Approve", ops.card())
    results(team, ops)
    assert project.git("show", "HEAD:app") == LINES.replace("line 1", "fixed")
    assert project.git("status", "--short") == "M  app\n"


def test_a_file_is_not_read_through_a_folder_that_became_a_link(tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "notes").write_text("private")
    (tmp_path / "docs").symlink_to(other)
    assert proposal._on_disk(other / "notes", None)
    assert proposal._on_disk(tmp_path / "docs/notes", None) is None
