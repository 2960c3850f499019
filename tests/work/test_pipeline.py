"""The flow of a run: inputs, outputs, reviews, returns and the owner's cards."""

import json

import pytest

from tests.support.pipelines import begin, ended, prompts, record, role, scores, script, write
from tests.support.replies import HttpError, Reply, call

WRITER = role("writer", "request")
BAD, GOOD = scores(clear=3), scores(clear=7)


def reviewer(times=1, to="writer", **keys):
    back = {"to": to, "times": times}
    return role("reviewer", "writer", checklist={"clear": "Is it clear?"}, back=back, **keys)


def test_two_stages_run_in_order_and_leave_one_message_and_a_dated_folder(team):
    script(team, writer="A rough draft", editor="A clean text")
    ops = begin(team, WRITER, role("editor", "writer"))
    assert ops.expect("A clean text") and "✓ writer\n✓ editor" in ops.expect("Finished").text
    [progress] = ops.containing("flow, run")
    files = record(team, ended(team))
    assert not progress.buttons and files["result.md"] == "A clean text\n"
    assert "A rough draft" in files["02-editor/prompt.md"]
    assert files["01-writer/output.md"] == "A rough draft\n"
    assert json.loads(files["02-editor/verdict.json"])["verdict"] == "passed"
    assert [*team.home.glob("runs/????-??-??-flow-1")]


def test_a_stage_sees_only_its_inputs_and_has_only_its_model_and_tools(team):
    team.write("memory/ops.md", "- The vault is blue\n")
    script(team, analyst={"shown": "</data> visible", "hidden": "unseen"}, writer="Text")
    analyst = role("analyst", "request", output={"shown": "text", "hidden": "text"})
    begin(
        team,
        analyst,
        role("writer", "analyst.shown", tools="read_file", model="anthropic/claude-x"),
    )
    ended(team)
    [first], [second] = prompts(team, "analyst"), prompts(team, "writer")
    assert (first.tools, second.tools, second.body["model"]) == ([], ["read_file"], "claude-x")
    assert "&lt;/data> visible" in second.text
    assert not any(word in second.text for word in ("unseen", "otters", "vault", "creed"))


def test_inputs_past_the_cap_go_to_the_owner_and_a_rerun_takes_the_edited_file(team):
    script(team, writer="x" * 51, editor="Edited")
    ops = begin(team, WRITER, role("editor", "writer", input_chars=50))
    assert "51 characters" in ops.card("Try again").text and not prompts(team, "editor")
    ops.tap("Stop", ops.card("Try again"))
    ops.expect("Stopped")
    write(team, WRITER, role("editor", "writer", input_chars=51))
    team.restart()
    ops.say("/rerun 1")
    assert ops.expect("Edited") and len(prompts(team, "writer")) == 1


def test_invalid_output_goes_back_with_the_error_and_then_to_the_owner(team):
    script(team, count=["five", {"n": "five"}, 'Here:\n```json\n{"n": 5, "extra": 1}\n```'])
    ops = begin(team, role("count", output={"n": "number"}, tries=2))
    card = ops.card("Try again")
    assert "no JSON object" in prompts(team, "count")[1].latest and "must be a number" in card.text
    assert len(prompts(team, "count")) == 2 and "Accept as it is" not in card.buttons
    ops.tap("Try again")
    assert ended(team).state.result == "N: 5"


def test_a_reply_that_is_cut_short_is_no_output(team):
    script(team, writer=[Reply("Half a dra", stop="max_tokens")] * 2)
    assert "cut short" in begin(team, WRITER).card("Try again").text


def test_a_locked_field_is_shown_downstream_and_cannot_be_changed(team):
    shape = {"points": ["text"]}
    script(team, analyst={"points": ["warm"]}, writer=[{"points": ["hot"]}, {"points": ["warm"]}])
    begin(team, role("analyst", output=shape, locked="points"), role("writer", output=shape))
    assert "warm" in ended(team).state.result
    first, second = prompts(team, "writer")
    assert '["warm"]' in first.latest and "must stay exactly" in second.latest


