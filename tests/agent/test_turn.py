"""One turn: its calls, its stop reasons, its failures, and what may interrupt it."""

import asyncio

import psutil
import pytest

from bot.agent import chat
from bot.agent import prompt as prompts
from bot.gate.cards import Answer
from tests.agent.steps import is_fresh, talk
from tests.support.replies import HttpError, Reply, call, tool

TOUCH = tool("shell", command="touch x", why="asked")
LOOK = call("recall", query="anything")
BAD_KEY = HttpError(401, "authentication_error", "invalid <key>")


def test_a_reply_streams_as_a_draft_before_it_is_finished(team, ops):
    team.model.on("ops", "hello", reply := Reply("Good afternoon", held="end"))
    ops.say("hello")
    team.wait(lambda: any("Good afternoon" in draft for draft in ops.drafts), "a draft")
    assert not ops.messages
    reply.release()
    ops.expect("Good afternoon")
    assert len(team.model.prompts) == 1


def test_each_request_extends_the_last_and_asks_for_caching(team, ops):
    first = talk(team, ops, "one").body
    team.write("memory/ops.md", "- port 8443\n")
    second = talk(team, ops, "two").body
    assert (first["system"], first["tools"]) == (second["system"], second["tools"])
    assert second["messages"][:1] == first["messages"]
    assert second["messages"][1]["content"][0]["type"] == "thinking"
    assert second["cache_control"] == second["system"][0]["cache_control"] == {"type": "ephemeral"}


def test_parallel_calls_each_get_their_own_result_in_order(team, ops):
    (team.workspace("ops") / "a").write_text("alpha")
    calls = tool("read_file", path="a"), tool("read_file", nope=1), tool("fly")
    team.model.on("ops", "go", Reply(*calls, tool("shell", command="true", why="see")), "Done")
    talk(team, ops, "go")
    read, invalid, unknown, silent = team.model.results("ops")
    assert "alpha" in read and "path: Field required" in invalid and "no tool fly" in unknown
    assert "no output" in silent
    blocks = team.model.prompts[-1].turns[-1][1]
    assert [bool(block.get("is_error")) for block in blocks] == [False, True, True, False]


def test_words_beside_a_call_reach_the_owner(team, ops):
    team.model.on("ops", "go", Reply("Looking first.", *LOOK.blocks), "Found it.")
    ops.say("go")
    ops.expect("Found it.")
    assert ops.text == "Looking first.\nFound it."


def test_a_paused_reply_is_sent_back_to_go_on(team, ops):
    team.model.on("ops", "go", Reply("First half", stop="pause_turn"), "Second half")
    ops.say("go")
    assert ops.expect("Second half") and ops.containing("First half")


def test_a_reply_at_the_output_limit_is_asked_for_again_with_more_room(team, ops):
    team.model.on("ops", "go", Reply("Hal", TOUCH, stop="max_tokens"), "Whole")
    ops.say("go")
    ops.expect("Whole")
    first, second = (prompt.body["max_tokens"] for prompt in team.model.prompts)
    assert second > first and ops.text == "Whole"


@pytest.mark.parametrize("stop", ["max_tokens", "server_timeout", "a_future_reason"])
def test_a_reply_cut_short_says_so_and_its_calls_never_run(team, ops, stop):
    team.model.default = Reply("Half", TOUCH, stop=stop)
    ops.say("go")
    assert f"cut short: {stop}" in ops.expect("Half").text
    team.model.default = "ok"
    assert not talk(team, ops, "next").results and not ops.containing("touch x")


def test_a_refusal_is_reported_and_kept_out_of_later_requests(team, ops):
    refusal = Reply("No", stop="refusal", stop_details={"type": "refusal", "explanation": "unsafe"})
    team.model.on("ops", "the bad thing", refusal, refusal)
    talk(team, ops, "a fine thing")
    ops.say("the bad thing")
    assert "unsafe" in ops.card("Retry").text
    ops.tap("Retry")
    ops.card("Retry")
    told = len(team.model.prompts)
    assert "a fine thing" in talk(team, ops, "next").text
    assert not any("the bad thing" in prompt.text for prompt in team.model.prompts[told:])


def test_an_empty_reply_is_not_silence(team, ops):
    team.model.on("ops", "go", Reply())
    ops.say("go")
    ops.expect("without a reply")
    talk(team, ops, "next")


@pytest.mark.parametrize(
    "fault",
    [
        HttpError(400, "invalid_request_error", "prompt is too long"),
        HttpError(400, "invalid_request_error", "thinking is bound to a different conversation"),
        Reply("Ha", stop="model_context_window_exceeded"),
    ],
)
def test_a_window_that_is_refused_is_replaced_without_troubling_the_owner(team, ops, fault):
    team.model.on("ops", "two", fault, "Second answer")
    talk(team, ops, "one")
    talk(team, ops, "two")
    again = team.model.asked("ops")[-1]
    assert is_fresh(again) and "Message: one" in again.text and "two" in again.latest
    assert ops.expect("Second answer") and not ops.containing("could not finish")


def test_a_request_refused_in_a_fresh_window_too_is_given_up(team, ops):
    team.model.on("ops", "huge", *[HttpError(413, "request_too_large", "too large")] * 9)
    talk(team, ops, "one")
    ops.say("huge")
    assert "even in a fresh window" in ops.card("Retry").text
    assert len(team.model.asked("ops", "huge")) <= 3
    assert "huge" not in talk(team, ops, "next").text


