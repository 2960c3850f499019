"""Tasks that step aside, wait for each other, or are paused."""

import json

import pytest

from bot.store.board import Task
from bot.work.board import dependencies, waiting
from tests.support.replies import Reply, call, tool
from tests.work.test_board import WRITE, desk, evaluator, part, plan, reaches, row, verdict

__all__ = ["desk"]

LOOK = call("read_file", path="a.py")
EDITS = {"grants": {"edits": True}}


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("#ann after 3: Deploy", (["ann"], [3], "Deploy")),
        ("After tasks #3, 4 and 5：#ann Deploy", (["ann"], [3, 4, 5], "Deploy")),
        ("after 3 failed logins: lock it", ([], [], "after 3 failed logins: lock it")),
        ("after 10:30 restart it", ([], [], "after 10:30 restart it")),
    ],
)
def test_only_numbers_and_a_colon_make_a_new_task_wait(typed, expected):
    assert dependencies.split_opening(typed) == expected


@pytest.mark.parametrize(
    ("isolate", "running", "waits"),
    [(False, 1, True), (True, 1, False), (True, 2, True)],
)
def test_an_isolated_persona_does_several_tasks_up_to_the_projects_limit(
    team, desk, isolate, running, waits
):
    team.configure(isolation={"at_once": 2})
    desk(ann={"isolate": isolate})
    task = Task(title="Next", assignee="ann")
    busy = [task] * running
    found = team.run(lambda app: waiting.obstacle(app.rt.journal.read, app.rt.home, task, busy))
    assert bool(found) is waits


@pytest.mark.slow
def test_the_command_line_links_pauses_and_resumes_tasks(team, desk):
    evaluator(team, verdict("met"), verdict("met"))
    desk()
    team.cli("task", "pause")
    team.cli("task", "add", "#ann One")
    assert "result of task 1" in team.cli("task", "add", "--after", "1", "#bob", "Two").stdout
    refused = team.cli("task", "after", "1", "2")
    assert refused.returncode and "1 → 2 → 1" in refused.stderr
    team.cli("task", "pause", "2")
    assert "Still paused: task 2" in team.cli("task", "resume").stdout
    reaches(team, "done", 1)
    assert "Two · bob · paused" in team.cli("task", "list").stdout
    team.cli("task", "resume", "2")
    reaches(team, "done", 2)


def test_a_part_that_asks_steps_aside_for_the_same_personas_next_part(team, desk):
    team.model.on("secretary", "Both", plan(part("ONE", "ann"), part("TWO", "ann")))
    team.model.on("ann", "Do ONE", call("ask", question="Which colour?"), "Asked.")
    evaluator(team, verdict("met"))
    chat = desk()
    chat.say("/task Both")
    reaches(team, "done", 3)
    assert row(team, 2).state == "doing"


def test_a_task_on_a_card_lets_the_next_write_in_its_project(team, desk):
    outside = call("read_file", path=str(team.workspace("bob") / "notes.txt"))
    other_write = call("write_file", path="b.py", content="y = 1\n", why="asked")
    team.model.on("ann", "STUCK", WRITE, outside, "Read.")
    team.model.on("ann", "NEXT", other_write, "Written.")
    evaluator(team, call("read_file", path="b.py"), verdict("met"))
    chat = desk(ann=EDITS, at_once=1)
    chat.say("/task #ann STUCK")
    chat.say("/task #ann NEXT")
    chat.expect("Task 2 is done")
    assert row(team).state == "doing"


def test_a_task_waits_for_another_and_hears_when_that_one_is_blocked_or_cancelled(team, desk):
    team.model.on("ann", "FIRST", "The port is 8123.")
    evaluator(team, *[verdict("met")] * 3)
    chat = desk(offer={"edits": False})
    chat.say("/board pause")
    chat.say("/task #ann FIRST")
    assert "board is paused" in chat.expect("Task 1 is on the board").text
    chat.say("/task #bob after 1: SECOND")
    chat.expect("Task 2 starts from the result of task 1")
    chat.say("/task 1 after 2")
    chat.expect("1 → 2 → 1")
    chat.say("/task after 9: Nothing")
    chat.expect("no task 9")
    chat.say("/stop task 1")
    assert "which is blocked" in chat.expect("Task 2 is blocked").text
    chat.say("/task 1 retry")
    reaches(team, "todo", 2)

    chat.say("/task #ann Unwanted")
    chat.say("/task #ann after 3: FOURTH")
    chat.say("/task 3 cancel")
    lost = chat.expect("Task 4 is blocked")
    assert "was cancelled" in lost.text
    chat.tap("Start without task 3", on=lost)
    chat.expect("Task 4 waits for no other task")
    assert not team.model.prompts

    chat.say("/board resume")
    chat.expect("Task 2 is done")
    assert "The port is 8123." in team.model.asked("bob")[0].text
    reaches(team, "done", 4)


def test_a_paused_task_stays_paused_when_the_one_that_it_needs_is_retried(team, desk):
    evaluator(team, verdict("met"))
    chat = desk()
    for command in ("/board pause", "/task #ann One", "/task #bob after 1: Two", "/task 2 pause"):
        chat.say(command)
    chat.say("/stop task 1")
    reaches(team, "blocked")
    team.tick()
    chat.say("/task 1 retry")
    chat.say("/board resume")
    chat.expect("Task 1 is done")
    team.tick()
    assert row(team, 2).flow.paused
    assert row(team, 2).state == "todo"


def test_a_plan_may_wait_for_an_earlier_task_but_not_for_itself(team, desk):
    def waiting_for(number):
        return json.dumps(json.loads(plan(part("LATER", "bob"))) | {"waits_for": [number]})

    team.model.on("ann", "EARLY", held := Reply("Early result.", held="start"))
    team.model.on("secretary", "Build on it", waiting_for(2))
    team.model.on("secretary", "2 → 2", waiting_for(1))
    evaluator(team, verdict("met"), verdict("met"))
    chat = desk()
    chat.say("/task #ann EARLY")
    chat.say("/task Build on it")
    team.wait(lambda: (task := row(team, 2)) and task.needs == [1], "the plan")
    assert "1: EARLY" in team.model.asked("secretary")[0].text
    assert not team.model.asked("bob")
    held.release()
    chat.expect("Task 2 is done")
    assert "Early result." in team.model.asked("bob")[0].text


def test_a_paused_task_frees_its_project_is_no_stall_and_outlasts_a_restart(team, desk):
    last_write = tool("write_file", path="last.py", content="z = 1\n", why="asked")
    other_write = call("write_file", path="b.py", content="y = 1\n", why="asked")
    last_step = Reply(last_write, held="start")
    team.model.on("ann", "SLOW", WRITE, last_step, "Written.")
    team.model.on("ann", "NEXT", other_write, "Also written.")
    evaluator(team, LOOK, verdict("met"), LOOK, verdict("met"))
    chat = desk(ann=EDITS, at_once=1)
    chat.say("/task #ann SLOW")
    team.wait(lambda: len(team.model.asked("ann")) == 2, "the second step")
    chat.say("/task 1 pause")
    paused = chat.expect("Task 1 is paused")
    last_step.release()
    chat.say("/task #ann NEXT")
    chat.expect("Task 2 is done")
    team.restart()
    team.advance(hours=7)
    chat.say("/status")
    assert "paused" in chat.expect("SLOW", 3).text
    assert not (team.workspace("ann") / "last.py").exists()
    chat.tap("Resume task 1", on=paused)
    chat.expect("Task 1 is done")
    assert (team.workspace("ann") / "last.py").exists()
    assert not chat.containing("no progress")
