from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from bot.app import load
from bot.home.timetable import runs
from tests.support.replies import HttpError, call

MONDAY = "2027-03-01"


@pytest.fixture
def timed(team):
    """Starts ops at 07:00 on a Monday, with a job in its file for 08:00 each day."""

    def start(**job):
        team.configure(timezone="Europe/Berlin", digest={"at": "off"})
        team.set_clock(f"{MONDAY} 07:00")
        chat = team.hire(
            "ops", schedules=[{"name": "job", "when": "0 8 * * *"} | job] if job else []
        )
        team.start()
        team.tick()
        return chat

    return start


def at(team, moment):
    team.set_clock(moment)
    team.tick()


def test_one_asked_for_in_chat_is_confirmed_with_its_next_three_runs(team, timed):
    ops = timed()
    booking = call("schedule", name="stand-up", when="0 8 * * mon-fri", remind="Stretch <now>")
    team.model.on("ops", "every weekday", booking, "Set")
    ops.say("every weekday at 8")
    assert "Mon 2027-03-01 08:00; Tue 2027-03-02 08:00; Wed 2027-03-03" in ops.expect("is set").text
    ops.expect("Set")
    asked = len(team.model.prompts)
    at(team, f"{MONDAY} 08:00")
    assert ops.messages[-1].text == "⏰ Stretch <now>" and len(team.model.prompts) == asked
    ops.say("done that")
    assert "came due and has been delivered" in team.model.expect("ops", "done that").latest


def test_a_single_run_whose_time_passes_on_the_card_comes_late_and_is_gone(team, timed):
    ops = timed()
    team.model.on(
        "ops", "in two", call("schedule", name="tea", when=f"{MONDAY} 09:00", command="echo Tea")
    )
    ops.say("in two hours")
    ops.card()
    at(team, f"{MONDAY} 10:00")
    ops.tap("Approve")
    assert "late" in ops.expect("⏰ tea").text
    ops.say("/schedules")
    assert ops.expect("no schedules")


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"when": "2020-01-01 08:00"}, "not in the future"),
        ({"when": "0 0 8 * * *"}, "five cron fields"),
        ({"task": "also"}, "exactly one"),
        ({"allow": ["bash"]}, "never granted"),
    ],
)
def test_a_bad_booking_goes_back_to_the_model(team, ops, given, why):
    booking = {"name": "x", "when": "@daily", "remind": "y"} | given
    team.model.on("ops", "book", call("schedule", **booking), "Sorry")
    ops.say("book it")
    ops.expect("Sorry")
    assert why in team.model.results("ops")[0]


def test_the_card_approves_the_exact_command_and_silence_sends_nothing(team, timed):
    ops = timed()
    booking = call("schedule", name="mark", when="0 8 * * *", command="echo x >> marks")
    team.model.on("ops", "book", booking, "Set")
    ops.say("book it")
    ops.tap("Approve")
    ops.expect("Set")
    at(team, "2027-03-01 08:00")
    at(team, "2027-03-02 08:00")
    assert team.read("workspaces/ops/marks") == "x\nx\n" and ops.messages[-1].text == "Set"


@pytest.mark.slow
def test_a_command_in_a_file_asks_once_and_again_when_edited(team, timed):
    ops = timed(command="touch a && echo made a")
    assert "Mon 2027-03-01 08:00" in ops.card().text
    at(team, f"{MONDAY} 08:00")
    assert not (team.workspace("ops") / "a").exists()
    ops.tap("Approve")
    ops.expect("⏰ job")
    at(team, "2027-03-02 08:00")
    assert len(ops.containing("⏰ job\nmade a")) == 2 and not team.model.prompts
    team.write("personas/ops.md", team.read("personas/ops.md").replace("touch a", "touch b"))
    assert "touch b" in ops.card().text
    ops.tap("Deny")
    team.settle()
    at(team, "2027-03-03 08:00")
    assert not (team.workspace("ops") / "b").exists()


def test_a_hook_still_judges_an_approved_command(team, timed):
    ops = timed(command="touch a")
    ops.tap("Approve")
    team.write("hooks/pre_tool/freeze.sh", "#!/bin/sh\necho frozen >&2; exit 2", 0o755)
    at(team, f"{MONDAY} 08:00")
    ops.say("/digest")
    assert ops.expect("frozen") and not (team.workspace("ops") / "a").exists()


def test_a_task_reports_or_says_nothing_and_writes_back(team, timed):
    ops = timed(task="Check the site")
    team.model.on("ops", "Check the site", "**NOTHING_TO_REPORT**.", "The site is down")
    team.model.on_memory("ops", call("remember", text="The site was up on Monday"))
    at(team, f"{MONDAY} 08:00")
    assert not ops.messages and "up on Monday" in team.read("memory/ops.md")
    at(team, "2027-03-02 08:00")
    assert ops.text == "⏰ job\nThe site is down"
    assert len(team.model.asked("ops")[-1].turns) == 1  # nothing of Monday's run


