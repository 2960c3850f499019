"""Merge, Push and Discard."""

import shutil

import pytest

from bot.agent.branches import copies, offers
from bot.tools.sealed import selftest
from tests.agent.branches.project import git, program, put


@pytest.fixture
def sandbox():
    if not selftest.report().passed:
        pytest.skip("no sandbox here")


@pytest.mark.slow
def test_merge_keeps_the_owners_edits_or_says_what_is_in_the_way(team, project):
    chat, path = project.chat, project.path
    first = project.result("Change a", {"a": "first\n"})
    project.write(lambda tx: offers.reopen(tx, first))
    project.press("merge", first)
    chat.expect("gone back for changes")
    branch = project.offer(first, {"a": "second\n"})
    project.press("merge", first)
    chat.expect("earlier version")

    put(path, {"a": "mine\n", "b": "mine\n"})
    project.press("merge", branch)
    chat.expect("edits are in the way: a.")
    team.settle(ended=True)
    git(path, "checkout", "a")
    git(path, "switch", "-qc", "other")
    project.press("merge", branch)
    chat.expect("is on other")
    team.settle(ended=True)
    git(path, "switch", "-q", "main")
    (path / ".git/rebase-merge").mkdir()
    project.press("merge", branch)
    chat.expect("middle of a git rebase")
    team.settle(ended=True)
    (path / ".git/rebase-merge").rmdir()

    program(path / ".git/hooks/post-merge", "#!/bin/sh\ntouch hooked\n")
    project.press("merge", branch)
    chat.expect("Merged into main")
    assert (path / "a").read_text() == "second\n"
    assert git(path, "status", "--porcelain") == "M b"
    project.press("merge", branch)
    chat.expect("already merged")
    team.tick()
    assert not project.copy(branch).exists()
    assert not list(team.home.glob("*/branches/*"))


@pytest.mark.slow
def test_a_clash_or_a_failing_combination_changes_nothing_until_resolved(project, sandbox):
    chat, path = project.chat, project.path
    left = project.result("Left", {"a": "left\n", "left": ""})
    clashing = project.result("Clashing", {"a": "clashing\n"})
    right = project.result("Right", {"right": ""})
    fine = project.result("Fine", {"b": "fine\n"})
    for branch in (left, clashing, right, fine):
        project.press("merge", branch)
    chat.expect("the combination passed the tests: Fine")
    assert not (path / "right").exists()
    assert git(path, "status", "--porcelain") == ""

    chat.tap("resolved", chat.expect("fails the tests"))
    chat.expect("is resolving it")
    assert "! ls left right" in project.sent_back[0]
    chat.tap("resolved", chat.expect("clashes with newer work in a."))
    chat.expect("is resolving it", nth=2)
    assert project.call(copies.commit, clashing).conflicted == ["a"]
    assert (project.copy(clashing) / "b").read_text() == "fine\n"
    resolved = project.offer(clashing, {"a": "both\n"})
    project.press("merge", resolved)
    chat.expect("Merged into main", nth=3)
    assert (path / "a").read_text() == "both\n"
    assert clashing.head in git(path, "rev-list", "HEAD")
    assert "<<<<<<<" not in git(path, "log", "-p", "-m")


@pytest.mark.slow
def test_discarded_work_stays_out_and_can_be_recovered_for_a_time(team, project, sandbox):
    chat = project.chat
    parent = project.result("Parent", {"parent": "1\n"})
    child = project.result("Child", {"child": "1\n"}, parent=parent.id)
    assert (project.copy(child) / "parent").exists()
    project.press("merge", child)
    chat.expect("It builds on “Parent”")
    team.settle(ended=True)
    project.press("discard", parent)
    project.press("merge", child)
    chat.expect("Merged into main")
    assert git(project.path, "ls-files", "parent", "child") == "child"
    team.tick()
    assert not project.copy(parent).exists()

    chat.tap("Recover", chat.expect("for 14 days"))
    recovered = chat.expect("Recovered: Parent")
    assert (project.copy(project.call(copies.make, parent)) / "parent").exists()
    chat.tap("Discard", recovered)
    discarded = chat.expect("for 14 days", nth=2)
    team.advance(hours=15 * 24)
    team.tick()
    chat.tap("Recover", discarded)
    chat.expect("time to recover it has passed")
    assert not list(team.home.glob("*/branches/*"))


@pytest.mark.slow
def test_push_opens_one_draft_and_a_slow_one_holds_up_no_other_branch(team, project):
    chat, released = project.chat, project.remote / "released"
    wait = f"#!/bin/sh\nuntil [ -e {released} ]; do sleep 0.05; done\n"
    program(project.remote / "hooks/pre-receive", wait)
    branch = project.result("--Fix it", {"a": "1\n"})
    other = project.result("Other", {"b": "1\n"})
    project.press("push", branch)
    project.press("merge", other)
    chat.expect("Merged into main")
    released.touch()
    chat.expect("Draft pull request: https://git.example/pull/1")
    project.write(lambda tx: offers.reopen(tx, branch))
    branch = project.offer(branch, {"a": "2\n"})
    project.press("push", branch)
    chat.expect("Its pull request: https://git.example/pull/1")
    assert git(project.remote, "rev-parse", branch.name) == branch.head
    [created] = (project.programs / "created").read_text().splitlines()
    assert "--draft --head=retinue/1-fix-it --title=--Fix it --base=main" in created


@pytest.mark.slow
@pytest.mark.parametrize(
    ("action", "gets_through", "report"),
    [
        ("merge", True, "Merged into main"),
        ("merge", False, "your branch does not have it"),
        ("push", True, "restart came before its pull request"),
        ("push", False, "the remote does not have it"),
    ],
)
def test_a_crash_repeats_nothing_and_the_truth_is_told(team, project, action, gets_through, report):
    branch = project.result("Work", {"a": "new\n"})
    team.settle()
    team.stop()
    real, tries = shutil.which("git"), project.programs / "tries"
    effect = f'{real} "$@"' if gets_through else "true"
    crashing = f'*" {action} --quiet "*) {effect}; echo try >> {tries};'
    crashing += " while kill -0 $PPID 2>/dev/null; do sleep 0.05; done ;;"
    script = f'#!/bin/sh\ncase "$*" in {crashing} *) exec {real} "$@" ;; esac\n'
    program(project.programs / "git", script)
    team.spawn()
    project.press(action, branch)
    team.wait(tries.exists)
    team.kill()
    team.start()
    project.chat.expect(report)
    team.settle(ended=True)
    assert tries.read_text() == "try\n"
    place = project.path if action == "merge" else project.remote
    assert (branch.head in git(place, "rev-list", "--all")) == gets_through
