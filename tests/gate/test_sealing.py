"""Sealed work: one tap for a task, and nothing beyond the sandbox."""

import subprocess
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from bot.gate import sealing
from tests.gate.steps import (
    begin,
    cards,
    edit,
    needs_sandbox,
    put,
    read,
    results,
    shell,
    started,
    write,
)
from tests.support import pipelines
from tests.support.replies import Reply, tool

GRANT = "Allow for this task"
SEALED = {"sealed": True}


def running(word):
    return any(word in (one.info["cmdline"] or ()) for one in psutil.process_iter(["cmdline"]))


@pytest.mark.slow
@needs_sandbox
def test_one_tap_covers_any_command_and_edit_until_the_task_ends(team, ops):
    script = shell("cat <<'E' > try.sh\necho made > made\nE")
    begin(team, ops, script, shell("sh try.sh"), write("a"), shell("for f in *.sh; do rm $f; done"))
    assert "run any command and edit any file" in ops.card().text
    ops.tap(GRANT)
    assert "the task's sandbox" in results(team, ops)[0]
    assert sorted(path.name for path in team.workspace("ops").glob("[!.]*")) == ["a", "made"]
    begin(team, ops, shell("touch e"), task="another job")
    assert "touch e" in ops.card().text


@needs_sandbox
def test_the_sandbox_decides_what_a_named_path_reaches(team, ops):
    put(team, ".env", "WORD=hush\n")
    begin(team, ops, shell("cat .env ../../config.yaml; touch ../../planted .git/planted"))
    ops.tap(GRANT)
    [result] = results(team, ops)
    assert "hush" not in result
    assert "owners" not in result
    assert not (team.home / "planted").exists()
    assert not (team.workspace("ops") / ".git/planted").exists()


@needs_sandbox
def test_the_card_names_what_undo_cannot_take_back(team, ops):
    put(team, "node_modules/left-pad/index.js")
    begin(team, ops, shell("touch a"))
    assert "node_modules/" in ops.card().text


@needs_sandbox
@pytest.mark.parametrize("call", [shell("touch ../left", outside=True), shell("git -C . push")])
def test_a_command_that_must_leave_gets_its_own_card(team, call):
    ops = started(team, grants=SEALED)
    begin(team, ops, call)
    assert GRANT not in ops.card().buttons


@needs_sandbox
def test_an_approved_command_leaves_and_the_next_is_sealed_again(team):
    ops = started(team, grants=SEALED)
    begin(team, ops, shell("touch ../left", outside=True), shell("touch ../stayed"))
    assert "outside the sandbox" in ops.card().text
    ops.tap("Approve")
    results(team, ops)
    assert (team.home / "workspaces/left").exists()
    assert not (team.home / "workspaces/stayed").exists()


@needs_sandbox
def test_file_tools_still_ask_beyond_the_projects_ordinary_files(team):
    ops = started(team, grants=SEALED)
    put(team, ".git/config")
    (team.workspace("ops") / "link").symlink_to(team.home / "workspaces")
    asks = [write(".git/config"), write(".env"), write("link/other"), read("link/other")]
    begin(team, ops, *asks)
    for _ in asks:
        assert list(ops.card().buttons) == ["Approve", "Deny"]
        ops.tap("Deny")


@needs_sandbox
def test_denials_apply_inside(team):
    (team.home / "whitelist.yaml").write_text("deny: {commands: [touch]}\n")
    ops = started(team, grants=SEALED)
    begin(team, ops, shell("for f in a; do touch $f; done"))
    assert "denied" in results(team, ops)[0]


def test_read_only_work_stays_read_only(team):
    ops = started(team, grants=SEALED, sandbox="read-only")
    begin(team, ops, shell("touch a"), write("b"))
    assert all("denied" in result for result in results(team, ops))


def test_without_a_sandbox_a_standing_grant_falls_back_to_cards(team, monkeypatch):
    monkeypatch.setattr(sealing, "works", lambda: False)
    ops = started(team, grants=SEALED)
    begin(team, ops, shell("touch a"))
    assert "run touch with any arguments" in ops.card().text


@needs_sandbox
def test_a_narrower_grant_runs_in_the_same_boundary(team):
    ops = started(team, grants={"commands": ["sh run.sh"]})
    other = put(team, "../other/notes", "private")
    put(team, "run.sh", f"echo ran; cat {other}")
    begin(team, ops, shell("sh run.sh"))
    [result] = results(team, ops)
    assert "ran" in result
    assert f"{other}: No such file" in result


@needs_sandbox
def test_grants_lists_and_revokes_a_tasks_sealed_grant(team, ops):
    begin(team, ops, write("a"), shell("mkdir b", outside=True), write("c"))
    ops.tap(GRANT)
    waiting = ops.card()
    ops.say("/grants")
    ops.tap("Revoke", ops.expect("may run any command"))
    ops.expect("Grants revoked: 1")
    ops.tap("Approve", waiting)
    assert "+++ c" in ops.card().text