def test_after_sleeping_through_several_runs_it_runs_once_marked_late(team, timed):
    ops = timed(remind="Water the plants")
    team.stop()
    team.set_clock("2027-03-05 12:00")
    team.start()
    team.tick()
    assert ops.text == "⏰ Water the plants\n(late: it was due 2027-03-01 08:00)"


def test_a_run_waiting_on_a_card_is_not_overlapped(team, timed):
    ops = timed(task="Tidy")
    team.model.on("ops", "Tidy", call("shell", command="rm -f x", why="tidy"), "Tidied")
    at(team, f"{MONDAY} 08:00")
    at(team, "2027-03-02 08:00")
    assert len(team.model.asked("ops")) == 1
    ops.tap("Approve")
    assert ops.expect("Tidied")


def test_its_grants_let_night_work_edit_unasked(team, timed):
    ops = timed()
    booking = call("schedule", name="notes", when="0 8 * * *", task="Write notes", edits=True)
    team.model.on("ops", "book", booking, "Set")
    team.model.on("ops", "is due now", call("write_file", path="n", content="x", why="w"), "Wrote")
    ops.say("book it")
    assert "edit files inside the workspace" in ops.card().text
    ops.tap("Approve")
    ops.expect("Set")
    at(team, f"{MONDAY} 08:00")
    assert ops.expect("Wrote") and team.read("workspaces/ops/n") == "x"


def test_repeated_failure_interrupts_once(team, timed):
    ops = timed(task="Check")
    team.model.default = HttpError(400, "invalid_request_error", "no")
    for day in range(1, 6):
        at(team, f"2027-03-0{day} 08:00")
    assert [m.text[:55] for m in ops.messages] == [
        "The schedule “job” of ops has failed 3 times in a row: "
    ]


def test_schedules_lists_pauses_and_resumes(team, timed):
    ops = timed(remind="Ping")
    ops.say("/schedules")
    ops.tap("Pause")
    ops.expect("is paused")
    at(team, f"{MONDAY} 08:30")
    ops.say("/schedules")
    ops.tap("Resume")
    ops.expect("next Tue 2027-03-02 08:00")
    ops.say("/schedules delete 1")
    assert ops.expect("remove it from personas/ops.md") and not ops.containing("⏰")


@pytest.mark.parametrize("day", ["2027-03-27", "2027-10-30"])
@pytest.mark.parametrize("when", ["30 2 * * *", "0 9 * * *"])
def test_clock_changes_neither_skip_nor_double_a_job(day, when):
    zone = ZoneInfo("Europe/Berlin")
    start = datetime.fromisoformat(day).replace(tzinfo=zone).timestamp()
    expected = list(islice(runs(when, zone, start), 3))
    assert len({datetime.fromtimestamp(run, zone).date() for run in expected}) == 3
    assert expected[2] - expected[0] < 50 * 3600
    for delay in range(0, 7200, 600):  # also when it is worked out inside the repeated hour
        assert next(runs(when, zone, expected[1] + delay)) == expected[2]


def test_a_bad_schedule_in_a_file_is_named(team):
    team.hire("ann")
    team.hire("ops", schedules=[{"name": "x", "when": "every day", "task": "y"}])
    [fault] = load(team.home, {}).now.faults
    assert fault.field == "schedules.0.when" and "five cron fields" in fault.problem


def test_the_weekly_rounds_skip_an_empty_week_and_see_claims_beside_calls(team):
    team.configure(timezone="UTC", digest={"at": "off"})
    team.set_clock("2027-03-02 12:00")
    team.copy("personas/inspector.md", "personas/historian.md")
    ops = team.hire("ops")
    team.shared.say("/start")
    team.start()
    team.tick()
    at(team, "2027-03-08 09:00")
    assert not team.model.prompts
    team.model.on("ops", "deploy", call("shell", command="./deploy", why="asked"), "All deployed")
    chronicle = call("write_file", path="chronicle.md", content="A week", why="weekly")
    team.model.on("historian", "chronicle.md", chronicle, "NOTHING_TO_REPORT")
    ops.say("deploy")
    ops.tap("Approve")
    ops.expect("All deployed")
    at(team, "2027-03-15 09:00")
    seen = team.model.expect("inspector", "checklist").latest
    assert "./deploy (approved, FAILED)" in seen and "said: All deployed" in seen
    assert team.read("workspaces/historian/chronicle.md") == "A week"
    at(team, "2027-03-22 09:00")
    assert len(team.model.asked("inspector")) == 1