def test_a_failed_turn_says_why_and_retry_resumes_without_repeating_a_call(team, ops):
    team.model.on("ops", "go", call("remember", text="port 8443"), BAD_KEY, "Done")
    ops.say("go")
    assert "invalid <key>" in ops.card("Retry").text
    team.restart()
    ops.tap("Retry")
    ops.expect("Done")
    assert team.model.prompts[-1].body == team.model.prompts[-2].body


def test_a_new_message_closes_the_retry_card(team, ops):
    team.model.on("ops", "go", BAD_KEY)
    ops.say("go")
    card = ops.card("Retry")
    talk(team, ops, "never mind")
    ops.toast(ops.tap("Retry", on=card))
    team.settle()
    assert len(team.model.prompts) == 2


def test_a_model_that_repeats_a_call_meets_the_step_limit_and_can_be_sent_on(team):
    team.configure(limits={"steps": 3})
    ops = team.hire("ops")
    team.model.on("ops", "go", LOOK, LOOK, LOOK, LOOK, "Done")
    team.start()
    ops.say("go")
    assert "limit of 3 steps" in ops.card("Retry").text and len(team.model.prompts) == 3
    ops.tap("Retry")
    ops.expect("Done")


@pytest.mark.parametrize(("then", "kept"), [("carry on", True), ("/new", False)])
def test_a_message_that_a_fault_left_unread_is_kept_until_new(team, ops, monkeypatch, then, kept):
    with monkeypatch.context() as patch:
        patch.setattr(prompts, "FRAME", "{broken}")
        ops.say("the first thing")
        assert "fault in Retinue" in ops.card("Retry").text
    ops.say(then)
    assert ("the first thing" in talk(team, ops, "the next thing").text) == kept


def test_a_retry_that_overtakes_a_new_turn_is_the_turn_that_runs(team, ops):
    team.model.on("ops", "go", BAD_KEY, "Done")
    ops.say("go")
    ops.card("Retry")
    team.settle()

    async def overtake(app):
        journal = app.rt.journal
        [card] = await journal.read.cards.waiting()
        async with journal.write() as tx:
            await tx.letters.send(await tx.conversations.get(card.conversation), "news", chain=1)
            tx.session.signals.clear()
        async with journal.write() as tx:
            journal.signal("wake", card.conversation)
            for _ in range(20):  # the turn's task sees no open turn, and queues for the lock
                await asyncio.sleep(0)
            await chat.retry(tx, card, Answer("retry", "owner", "test"))

    team.run(overtake)
    team.model.expect("ops", "news")
    team.settle()
    assert not ops.containing("fault in Retinue")


def test_a_message_in_mid_turn_joins_at_the_next_step(team, ops):
    team.model.on("ops", "go", held := Reply(*LOOK.blocks, held="end"))
    ops.say("go")
    team.model.expect("ops")
    ops.say("and use staging")
    ops.say("/status")
    ops.expect("Tasks: 1")
    held.release()
    joined = team.model.expect("ops", nth=2)
    assert joined.results and "and use staging" in joined.latest
    team.settle()
    assert len(team.model.prompts) == 2


def test_a_message_during_the_last_reply_gets_a_turn_of_its_own(team, ops):
    team.model.on("ops", "one", held := Reply("First answer", held="end"), "Second answer")
    ops.say("one")
    team.model.expect("ops")
    ops.say("two")
    ops.say("/status")
    ops.expect("Tasks: 1")
    held.release()
    assert ops.expect("Second answer") and ops.containing("First answer")


def test_stop_ends_a_reply_in_mid_stream_and_the_next_turn_is_told(team, ops):
    team.model.on("ops", "go", Reply("Never finished", held="end"))
    ops.say("go")
    team.model.expect("ops")
    ops.say("/stop")
    ops.expect("Stopped")
    assert "stopped your previous task" in talk(team, ops, "next").latest
    assert not ops.containing("Never finished")


@pytest.mark.slow
def test_stop_kills_a_running_command_and_answers_every_call(team, ops):
    sleep = tool("shell", command="echo $$ > pid; exec sleep 60", why="wait")
    team.model.on("ops", "go", Reply(sleep, *LOOK.blocks))
    ops.say("go")
    ops.tap("Approve")
    pid = int(team.wait(lambda: team.read("workspaces/ops/pid")))
    ops.say("/stop")
    team.wait(lambda: not psutil.pid_exists(pid), "the command to die")
    running, queued = talk(team, ops, "next").results.values()
    assert "outcome is unknown" in running and "did not run" in queued


def test_a_call_cut_off_by_a_restart_is_not_run_again(team, ops):
    team.model.on("ops", "go", call("shell", command="echo once >> runs; sleep 60", why="wait"))
    ops.say("go")
    ops.tap("Approve")
    team.wait(lambda: team.read("workspaces/ops/runs"))
    team.restart()
    team.model.expect("ops", "Interrupted, outcome unknown")
    assert ops.expect("A restart interrupted") and team.read("workspaces/ops/runs") == "once\n"


def test_new_with_a_card_open_closes_it_and_starts_clean(team, ops):
    team.model.on("ops", "go on", Reply(TOUCH))
    ops.say("go on")
    card = ops.card()
    ops.say("/new")
    fresh = talk(team, ops, "next")
    assert is_fresh(fresh) and "go on" not in fresh.heard and "stopped" not in fresh.heard
    team.wait(lambda: not card.buttons, "the card to close")


def test_new_in_mid_turn_waits_for_the_answer_and_keeps_its_place_in_line(team, ops):
    team.model.on("ops", "before", held := Reply("First answer", held="end"))
    ops.say("before")
    team.model.expect("ops")
    ops.say("/new")
    ops.say("after")
    ops.expect("after the work in hand")
    held.release()
    assert "before" not in team.model.expect("ops", nth=2).heard and ops.expect("First answer")
