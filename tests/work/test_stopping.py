"""Stopping and retiring end only what was named, and say what that was."""

import pytest

from bot.store.rows import OWNER
from bot.store.schedules import Schedule
from tests.support.pipelines import write
from tests.support.replies import Reply, call
from tests.work.test_unattended import within

WRITE = call("write_file", path="x.txt", content="x", why="asked")
SLOW = Reply("Late", held="start")


def unfinished(team):
    rows = team.run(lambda app: app.rt.journal.read.conversations.unfinished())
    return [row.persona for row in rows if row.kind != "writeback"]


def book(team, persona):
    spec = {"name": "tax", "when": "2999-01-01 08:00", "remind": "Pay the tax"}
    row = Schedule(persona=persona, place=OWNER, spec=spec, zone="UTC", due=3e10)
    within(team, lambda rt, tx: tx.schedules.add(row))


@pytest.mark.slow
@pytest.mark.parametrize("how", ["chat", "terminal", "file"])
def test_retiring_the_secretary_leaves_anothers_task_and_reports_its_own_work(team, how):
    ann, bob = team.hire("ann"), team.hire("bob")
    team.model.on("bob", "Paint", WRITE)
    team.model.on("ann", "Draft", WRITE)
    team.start()
    book(team, "ann")
    ann.say("/task #bob Paint")
    ann.expect("bob asks")
    ann.say("Draft")
    ann.expect("ann asks")
    if how == "chat":
        bob.say("/retire ann")
    elif how == "terminal":
        assert "Pay the tax" in team.cli("persona", "retire", "ann").stdout
    else:
        (team.home / "personas/ann.md").unlink()
    report = bob.expect("This ends:").text
    ended, kept = report.split("These go on")
    assert "ann: Draft" in ended and "A waiting card" in ended and "Pay the tax" in ended
    assert "Task 1: Paint" in kept
    bob.tap("Approve")
    bob.card("Undo")
    assert team.read("workspaces/bob/x.txt") == "x"


def test_stopping_a_persona_leaves_the_board_task_that_it_only_announces(team):
    ann, _ = team.hire("ann"), team.hire("bob")
    team.model.on("bob", "Paint", SLOW)
    team.start()
    ann.say("/task #bob Paint")
    team.model.expect("bob")
    ann.say("/stop ann")
    assert "Paint" in ann.expect("nothing was stopped").text
    assert unfinished(team) == ["bob"]


def test_stopping_one_delegate_leaves_the_other(team):
    ann, _, _ = team.hire("ann"), team.hire("bob"), team.hire("cat")
    give = [call("delegate", to=name, task=f"job of {name}") for name in ("bob", "cat")]
    team.model.on("ann", "go", *give, "sent")
    team.model.on("bob", "job", SLOW)
    team.model.on("cat", "job", SLOW)
    team.start()
    ann.say("go")
    ann.expect("sent")
    ann.say("/stop bob")
    report = ann.expect("Stopped.").text
    assert "job of bob" in report and "cat" not in report
    assert unfinished(team) == ["cat"]


def test_stop_names_the_card_and_the_unread_message_and_the_schedules_that_remain(team, ops):
    team.model.on("ops", "Draft", WRITE)
    book(team, "ops")
    ops.say("Draft")
    ops.card()
    ops.say("and buy milk")
    ops.say("/stop ops")
    report = ops.expect("Stopped.").text
    assert "A waiting card" in report and "unread message: and buy milk" in report
    assert "Schedules still run: tax" in report


def test_stop_in_an_idle_chat_offers_to_stop_the_work_elsewhere(team):
    ann, bob = team.hire("ann"), team.hire("bob")
    team.model.on("bob", "Paint", SLOW)
    team.start()
    bob.say("Paint")
    team.model.expect("bob")
    ann.say("/stop")
    ann.tap("Stop 1", ann.expect("Nothing is going on here"))
    assert "bob: Paint" in ann.expect("Stopped.").text


def test_stop_with_a_mistyped_name_stops_nothing(team, ops):
    team.model.on("ops", "Draft", WRITE)
    ops.say("Draft")
    card = ops.card()
    ops.say("/stop opz")
    ops.expect("No persona is called opz")
    assert card.buttons


def test_new_names_the_work_that_it_ends(team, ops):
    team.model.on("ops", "Draft", WRITE)
    ops.say("Draft")
    ops.card()
    ops.say("/new")
    report = ops.expect("starts afresh").text
    assert "ops: Draft" in report and "A waiting card" in report


def test_a_runs_stop_button_leaves_the_rest_of_its_chain(team):
    write(team, {"name": "ok", "ask": "Go?"})
    ann, _ = team.hire("ann"), team.hire("bob")
    start = call("run_pipeline", pipeline="flow", task="go")
    team.model.on("ann", "begin", call("delegate", to="bob", task="job"), start, "sent")
    team.model.on("bob", "job", SLOW)
    team.start()
    ann.say("begin")
    ann.expect("Go?")
    ann.expect("sent")
    progress = next(m for m in ann.messages if any("/stop" in c for c in m.buttons.values()))
    ann.tap("Stop", progress)
    ann.expect("Stopped.")
    assert unfinished(team) == ["bob"]
