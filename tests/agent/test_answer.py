"""An answer written before a tool call is not lost."""

import pytest

from bot.agent.answer import NOTHING, before_failure, whole
from bot.app import load
from bot.store.rows import Message
from tests.agent.steps import talk
from tests.support.replies import HttpError, Reply, call, tool

LONG = " ".join(["The ferry leaves at nine."] * 8)
REMEMBER = tool("remember", text="The owner takes the ferry")
REFUSAL = HttpError(400, "invalid_request_error", "No more")


def said(text, name):
    uses = [{"id": "1", "name": name, "input": {}}]
    return Message(window=1, turn=1, role="assistant", said=text, uses=uses)


@pytest.mark.parametrize(
    ("kind", "earlier", "closing", "expected"),
    [
        ("task", [said("42", "remember")], "I have saved it.", "42\n\nI have saved it."),
        ("task", [said("42", "remember"), said("", "write_file")], "", "42"),
        ("task", [said("It is 42", "shell")], "Logged.", "It is 42\n\nLogged."),
        ("task", [said(LONG, "read_file")], "Confirmed.", f"{LONG}\n\nConfirmed."),
        ("task", [said("It is 42", "remember")], "It is 42. Saved.", "It is 42. Saved."),
        ("task", [said("Let me read the log.", "read_file")], "Fine.", "Fine."),
        ("task", [said("Testing.", "shell")], "All tests pass.", "All tests pass."),
        ("schedule", [said("Noting the check.", "remember")], NOTHING, NOTHING),
        ("stage", [said(LONG, "remember")], "Saved.", f"{LONG}\n\nSaved."),
        ("stage", [said("Noting the style.", "remember")], LONG, LONG),
        ("stage", [said(LONG, "shell")], "A title", "A title"),
    ],
)
def test_a_result_keeps_earlier_answers_but_not_remarks(team, kind, earlier, closing, expected):
    team.hire("ops")
    home = load(team.home, {}).now
    assert whole(home, kind, earlier, closing) == expected


def test_a_chat_gets_the_answer_and_no_complaint_about_an_empty_closing(team, ops):
    team.model.on("ops", "when", Reply(LONG, REMEMBER), Reply())
    ops.say("when")
    ops.expect(LONG)
    team.model.expect("ops", nth=2)
    talk(team, ops, "next")
    assert not ops.containing("without a reply")


def test_a_hand_off_returns_the_answer_written_before_remember(team):
    ann = team.hire("ann")
    team.hire("bob", shared=True)
    team.model.on("ann", "ask bob", call("delegate", to="bob", task="find the ferry"), "Asked")
    team.model.on("bob", "find the ferry", Reply(LONG, REMEMBER), "Saved.")
    team.start()
    ann.say("ask bob")
    assert LONG in team.model.expect("ann", "Saved.").latest


def test_a_scheduled_run_delivers_the_answer_written_before_remember(team):
    ops = team.hire("ops", schedules=[{"name": "ferry", "when": "hourly", "task": "look it up"}])
    team.model.on("ops", "look it up", Reply(LONG, REMEMBER), "Saved.")
    team.start()
    talk(team, ops, "hello")
    team.advance(hours=1)
    assert LONG in ops.expect("Saved.").text


def test_a_failed_turn_keeps_answers_but_not_remarks():
    replies = [said("Let me look.", "shell"), said(LONG, "shell"), said("42", "remember")]
    assert before_failure("task", replies) == f"{LONG}\n\n42"
    assert before_failure("stage", replies) == ""


def test_a_hand_off_that_fails_returns_the_answer_written_before(team):
    ann = team.hire("ann")
    team.hire("bob", shared=True)
    team.model.on("ann", "ask bob", call("delegate", to="bob", task="find the ferry"), "Asked")
    team.model.on("bob", "find the ferry", Reply(LONG, REMEMBER), REFUSAL)
    team.start()
    ann.say("ask bob")
    assert LONG in team.model.expect("ann", "No more").latest


def test_a_scheduled_run_that_fails_delivers_the_answer_written_before(team):
    ops = team.hire("ops", schedules=[{"name": "ferry", "when": "hourly", "task": "look it up"}])
    team.model.on("ops", "look it up", Reply(LONG, REMEMBER), REFUSAL)
    team.start()
    talk(team, ops, "hello")
    team.advance(hours=1)
    assert "before the work failed" in ops.expect(LONG).text
