"""Isolated work: from its copy, through its checks, to the one message that offers it."""

import json

import pytest

from bot.gate import sealing
from bot.work.results.evidence import without_secrets
from tests.agent.branches.project import commit, git, new_repository
from tests.gate.steps import needs_sandbox
from tests.support.lessons import drafts, teach
from tests.support.replies import Reply, call, tool

SUITE = "if grep -rq broken --include='*.txt' .; then echo 1 failed; exit 3; fi; echo all green\n"
EVALUATOR = "You are an evaluator"
PIPELINE = """\
description: One edit
stages:
  - {name: edit, role: You are the editor., tools: [shell], inputs: request}
"""


def shell(command):
    return call("shell", command=command, why="for the task")


def verdict(*results):
    rows = [{"number": n, "result": x, "evidence": "SEEN"} for n, x in enumerate(results, 1)]
    return json.dumps({"criteria": rows})


def results_in(chat, label="Merge"):
    return [m for m in chat.messages if label in m.buttons | m.former_buttons]


def result(team, chat, nth=1, label="Merge"):
    return team.wait(lambda: results_in(chat, label)[nth - 1 :], f"result {nth}")[0]


@pytest.fixture
def project(team):
    return new_repository(team.home.parent / "project", {"suite.sh": SUITE})


@pytest.fixture
def dev(team, project):
    return team.hire("dev", workspace=str(project), isolate=True, tests="sh suite.sh")


@pytest.mark.slow
@needs_sandbox
def test_a_hand_off_is_repaired_offered_revised_and_merged(team, dev, project):
    lead = team.hire("lead")
    team.model.on(
        "lead", "go", call("delegate", to="dev", task="Add a", criteria=["a is"]), "Sent."
    )
    team.model.on("dev", "Add a", shell("echo broken > a.txt"), "Wrote it.")
    team.model.on("dev", "1 failed", shell("echo one > a.txt"), "Mended it.")
    team.model.on("dev", "say two", shell("echo two > a.txt"), "Changed it.")
    team.model.on_job(EVALUATOR, verdict("met"), verdict("met", "met"))
    team.start()
    lead.say("go")
    first = result(team, lead)
    assert list(first.buttons) == ["Merge", "Push", "Discard"]
    for part in ("Add a", "a.txt", "all green", "1 of 1 criteria", "$", "Mended it."):
        assert part in first.text
    team.model.expect("lead", "is not merged")
    team.settle(ended=True)
    lead.say("/stop")
    lead.reply(first, "say two")
    second = result(team, lead, 2)
    assert "2 of 2 criteria" in second.text
    assert not (project / "a.txt").exists()
    lead.tap("Merge", second)
    team.wait((project / "a.txt").exists, "the merge")
    team.settle(ended=True)
    assert git(project, "show", "main:a.txt") == "two"
    assert not results_in(lead, "Undo")
    assert not results_in(lead, "Approve")
    correction = team.run(lambda app: app.rt.journal.read.lessons.get(1))
    assert (correction.persona, correction.said) == ("dev", "say two")
    assert "Add a" not in correction.summary  # a model wrote that, so no lesson is drawn from it


@pytest.mark.slow
@needs_sandbox
def test_a_task_that_keeps_failing_is_a_failure_and_a_reply_resumes_it(team, dev, project):
    team.configure(isolation={"rounds": 2})
    team.model.on("dev", "Add a", shell("echo broken > a.txt"), "Wrote it.")
    team.model.on("dev", "1 failed", "It cannot be helped.")
    team.model.on("dev", "use sed", shell("sed -i s/broken/fine/ a.txt"), "Mended it.")
    team.model.on("dev", "Copy it", shell("cp a.txt b.txt"), "Copied it.")
    team.model.on_job(EVALUATOR, verdict("met", "met"), verdict("met"))
    team.start()
    dev.say("/task #dev Add a")
    failure = result(team, dev, label="Discard")
    assert list(failure.buttons) == ["Discard"]
    assert "exit 3" in failure.text
    assert "1 failed" in failure.text
    dev.reply(failure, "use sed")
    assert "a.txt" in result(team, dev).text
    dev.say("/task #dev after 1: Copy it")
    assert "b.txt" in result(team, dev, 2).text
    dev.say("/task 1")
    dev.expect("waits on the branch")
    assert git(project, "status", "--short") == ""


