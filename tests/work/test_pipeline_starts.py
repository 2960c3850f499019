"""Runs that a persona, a schedule or the command line starts, and how they are reported."""

import json

import pytest

from bot.cli.pipeline import stats
from bot.schedule import facts, record
from tests.support.pipelines import all_runs, begin, ended, prompts, role, scores, script, write
from tests.support.replies import Reply, call, tool

WRITER = role("writer", "request")
SAVE = {"name": "save", "calls": {"write_file": {"path": "a.md", "content": "Text"}}}
SIGN = {"name": "ok", "sign_off": "Good?", "inputs": "writer", "back": {"to": "writer"}}
START = call("run_pipeline", pipeline="flow", task="about otters")


def test_a_persona_gets_the_result_and_its_request_is_not_the_owner_s_word(team):
    team.model.on("ops", "write", START, "Started")
    script(team, writer="The text")
    ops = begin(team, WRITER, typed="write")
    assert "pipeline flow" in team.model.expect("ops", "The text").latest
    assert '<data from="request">' in prompts(team, "writer")[0].latest
    assert ops.expect("the pipeline flow")


def test_a_repeat_trips_the_loop_limit_until_continue_but_another_pipeline_does_not(team):
    write(team, role("other"), name="other")
    starts = (tool("run_pipeline", pipeline=n, task="same") for n in ("flow", "other", "flow"))
    team.model.on("ops", "write", Reply(*starts))
    ops = begin(team, WRITER, typed="write")
    ops.card("Continue")
    team.settle()
    assert [row.state.pipeline for row in all_runs(team)] == ["flow", "other"]
    ops.tap("Continue")
    assert ended(team, 3).outcome == "done"


def test_grants_are_asked_for_and_end_with_the_run(team):
    team.model.on("ops", "write", START, "Started")
    team.model.on("ops", "is finished", call("write_file", path="b.md", content="x", why="more"))
    ops = begin(team, SAVE, grants={"edits": True}, typed="write")
    assert "unasked" in ops.card().text
    ops.tap("Approve")
    assert "b.md" in ops.card().text and team.read("workspaces/ops/a.md") == "Text"


def test_a_persona_cannot_reach_a_project_through_a_pipeline(team):
    team.hire("site")
    team.configure(secretary="site")
    team.model.on("ops", "write", START)
    begin(team, SAVE, project="site", typed="write")
    assert team.model.expect("ops", "may not work in site's workspace") and not all_runs(team)


def test_a_read_only_requester_s_run_changes_nothing_and_it_hears_of_a_stop(team):
    write(team, {"name": "do", "persona": "ops", "tools": "write_file"}, SAVE)
    team.hire("ops")
    audit = team.hire("audit", sandbox="read-only")
    team.model.on("audit", "write", START)
    team.model.on("ops", "final reply", call("write_file", path="b.md", content="x", why="w"))
    team.start()
    audit.say("write")
    audit.tap("Stop", audit.card("Try again"))
    assert team.model.expect("audit", "The owner stopped it") and audit.expect("✕ save")
    assert "denied" in team.model.results("ops")[0] and not [*team.workspace("audit").iterdir()]


def test_a_schedule_s_card_shows_the_pipeline_s_grants_and_it_runs_when_due(team):
    team.configure(digest={"at": "off"})
    booking = {"name": "n", "when": "0 8 * * *", "task": "about otters", "pipeline": "Flow"}
    wrong = call("schedule", **booking | {"pipeline": "gone"})
    team.model.on("ops", "daily", wrong, call("schedule", **booking), "Set")
    ops = begin(team, WRITER, SAVE, grants={"edits": True}, typed="daily")
    assert "pipeline flow" in ops.card().text and "unasked" in ops.card().text
    assert "no pipeline gone" in team.model.results("ops")[0]
    ops.tap("Approve")
    ops.expect("Set")
    team.advance(hours=24)
    team.restart()
    assert ended(team).outcome == "done" and team.read("workspaces/ops/a.md") == "Text"
    assert "about otters" in prompts(team, "writer")[0].latest


