"""An approval holds whatever words the catalogue has for its reasons."""

from bot.home.i18n import catalogue
from tests.gate.steps import begin, cards, results, shell
from tests.support.pipelines import role, write
from tests.support.replies import call

ASKING_HOOK = """#!/bin/sh\necho '{"decision": "ask"}'\n"""


def reword_everything(monkeypatch):
    for templates in catalogue().values():
        monkeypatch.setitem(templates, "en", f"{templates['en']} (reworded)")


def test_a_scheduled_command_still_runs_unasked(team, monkeypatch):
    team.configure(timezone="UTC", digest={"at": "off"})
    team.set_clock("2027-03-01 07:00")
    job = {"name": "job", "when": "0 8 * * *", "command": "touch a && echo made it"}
    ops = team.hire("ops", schedules=[job])
    team.start()
    ops.tap("Approve")
    ops.expect("Approved")

    reword_everything(monkeypatch)
    team.restart()
    team.set_clock("2027-03-01 08:00")

    team.wait((team.workspace("ops") / "a").exists, "the command to run")
    assert len(cards(ops)) == 1


def test_a_waiting_card_still_answers_the_whitelist_and_a_hook(team, ops, monkeypatch):
    team.write("hooks/pre_tool/careful.sh", ASKING_HOOK, 0o755)
    begin(team, ops, shell("touch a"))
    assert "hook careful: no reason given" in ops.card().text

    reword_everything(monkeypatch)
    ops.tap("Approve")

    results(team, ops)
    assert (team.workspace("ops") / "a").exists()
    assert len(cards(ops)) == 1


def test_a_waiting_card_still_books_a_pipeline(team, monkeypatch):
    write(team, role("writer"), grants={"edits": True})
    ops = team.hire("ops")
    team.start()
    booking = call("schedule", name="news", when="daily", task="Write", pipeline="flow")
    team.model.on("ops", "book it", booking, "Finished")
    ops.say("book it")
    ops.card()

    reword_everything(monkeypatch)
    ops.tap("Approve")

    [result] = results(team, ops)
    assert result.startswith("Scheduled.")