@pytest.mark.slow
@needs_sandbox
def test_a_run_is_finished_by_its_persona_and_a_schedule_without_changes_only_reports(
    team, project
):
    schedules = [{"name": "look", "when": "hourly", "task": "Look around"}]
    dev = team.hire("dev", workspace=str(project), isolate=True, schedules=schedules)
    team.write("pipelines/edit.yaml", PIPELINE)
    team.model.on_job("You are the editor", shell("echo draft > a.txt"), "Drafted.")
    team.model.on("dev", "yours to finish", shell("echo final > a.txt"), "Finished.")
    team.model.on("dev", "Look around", shell("ls"), "All quiet.")
    team.model.on_job(EVALUATOR, verdict("unmet"), "Hm.", "Hm.", "Hm.")
    team.start()
    dev.say("/run edit @dev write a")
    offered = result(team, dev)
    for part in ("Finished.", "Not tested", "Not reviewed"):
        assert part in offered.text
    team.advance(hours=1)
    assert dev.expect("All quiet.").buttons == {}
    team.wait(lambda: not (team.home / "workspaces/.copies/2").exists(), "the copy's removal")
    assert len(results_in(dev, "Discard")) == 1


@pytest.mark.slow
@needs_sandbox
def test_work_beyond_the_limit_waits_and_stopped_work_is_kept(team, dev):
    team.configure(isolation={"at_once": 1})
    lead = team.hire("lead")
    both = Reply(tool("delegate", to="dev", task="Job A"), tool("delegate", to="dev", task="Job B"))
    team.model.on("lead", "go", both, "Sent.")
    team.model.on("dev", "Job", shell("echo half > a.txt"), shell("sleep 100"))
    team.start()
    lead.say("go")
    team.model.expect("dev", nth=2)
    lead.say("/status")
    assert len({"Job A" in prompt.text for prompt in team.model.asked("dev")}) == 1
    lead.say("/stop")
    kept = result(team, lead, label="Discard")
    assert "a.txt" in kept.text
    assert "Not tested" in kept.text
    lead.tap("Discard", kept)
    lead.say("never leave half a file")
    team.settle()
    teach(team, file="memory/dev.md")
    lead.say("/lessons")
    assert "You discarded “Job" in lead.card("Keep").text
    assert "never leave half a file" in drafts(team)[0].heard


@pytest.mark.parametrize("lacks", ["a repository", "a sandbox"])
def test_work_that_cannot_have_a_copy_asks_despite_standing_grants(team, monkeypatch, lacks):
    folder = team.home.parent / "project"
    if lacks == "a sandbox":
        new_repository(folder, {"suite.sh": SUITE})
        monkeypatch.setattr(sealing, "works", lambda: False)
    folder.mkdir(exist_ok=True)
    team.hire("dev", workspace=str(folder), isolate=True, grants={"sealed": True, "edits": True})
    lead = team.hire("lead")
    team.model.on("lead", "go", call("delegate", to="dev", task="Add a"), "Sent.")
    team.model.on(
        "dev", "Add a", call("write_file", path="a.txt", content="a", why="asked"), "Wrote it."
    )
    team.start()
    lead.say("go")
    lead.expect("cannot work in a copy")
    assert "a.txt" in lead.card().text
    assert not (folder / "a.txt").exists()


def test_a_diff_holds_no_secret():
    key = "A" * 64
    diff = (
        "diff --git a/.env b/.env\n+WORD=hush\n"
        "diff --git a/app.py b/app.py\n+url = 'https://me:Pa55word9@host'\n+kept = 1\n"
        f"diff --git a/notes b/notes\n+-----BEGIN PRIVATE KEY-----\n+{key}\n"
    )
    shown = without_secrets(diff)
    assert "+kept = 1" in shown
    for secret in ("hush", "Pa55word9", key):
        assert secret not in shown


@needs_sandbox
def test_hiring_for_a_repository_offers_isolation(team, project):
    chat = team.hire("secretary", shared=True)
    team.start()
    chat.say(f"/hire shop {project}")
    chat.tap("Give each task its own copy")
    chat.expect("now does each task in its own copy")
    assert "isolate: true" in team.read("personas/shop.md")


@pytest.mark.slow
@needs_sandbox
def test_a_clash_goes_back_to_the_task_on_the_same_branch(team, dev, project):
    team.model.on("dev", "Add a", shell("echo theirs > a.txt"), "Wrote it.")
    team.model.on("dev", "The owner comments", "Left it.")
    team.model.on("dev", "Conflict markers remain", shell("echo both > a.txt"), "Resolved it.")
    team.model.on_job(EVALUATOR, verdict("met"), verdict("met", "met"))
    team.start()
    dev.say("/task #dev Add a")
    first = result(team, dev)
    commit(project, {"a.txt": "mine\n"})
    dev.tap("Merge", first)
    dev.tap("Have it resolved")
    second = dev.expect("Resolved it.")
    assert "retinue/1-add-a" in second.text
    assert (project / "a.txt").read_text() == "mine\n"
    dev.tap("Merge", second)
    team.wait(lambda: git(project, "show", "main:a.txt") == "both", "the merge")
