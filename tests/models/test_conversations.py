"""One suite for every back end that calls tools.

To run it on another, import the tests into a module that has its own `ann` fixture.
"""

import pytest

from tests.support.replies import Reply, call, tool

COUNT = call("shell", command="echo ran >> count", why="asked")


@pytest.fixture(params=["anthropic", "openai"])
def ann(request, team):
    """The chat with ann, on a running team that also has bob."""
    team.use(request.param)
    chat = team.hire("ann")
    team.hire("bob", shared=True)
    team.start()
    return chat


@pytest.mark.slow
def test_a_chat_remembers_what_was_said(team, ann):
    team.model.on("ann", "my cat is Miso", Reply("A fine name", piece=3))
    team.model.on("ann", "who is my cat", "It is Miso")
    ann.say("my cat is Miso")
    ann.expect("A fine name")
    ann.say("who is my cat")
    ann.expect("It is Miso")
    seen = team.model.expect("ann", "who is my cat").text
    assert "my cat is Miso" in seen and "A fine name" in seen


def test_a_change_waits_for_its_card_and_then_runs_once(team, ann):
    team.model.on("ann", "count", COUNT, "Counted")
    ann.say("count")
    ann.card()
    assert not team.read("workspaces/ann/count")
    ann.tap("Approve")
    ann.expect("Counted")
    assert team.read("workspaces/ann/count") == "ran\n"


def test_a_denied_call_does_not_run_and_the_model_is_told(team, ann):
    team.model.on("ann", "count", COUNT, "Left alone")
    ann.say("count")
    ann.tap("Deny")
    ann.expect("Left alone")
    assert "denied" in team.model.asked("ann")[-1].heard.lower()
    assert not team.read("workspaces/ann/count")


def test_calls_made_together_each_get_their_result(team, ann):
    team.write("workspaces/ann/a", "FIRST")
    team.write("workspaces/ann/b", "第二")
    both = Reply("Looking", tool("read_file", path="a"), tool("read_file", path="b"), piece=4)
    team.model.on("ann", "read both", both, "Both are read")
    ann.say("read both")
    ann.expect("Both are read")
    heard = team.model.asked("ann")[-1].heard
    assert "FIRST" in heard and "第二" in heard


def test_a_card_outlasts_a_restart(team, ann):
    loud = call("shell", command="echo ran >> count; echo $((6 * 7))nd", why="asked")
    team.model.on("ann", "count", loud, "Counted")
    ann.say("count")
    ann.card()
    team.restart()
    ann.tap("Approve")
    ann.expect("Counted")
    assert team.read("workspaces/ann/count") == "ran\n"
    assert "42nd" in team.model.asked("ann")[-1].heard


def test_a_restart_in_mid_reply_repeats_no_call(team, ann):
    team.model.on("ann", "count", COUNT, Reply("Lost", held="start"), "Counted")
    ann.say("count")
    ann.tap("Approve")
    team.model.expect("ann", nth=2)
    team.restart()
    ann.expect("Counted")
    assert team.read("workspaces/ann/count") == "ran\n" and not ann.containing("Lost")


def test_a_delegated_task_comes_back_with_its_result(team, ann):
    team.model.on("ann", "get a draft", call("delegate", to="bob", task="write it"), "Asked")
    team.model.on("bob", "write it", "THE DRAFT")
    team.model.on("ann", "THE DRAFT", "Bob has written it")
    ann.say("get a draft")
    ann.expect("Bob has written it")
    assert "get a draft" not in team.model.expect("bob").text


def test_an_answer_written_before_a_call_reaches_the_chat(team, ann):
    answer = " ".join(["The ferry leaves at nine."] * 8)
    team.model.on("ann", "when", Reply(answer, tool("remember", text="Takes the ferry")), "Saved")
    ann.say("when")
    ann.expect("Saved")
    assert len(ann.containing(answer)) == 1


def test_a_call_written_as_text_is_corrected_and_not_shown(team, ann):
    written = '<tool_call>{"name": "shell", "arguments": {"command": "ls"}}</tool_call>'
    team.model.on("ann", "list", written, "Nothing is there")
    ann.say("list")
    ann.expect("Nothing is there")
    assert not ann.containing("tool_call")
