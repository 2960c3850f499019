"""Stalls in work other than hand-offs and board tasks, whose own tests cover theirs."""

import pytest

from bot.team import stall_watcher
from tests.support.pipelines import begin, ended, prompts, role, script, write
from tests.support.replies import Reply, call

DUE = {"name": "job", "when": "0 8 * * *"}
WRITER = role("writer", "request")


@pytest.fixture(autouse=True)
def _morning(team):
    team.configure(digest={"at": "off"})
    team.set_clock("2027-03-01 07:00")


def hangs():
    return Reply("never", held="start")


def outlast_the_limit(team):
    for minutes in (7 * 60, 31):
        team.advance(minutes=minutes)
        team.run(lambda app: stall_watcher.tick(app.rt))


def fire(team, **job):
    ops = team.hire("ops", schedules=[DUE | job])
    team.start()
    team.tick()
    team.set_clock("2027-03-01 08:00")
    return ops


def test_a_stalled_stage_of_a_run_asks_the_owner_once_and_can_be_tried_again(team):
    script(team, writer=[hangs(), "A draft"])
    ops = begin(team, WRITER)
    team.wait(lambda: prompts(team, "writer"), "the stage's request")
    outlast_the_limit(team)
    assert "no progress for 6 hours" in ops.card("Try again").text
    outlast_the_limit(team)
    ops.tap("Try again")
    assert ended(team).outcome == "done"
    assert len(ops.containing("no progress")) == 1


def test_a_stalled_stage_of_a_scheduled_run_asks_the_owner(team):
    script(team, writer=hangs())
    write(team, WRITER)
    ops = fire(team, pipeline="flow", task="otters")
    team.wait(lambda: prompts(team, "writer"), "the stage's request")
    outlast_the_limit(team)
    assert "no progress" in ops.card("Try again").text


def test_a_stalled_schedule_counts_as_a_failure(team):
    team.model.on("ops", "Check the disks", hangs())
    fire(team, task="Check the disks")
    team.model.expect("ops")
    outlast_the_limit(team)
    [notice] = team.run(lambda app: app.rt.journal.read.notices.since(0))
    assert "no progress" in notice.text
    [run] = team.run(lambda app: app.rt.journal.read.conversations.since("schedule", 0))
    assert run.outcome == "stalled"


def test_a_stalled_chat_offers_retry(team):
    team.model.on("ops", "hello", hangs(), "Hi")
    ops = team.hire("ops")
    team.start()
    ops.say("hello")
    team.model.expect("ops")
    outlast_the_limit(team)
    assert "no progress" in ops.card("Retry").text
    ops.tap("Retry")
    ops.expect("Hi")


def test_a_chat_that_waits_on_a_card_has_not_stalled(team):
    team.model.on("ops", "go", call("shell", command="touch x", why="asked"), "Touched")
    ops = team.hire("ops")
    team.start()
    ops.say("go")
    ops.card()
    outlast_the_limit(team)
    ops.tap("Approve")
    ops.expect("Touched")
    assert not ops.containing("no progress")


def test_a_stage_that_waits_for_its_time_or_for_the_owner_has_not_stalled(team):
    script(team, writer="A draft")
    sign_off = {"name": "ok", "sign_off": "writer", "back": {"to": "writer"}}
    ops = begin(team, WRITER | {"wait_seconds": 86400}, sign_off)
    ops.expect("flow, run")
    outlast_the_limit(team)
    team.advance(hours=24)
    ops.card("Sign off")
    outlast_the_limit(team)
    ops.tap("Sign off")
    assert ended(team).outcome == "done"
    assert not ops.containing("no progress")