@pytest.mark.slow
@needs_sandbox
def test_file_tools_and_commands_share_the_tasks_own_tmp(team, ops):
    path = Path("/tmp") / f"scratch-{uuid4()}"
    calls = [write(path, "one\n"), shell(f"echo two >> {path}"), edit(path, "one", "1"), read(path)]
    begin(team, ops, *calls, shell(f"cat {path}"))
    ops.tap(GRANT)
    assert results(team, ops)[-2:] == ["1\ntwo", "1\ntwo"]
    assert len(cards(ops)) == 1
    assert not path.exists()


@needs_sandbox
def test_a_link_in_the_tasks_tmp_leads_no_file_tool_out(team):
    ops = started(team, grants=SEALED)
    other = put(team, "../other/notes", "private")
    begin(team, ops, shell(f"ln -s {other} /tmp/link"), read("/tmp/link"), write("/tmp/link"))
    assert all("link out" in result for result in results(team, ops)[1:])
    assert other.read_text() == "private"


@needs_sandbox
def test_a_server_lasts_from_one_command_to_the_next_and_ends_with_the_task(team):
    ops = started(team, grants=SEALED)
    seconds = str(uuid4().int % 10**8 + 10**8)

    begin(team, ops, shell(f"sleep {seconds} >/dev/null 2>&1 &"), shell("ps ax"))
    assert seconds in results(team, ops)[1]
    ops.wait(lambda: not running(seconds), "the server to end")


@needs_sandbox
def test_revoking_the_grant_kills_the_tasks_servers(team, ops):
    seconds = str(uuid4().int % 10**8 + 10**8)
    begin(team, ops, shell(f"sleep {seconds} >/dev/null 2>&1 &"), shell("mkdir b", outside=True))
    ops.tap(GRANT)
    ops.card()
    ops.wait(lambda: running(seconds), "the server to start")
    ops.say("/grants all")
    ops.expect("Grants revoked: 1")
    ops.wait(lambda: not running(seconds), "the server to end")


@pytest.mark.slow
@needs_sandbox
def test_one_tap_covers_a_hand_off_in_that_project_only(team, tmp_path):
    (project := tmp_path / "project").mkdir()
    team.hire("dev", workspace=str(project))
    far = team.hire("far")
    ops = started(team, workspace=str(project))
    team.model.on("dev", "your part", Reply(shell("touch by-dev")), "Made")
    team.model.on("far", "far part", Reply(shell("touch by-far")))
    team.model.on("ops", "Made", Reply(tool("delegate", to="far", task="far part")), "Asked")
    begin(team, ops, shell("touch by-ops"), tool("delegate", to="dev", task="your part"))
    ops.tap(GRANT)
    [card] = team.wait(lambda: cards(far) + cards(ops)[1:])
    assert "touch by-far" in card.text
    assert (project / "by-dev").exists()


def assert_ran_sealed_and_spared(huge):
    assert huge.with_name("made").exists()
    assert not (huge.parent.parent / "left").exists()
    assert huge.stat().st_size == 11_000_000


REACHING = "touch made ../left; : > huge; true"


@needs_sandbox
def test_a_schedules_grant_seals_its_work_and_protects_what_undo_cannot_restore(team):
    team.configure(timezone="UTC", digest={"at": "off"})
    team.set_clock("2027-03-01 07:00")
    job = {"name": "job", "when": "0 8 * * *", "task": "Tidy", "grants": SEALED}
    ops = started(team, schedules=[job])
    huge = put(team, "huge", "x" * 11_000_000)
    team.model.on("ops", "is due now", Reply(shell(REACHING)), "Tidied")
    team.tick()
    team.set_clock("2027-03-01 08:00")
    team.tick()
    ops.expect("Tidied")
    assert_ran_sealed_and_spared(huge)


@needs_sandbox
def test_a_pipelines_grant_does_the_same(team):
    stage = {"name": "tidy", "calls": {"shell": {"command": REACHING}}}
    pipelines.write(team, stage, grants=SEALED)
    ops = started(team)
    huge = put(team, "huge", "x" * 11_000_000)
    ops.say("/run flow go")
    pipelines.ended(team)
    assert_ran_sealed_and_spared(huge)


@needs_sandbox
def test_the_receipt_names_what_a_scripts_process_wrote_between_commands(team):
    ops = started(team, grants=SEALED)
    put(team, "serve.sh", "(until [ -e go ]; do sleep 0.02; done; touch late) >/dev/null 2>&1 &")
    begin(team, ops, shell("sh serve.sh"), shell("mkdir b", outside=True))
    ops.card()
    go = put(team, "go")
    ops.wait(go.with_name("late").exists, "the late write")
    ops.tap("Deny")
    assert "? late" in ops.expect("Receipt").text


@needs_sandbox
def test_reading_git_works_in_a_subfolder_of_a_repository(team, tmp_path):
    (folder := tmp_path / "repository/app").mkdir(parents=True)
    (folder / "a.txt").touch()
    subprocess.run(["git", "init", "-q"], cwd=folder.parent, check=True)
    ops = started(team, grants=SEALED, workspace=str(folder))
    begin(team, ops, shell("touch b.txt"), shell("git status --short -uall"))
    assert "?? b.txt" in results(team, ops)[1]
