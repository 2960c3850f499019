"""A conversation goes on while its calls wait, and hears their outcome as a message."""

import re

import pytest

from tests.gate.steps import begin, cards, put, shell, started, write
from tests.support import pipelines
from tests.support.replies import Reply, call, tool

COUNT = shell("echo ran >> tally")


def talk_past(team, ops, *calls):
    """Raise a card for these calls, get an answer to another message, and return the card."""
    team.model.on("ops", "do the job", Reply(*calls))
    team.model.on("ops", "something else", "Here it is")
    team.model.on("ops", "have their outcome", "Finished")
    ops.say("do the job")
    card = ops.card()
    ops.say("something else")
    ops.expect("Here it is")
    return card


def outcome(team, persona="ops"):
    return team.model.expect(persona, "have their outcome").latest


def withdraw(prompt):
    return call("withdraw", request=int(re.findall(r"request (\d+)", prompt.text)[-1]))


@pytest.mark.slow
def test_a_card_that_was_talked_past_runs_once_after_a_restart(team, ops):
    card = talk_past(team, ops, shell("echo ran >> tally; echo counted"))
    assert "Not run yet" in team.model.results("ops")[0]
    team.restart()
    ops.tap("Approve", card)
    ops.tap("Approve", card)
    ops.expect("Finished")
    assert "counted" in outcome(team)
    assert (team.workspace("ops") / "tally").read_text() == "ran\n"
    assert ops.expect("Receipt")


def test_a_denial_is_not_fenced_and_later_calls_are_held_back(team, ops):
    card = talk_past(team, ops, COUNT, tool("schedule", action="list"))
    ops.tap("Deny", card)
    heard = outcome(team)
    assert re.search(r"\[Request \d+: The owner denied this", heard)
    assert "an earlier call of the same reply did not succeed" in heard


def test_a_repeated_call_raises_no_second_card(team, ops):
    talk_past(team, ops, COUNT)
    team.model.on("ops", "did you", Reply(COUNT), "Still waiting")
    ops.say("did you do it?")
    ops.expect("Still waiting")
    assert "already has its card" in team.model.results("ops")[-1]
    assert len(cards(ops)) == 1


def test_a_new_message_gets_none_of_the_waiting_tasks_grants(team, ops):
    begin(team, ops, write("first"), shell("echo ran >> tally", outside=True))
    ops.tap("Allow for this task")
    ops.card()
    team.model.on("ops", "another job", Reply(write("second")))
    ops.say("another job")
    assert "Approve" in ops.expect("+++ second").buttons


def test_a_chain_that_only_waits_on_a_card_lets_go_of_the_workspace(team):
    ops = team.hire("ops", grants={"edits": True})
    bob = team.hire("bob", workspace=str(team.workspace("ops")), grants={"edits": True})
    team.start()
    begin(team, ops, write("first"), COUNT)
    card = ops.card()
    begin(team, bob, write("second"))
    bob.expect("Finished")
    ops.tap("Approve", card)
    ops.expect("Finished")
    assert (team.workspace("ops") / "second").exists()
    assert (team.workspace("ops") / "tally").exists()


def test_a_result_is_heard_while_the_chat_waits_on_a_later_card(team, ops):
    first = talk_past(team, ops, COUNT)
    team.model.on("ops", "second job", Reply(shell("touch later")))
    ops.say("second job")
    second = ops.expect("touch later")
    ops.tap("Approve", first)
    ops.expect("Finished")
    assert "Approve" in second.buttons


def test_several_deferred_writes_run_and_can_be_undone(team, ops):
    ops.tap("Approve", talk_past(team, ops, write("one"), write("two")))
    ops.expect("Finished")
    assert (team.workspace("ops") / "two").exists()
    ops.tap("Undo")
    team.wait(lambda: not (team.workspace("ops") / "two").exists())
    team.settle()
    ops.say("and now?")
    assert "The owner undid" in team.model.expect("ops", "and now?").latest


def test_a_deferred_background_command_reports_to_the_chat(team, ops):
    ops.tap("Approve", talk_past(team, ops, shell("touch x; echo built", background=True)))
    assert team.model.expect("ops", "Your background command finished")


def test_stop_closes_a_deferred_card_and_the_model_is_told(team, ops):
    card = talk_past(team, ops, COUNT)
    ops.say("/stop")
    team.wait(lambda: not card.buttons)
    ops.say("and now?")
    assert "stopped the task of your request" in team.model.expect("ops", "and now?").latest


def test_new_closes_a_deferred_card_and_says_so(team, ops):
    card = talk_past(team, ops, COUNT)
    team.settle()
    ops.say("/new")
    team.wait(lambda: not card.buttons)
    team.wait(lambda: len(ops.containing("echo ran")) == 2)