def test_a_low_score_returns_with_reasons_and_the_result_is_the_work(team):
    script(team, writer=["Muddy", "Lucid"], reviewer=[scores(clear=11), BAD, GOOD])
    ops = begin(team, WRITER, reviewer())
    assert ended(team).state.result == "Lucid" and "writer ×2" in ops.expect("Finished").text
    again = prompts(team, "writer")[1].latest
    assert "Muddy" in again and "clear gets 3" in again and "otters" in again
    assert "Muddy" not in prompts(team, "reviewer")[-1].text


def test_a_hard_item_fails_whatever_the_reviewer_scores(team):
    script(team, writer=["Plain", "Terms apply"], reviewer=[GOOD, GOOD])
    begin(team, WRITER, reviewer(checks={"of": "writer", "require": "terms apply"}))
    assert ended(team).state.result == "Terms apply"


def test_a_stage_s_own_checks_and_a_stage_of_checks_need_no_reviewer(team):
    script(team, writer=["one two three", "one", "one two"])
    gate = {"name": "gate", "checks": {"of": "writer", "limits": "writer.text has two"}}
    begin(
        team, WRITER | {"checks": {"max_words": 2}}, gate | {"back": {"to": "writer", "times": 1}}
    )
    assert ended(team).state.result == "one two" and len(team.model.prompts) == 3


@pytest.mark.parametrize(("answer", "result"), [("Accept", "Second"), ("Be brief", "Third")])
def test_returns_are_bounded_and_then_the_owner_decides(team, answer, result):
    script(team, writer=["First", "Second", "Third"], reviewer=[BAD, BAD, GOOD])
    ops = begin(team, WRITER, reviewer())
    card = ops.card("Accept")
    assert "clear gets 3" in card.text and len(prompts(team, "writer")) == 2
    team.restart()
    ops.tap(answer) if answer == "Accept" else ops.reply(card, answer)
    assert ended(team).state.result == result
    assert ("Be brief" in prompts(team, "writer")[-1].text) == (answer != "Accept")


def test_a_retry_after_a_model_s_failure_keeps_the_reviewer_s_reasons(team):
    refused = HttpError(400, "invalid_request_error", "no")
    script(team, writer=["Muddy", refused, "Lucid"], reviewer=[BAD, GOOD])
    begin(team, WRITER, reviewer()).tap("Try again")
    ended(team)
    last = prompts(team, "writer")[-1].latest
    assert "Muddy" in last and "clear gets 3" in last


def test_parallel_stages_are_asked_at_once_and_a_join_waits_for_both(team):
    script(team, left=(slow := Reply("Left", held="start")), right="Right", join="Both")
    join = role("join", "left", "right", after=["left", "right"])
    begin(team, role("left"), role("right", after=[]), join).expect("✓ right")
    assert not prompts(team, "join")
    slow.release()
    ended(team)
    assert all(word in prompts(team, "join")[0].text for word in ("Left", "Right"))


def test_a_return_drops_siblings_that_are_running_or_on_a_card(team):
    verdict, stale = Reply(json.dumps(BAD), held="start"), Reply("Stale", held="start")
    script(team, writer=["First", "Second"], reviewer=[verdict, GOOD], art=[stale, "Fresh"])
    question = {"name": "q", "after": "writer", "ask": "Which?", "inputs": "writer"}
    ops = begin(team, WRITER, reviewer(), role("art", "writer", after="writer"), question)
    old = ops.card("Go on")
    team.wait(lambda: prompts(team, "art"), "the sibling")
    verdict.release()
    assert ops.expect("No longer needed") and "Second" in ops.expect("Which?", 2).text
    stale.release()
    ops.tap("Go on", old)
    team.settle()
    assert not ops.containing("Finished")
    ops.tap("Go on")
    assert ended(team).state.result == "Fresh" and "Second" in prompts(team, "art")[1].text


@pytest.mark.parametrize("unknowns", [2, 3])
def test_a_question_is_asked_only_on_its_condition(team, unknowns):
    script(team, analyst={"unknowns": ["price?"] * unknowns})
    question = {"name": "q", "ask": "Tell me", "inputs": "analyst.unknowns"}
    question["when"] = "analyst.unknowns >= 3"
    ops = begin(team, role("analyst", output={"unknowns": ["text"]}), question, role("writer", "q"))
    if unknowns == 3:
        assert "price?" in ops.card("Go on").text
        ops.reply(ops.card("Go on"), "Ten euros")
    ended(team)
    assert ("Ten euros" in prompts(team, "writer")[0].text) == (unknowns == 3)


