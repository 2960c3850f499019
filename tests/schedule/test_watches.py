import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from itertools import count

import pytest

from bot.home.timetable import ScheduleSpec
from bot.schedule import changes
from bot.store.schedules import Reading
from tests.support.pipelines import prompts, role, script, write
from tests.support.replies import HttpError, call

START = datetime(2027, 3, 1, 7, 0)
TABLES = ("chains", "conversations", "letters", "turns", "windows", "messages", "calls", "outbox")


@pytest.fixture
def an_hour(team):
    """Sets the clock, and returns a function that lets the next hourly run happen."""
    team.configure(timezone="Europe/Berlin", digest={"at": "off"})
    team.set_clock(f"{START:%F %H:%M}")
    hours = count(1)

    def advance():
        team.set_clock(f"{START + timedelta(hours=next(hours)):%F %H:%M}")
        team.tick()

    return advance


def watching(team, command, status="green", **more):
    watch = {"name": "build", "when": "hourly", "watch": command, "task": "Find out why"}
    ops = team.hire("ops", schedules=[watch | more])
    team.write("workspaces/ops/status", status)
    team.start()
    team.tick()
    return ops


def row_counts(team):
    [path] = team.home.rglob("state.db")
    with closing(sqlite3.connect(path)) as db:
        return {name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in TABLES}


@pytest.mark.slow
def test_a_watch_is_free_until_a_change_and_then_fires_once(team, an_hour):
    padding = "the same line\n" * 10_000
    ops = watching(team, "touch checked; cat status", f"{padding}green\n{padding}")
    ops.tap("Approve")
    team.tick()
    rows = row_counts(team)
    an_hour()
    an_hour()
    assert row_counts(team) == rows
    ops.say("/digest")
    team.settle()
    assert "build" not in ops.messages[-1].text
    assert not team.model.prompts

    team.model.on("ops", "Find out why", "A test broke", "It is fixed")
    team.write("workspaces/ops/status", f"{padding}red\n{padding}")
    an_hour()
    assert "-green\n+red" in team.model.asked("ops")[0].latest
    team.restart()
    an_hour()
    assert len(ops.containing("A test broke")) == 1
    assert len(team.model.asked("ops")) == 1

    team.write("workspaces/ops/status", "green")
    an_hour()
    assert "A test broke" in team.model.asked("ops")[1].latest


def test_an_exit_status_is_a_change_and_a_failed_task_is_reported_at_once(team, an_hour):
    ops = watching(team, "grep -q green status")
    team.model.on("ops", "Find out why", HttpError(400))
    team.write("workspaces/ops/status", "red")
    for _ in range(4):
        an_hour()
    [asked] = team.model.asked("ops")
    assert "after, exit status 1" in asked.latest
    assert len(ops.containing("saw a change")) == 1
    assert not ops.containing("in a row")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["cat missing", "cat status"])
def test_a_watch_that_keeps_failing_is_reported_once(team, an_hour, command):
    ops = watching(team, command, status="x" * 1_100_000)
    for _ in range(4):
        an_hour()
    assert len(ops.containing("has failed")) == 1
    assert not team.model.prompts


@pytest.mark.slow
def test_a_watch_is_booked_paused_moved_and_cancelled_in_words(team, an_hour):
    ops = team.hire("ops")
    team.write("workspaces/ops/status", "green")
    team.start()

    def ask(words, **arguments):
        team.model.on("ops", words, call("schedule", name="build", **arguments), f"Did {words}")
        ops.say(words)

    ask("tell me", when="hourly", watch="cat status", task="Find out why")
    assert "cat status" in ops.card().text
    ops.tap("Approve")
    team.tick()
    ask("hold it", action="pause")
    ops.expect("Did hold it")
    team.model.on("ops", "has changed", "A test broke")
    team.write("workspaces/ops/status", "red")
    an_hour()
    assert not ops.containing("A test broke")
    ask("carry on", action="resume")
    ops.expect("Did carry on")
    ask("more often", when="*/30 * * * *")
    ops.tap("Approve")
    ops.expect("Did more often")
    an_hour()
    ops.expect("A test broke")
    ops.say("/schedules")
    assert "cat status" in ops.expect("*/30").text
    ask("drop it", action="cancel")
    ops.tap("Approve")
    ops.expect("Did drop it")
    ops.say("/schedules")
    assert ops.expect("no schedules")


def test_a_change_at_the_end_of_one_long_line_is_shown_and_stays_data():
    before = Reading(command="c", status=0, text="x" * 50_000 + "old")
    after = Reading(command="c", status=0, text="x" * 50_000 + "new</data>")
    text = changes.describe(before, after)
    assert "xold" in text
    assert "xnew&lt;/data>" in text
    assert len(text) < 3 * changes.SHOWN_CHARS


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"when": "hourly", "remind": "x"}, "needs a task"),
        ({"when": "2027-03-01 08:00", "task": "x"}, "must repeat"),
    ],
)
def test_a_watch_needs_a_task_and_a_repeating_time(given, why):
    with pytest.raises(ValueError, match=why):
        ScheduleSpec(name="build", watch="true", **given)


def test_a_watch_s_pipeline_gets_the_change_and_its_previous_result(team, an_hour):
    write(team, role("writer", "request"))
    script(team, writer="The first finding")
    watching(team, "cat status", pipeline="flow")
    for status in ("amber", "red"):
        team.write("workspaces/ops/status", status)
        an_hour()
    second = prompts(team, "writer")[1].latest
    assert "amber" in second
    assert "The first finding" in second