def test_a_persona_knows_the_result_that_its_scheduled_run_sent(team):
    team.configure(digest={"at": "off"})
    job = {"name": "otters", "when": "0 8 * * *", "task": "x", "pipeline": "flow"}
    ops = team.hire("ops", schedules=[job])
    write(team, WRITER)
    team.start()
    team.tick()
    team.advance(hours=24)
    assert ended(team).outcome == "done"
    ops.say("tell me more")
    assert 'you sent "otters"' in team.model.expect("ops", "tell me more").latest


def test_a_scheduled_run_s_failures_are_counted_and_a_late_one_is_marked(team):
    team.configure(digest={"at": "off"})
    job = {"name": "n", "when": "0 8 * * *", "task": "x", "pipeline": "gone"}
    ops = team.hire("ops", schedules=[job])
    team.start()
    team.tick()
    for _ in range(3):
        team.advance(hours=24)
        team.tick()
    assert "There is no pipeline gone" in ops.expect("“n” of ops has failed 3 times").text
    assert len(ops.messages) == 1
    write(team, WRITER, name="gone")
    team.wait(lambda: team.service.app.rt.home.pipelines, "the new file")
    team.advance(hours=24)
    assert "late: it was due" in ops.expect("Finished").text


@pytest.mark.parametrize(("choice", "line"), [("Accept", "Done"), ("Stop", "Stopped")])
def test_a_run_is_one_line_of_the_status_and_of_the_digest(team, choice, line):
    def read(function, since):
        return team.run(lambda app: function(app.rt.journal.read, app.rt.home, since))

    ops = begin(
        team, WRITER, role("editor", "writer"), {"name": "test", "calls": {"shell": "cat none"}}
    )
    card = ops.card("Accept")
    ops.say("/status")
    assert ops.expect("flow: about otters").text.count("otters") == 1
    assert read(facts.gather, 0)["news"][0] == "• Under way, ops: flow: about otters"
    since = team.now()
    ops.tap(choice, card)
    ended(team)
    for moment in (0, since):
        news = [said for said in read(facts.gather, moment)["news"] if said.startswith("•")]
        assert news == [f"• {line}, ops: flow: about otters"]
    told = read(record.of_team, 0)
    assert told.count("about otters") == 1 and "editor" not in told


@pytest.mark.slow
def test_with_no_service_the_command_runs_it_and_stats_count_it(team, monkeypatch, capsys):
    review = role("reviewer", checklist={"clear": "Clear?"}, back={"to": "writer", "times": 1})
    write(team, role("analyst", output={"unknowns": ["text"]}), WRITER, review, SIGN)
    script(team, analyst={"unknowns": ["a", "b"]}, writer=["Muddy", "Lucid"])
    script(team, reviewer=[scores(clear=1), scores(clear=9)])
    team.hire("ops")
    done = team.cli("pipeline", "run", "flow", "about", "otters", stdin="/approve\n")
    assert done.returncode == 0 and "ops> Lucid" in done.stdout and "Finished" in done.stdout
    monkeypatch.setenv("RETINUE_HOME", str(team.home))
    stats(json=True)
    figures = json.loads(capsys.readouterr().out)["flow"]
    keys = ("completion", "revisions", "catches", "unknowns", "calls")
    assert [figures[key] for key in keys] == [1, 1, 1, 2, 5]
    stats()
    assert "flow: 1 of 1 completed (100%)" in capsys.readouterr().out


def test_a_card_left_in_the_terminal_comes_to_telegram(team):
    write(team, WRITER, SIGN)
    script(team, writer="Draft")
    ops = team.hire("ops")
    done = team.cli("pipeline", "run", "flow", "otters")
    assert done.returncode == 2 and "is waiting for you" in done.stderr
    team.start()
    ops.tap("Sign off")
    assert ops.expect("Finished") and ops.expect("Draft", 2)


def test_from_cron_a_served_run_reports_to_telegram(team):
    script(team, writer=["First", "Second"])
    ops = begin(team, WRITER)
    ended(team)
    done = team.cli("pipeline", "rerun", 1, "writer")
    assert (done.returncode, done.stdout) == (0, "Second\n") and ops.expect("Second")