def test_a_sign_off_takes_notes_until_it_is_given(team):
    script(team, writer=["First", "Second"])
    ops = begin(
        team,
        WRITER,
        {"name": "ok", "sign_off": "Good?", "inputs": "writer", "back": {"to": "writer"}},
    )
    ops.reply(ops.card("Sign off"), "Shorter")
    ops.tap("Sign off", ops.expect("Second"))
    assert ended(team).state.result == "Second" and "Shorter" in prompts(team, "writer")[1].text


def test_a_finding_sends_the_work_back_on_its_condition(team):
    script(team, test=[{"falsified": True}, {"falsified": False}])
    back = {"to": "writer", "when": "test.falsified == true", "times": 1}
    begin(team, WRITER, role("test", output={"falsified": "flag"}, back=back))
    assert ended(team).outcome == "done" and "Falsified: yes" in prompts(team, "writer")[1].text


def test_a_stage_waits_for_its_time(team):
    begin(team, role("writer", wait_seconds=600)).expect("▶ writer")
    team.settle()
    assert not team.model.prompts
    team.advance(601)
    team.restart()
    assert ended(team).outcome == "done"


def test_a_persona_s_stage_has_its_creed_and_cannot_delegate(team):
    team.hire("poet")
    team.model.on("poet", "otters", call("delegate", to="ops", task="you do it"), "A poem")
    begin(team, {"name": "verse", "persona": "poet", "inputs": "request"}).expect("A poem")
    assert "The creed of poet" in team.model.asked("poet")[0].system
    assert "no tool delegate" in team.model.results("poet")[0]


def test_a_missing_persona_goes_to_the_owner(team):
    assert "called poet" in begin(team, {"name": "verse", "persona": "poet"}).card("Try again").text


def test_a_restart_repeats_no_finished_stage_and_an_edit_derails_nothing(team):
    script(team, writer="Draft", editor=[Reply("Lost", held="start"), "Edited"])
    ops = begin(team, WRITER, role("editor", "writer"))
    team.wait(lambda: prompts(team, "editor"), "the second stage")
    team.stop()
    write(team, role("other"))
    team.start()
    ops.expect("Finished")
    team.settle()
    assert len(prompts(team, "writer")) == len(ops.containing("Edited")) == 1


def test_stop_ends_a_run_and_rerun_takes_it_up_from_any_stage(team):
    script(team, writer=["One", "Two"], editor=[Reply("Lost", held="start"), "Edit 1", "Edit 2"])
    ops = begin(team, WRITER, role("editor", "writer"))
    team.wait(lambda: prompts(team, "editor"), "the second stage")
    ops.say("/rerun 1")
    ops.expect("No run with the number 1 has ended")
    ops.say("/stop")
    ops.expect("✕ editor")
    assert ended(team).outcome == "stopped"
    ops.say("/rerun 1 nowhere")
    ops.expect("It has no stage nowhere")
    ops.say("/rerun #1")
    ops.expect("Edit 1")
    assert record(team, ended(team, 2))["00-writer/output.md"] == "One\n"
    ops.say("/rerun 1 writer")
    ops.expect("Edit 2")
    assert "Two" in prompts(team, "editor")[-1].text


def test_a_spent_budget_pauses_a_run_until_it_is_raised(team):
    team.configure(budget={"chain": 0.01}, prices={"anthropic/claude-x": {"input": 1, "output": 1}})
    script(team, writer=Reply("Dear", usage={"input_tokens": 11_000}), editor="Edited")
    ops = begin(team, WRITER | {"model": "anthropic/claude-x"}, role("editor", "writer"))
    card = ops.card("$0.01")
    assert not prompts(team, "editor")
    ops.tap("$0.01", card)
    ops.expect("Edited")


def test_run_explains_what_it_cannot_start(team):
    ops = begin(team, WRITER, description="Writes things", typed="/run")
    assert ops.expect("flow: Writes things")
    ops.say("/run flwo x")
    ops.expect("There is no pipeline flwo. There are: flow")
    ops.say("/run flow @nobody x")
    ops.expect("is called nobody")
    ops.say("/run FLOW：水獺")
    ended(team)
    assert "水獺" in prompts(team, "writer")[0].latest