def test_a_later_window_is_told_what_still_waits(team, ops):
    card = talk_past(team, ops, COUNT)
    team.settle()
    team.advance(hours=24 * 30)
    ops.say("back again")
    assert "echo ran" in team.model.expect("ops", "back again").text.split("still wait")[1]
    ops.tap("Approve", card)
    assert "do the job" in outcome(team)


@pytest.mark.parametrize("words", ["yes", "好", "no", "👍"])
def test_words_decide_nothing(team, ops, words):
    team.model.on("ops", "do the job", Reply(COUNT), "Use the button")
    ops.say("do the job")
    card = ops.card()
    ops.reply(card, words)
    ops.expect("Use the button")
    assert "Approve" in card.buttons
    assert not (team.workspace("ops") / "tally").exists()


def test_a_reply_can_get_the_card_replaced(team, ops):
    team.model.on("ops", "do the job", Reply(COUNT))
    team.model.on("ops", "use the ledger", withdraw, Reply(shell("touch ledger")), "Finished")
    ops.say("do the job")
    card = ops.card()
    ops.reply(card, "use the ledger")
    ops.tap("Approve", ops.expect("touch ledger"))
    ops.expect("Finished")
    assert "Withdrawn by ops" in card.text
    assert not (team.workspace("ops") / "tally").exists()


def test_a_persona_cannot_withdraw_a_teammates_card(team):
    ops, bob = team.hire("ops"), team.hire("bob")
    team.start()
    card = talk_past(team, ops, COUNT)
    begin(team, bob, tool("withdraw", request=1))
    bob.expect("Finished")
    assert "no waiting request" in team.model.results("bob")[0]
    assert "Approve" in card.buttons


def test_a_delegate_answers_the_owner_and_hands_in_only_its_real_result(team):
    ann, _ = team.hire("ann"), team.hire("bob")
    team.model.on("ann", "go ahead", call("delegate", to="bob", task="count it"), "Sent")
    team.model.on("bob", "count it", Reply(COUNT), "For the tally", "COUNTED")
    team.start()
    ann.say("go ahead")
    card = ann.card()
    ann.reply(card, "why?")
    ann.expect("For the tally")
    ann.tap("Approve", card)
    assert "For the tally" not in team.model.expect("ann", "COUNTED").text
    assert (team.workspace("bob") / "tally").exists()


def test_a_board_task_answers_a_reply_and_stays_open(team, ops):
    team.model.on("ops", "count the sheep", Reply(COUNT), "For the tally", "COUNTED")
    ops.say("/task #ops count the sheep")
    card = ops.card()
    ops.reply(card, "why?")
    ops.expect("For the tally")
    [task] = team.run(lambda app: app.rt.journal.read.tasks.unfinished())
    assert task.state == "doing"
    ops.tap("Approve", card)
    assert "ran" in outcome(team)


def test_a_stage_answers_a_reply_and_then_passes(team):
    team.model.on_job(pipelines.cue("work"), Reply(COUNT), "For the tally", "COUNTED")
    ops = pipelines.begin(team, pipelines.role("work", "request", tools="shell"))
    card = ops.card()
    ops.reply(card, "why?")
    ops.expect("For the tally")
    ops.tap("Approve", card)
    assert pipelines.ended(team).outcome == "done"
    assert ops.expect("COUNTED")


def test_the_chat_answers_for_a_scripted_call_and_can_withdraw_it(team):
    stage = {"name": "count", "calls": [{"shell": {"command": "echo ran >> tally", "why": "sum"}}]}
    team.model.on("ops", "never mind", withdraw, "Dropped")
    ops = pipelines.begin(team, stage)
    card = ops.card()
    ops.reply(card, "never mind")
    ops.expect("Dropped")
    team.wait(lambda: "Withdrawn" in card.text)
    assert "echo ran" in team.model.expect("ops", "never mind").text
    assert ops.expect("so it did not run")
    assert not (team.workspace("ops") / "tally").exists()


def test_a_chat_that_waits_for_its_workspace_answers_and_writes_later(team):
    ops = started(team, grants={"edits": True})
    put(team, "serve", "while [ ! -e quit ]; do sleep 0.05; done\n")
    begin(team, ops, shell("sh serve", background=True), task="serve it")
    ops.tap("Approve")
    ops.expect("Finished")
    team.model.on("ops", "edit it", Reply(write("page")))
    team.model.on("ops", "two and two", "Four")
    ops.say("edit it")
    ops.expect("is waiting")
    ops.say("two and two?")
    ops.expect("Four")
    put(team, "quit")
    team.wait((team.workspace("ops") / "page").exists)
