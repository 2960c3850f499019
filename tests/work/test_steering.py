"""Replies that steer work, stopping one piece of it, and what `/status` and `/board` say."""

import pytest

from tests.support import pipelines
from tests.support.botapi import flood
from tests.support.replies import HttpError, Reply, call, tool

LOOK = tool("shell", command="ls", why="look")


def held(*parts):
    return Reply(*parts, held="start")


def listing(chat, command, marker):
    before = len(chat.containing(marker))
    chat.say(command)
    return chat.expect(marker, nth=before + 1)


def status(chat):
    return listing(chat, "/status", "Cards waiting")


@pytest.fixture
def ann(team):
    chat = team.hire("ann")
    team.hire("bob", shared=True)
    team.hire("cat", shared=True)
    team.configure(board={"at_once": 1})
    team.start()
    return chat


def hand_off(team, ann, *steps):
    team.model.on("ann", "begin", call("delegate", to="bob", task="draft it"), "sent", "reported")
    team.model.on("bob", "draft it", *steps)
    ann.say("begin")
    ann.expect("sent")
    team.model.expect("bob")
    return ann.expect("ann → bob")


def fan_out(team, ann):
    """Return one message with both hand-offs' lines, and the replies that hold them up."""
    both = [tool("delegate", to="bob", task="draft it"), tool("delegate", to="cat", task="draw it")]
    steps = held(LOOK), held(LOOK)
    team.model.on("ann", "begin", Reply("on it", *both), "sent")
    team.model.on("bob", "draft it", steps[0], "drafted")
    team.model.on("cat", "draw it", steps[1], "drawn")
    ann.bot.fail("sendMessage", flood(1))  # both lines wait behind "on it"
    ann.say("begin")
    ann.expect("sent")
    lines = ann.expect("ann → bob")
    assert "ann → cat" in lines.text
    return lines, steps


def test_a_reply_joins_a_hand_off_as_the_owners_word_and_its_requester_hears_of_it(team, ann):
    line = hand_off(team, ann, step := held(LOOK), "drafted")
    ann.reply(line, "make it rhyme")
    ann.expect("Passed on to bob: draft it")
    assert not team.model.asked("ann")[2:]
    step.release()
    heard = team.model.expect("bob", "make it rhyme")
    assert "[The owner adds, while you work on this:]\nmake it rhyme" in heard.text
    assert "make it rhyme" in team.model.expect("ann", "is finished").text


def test_a_reply_during_the_last_step_is_read_before_the_result_is_handed_in(team, ann):
    line = hand_off(team, ann, step := held("first version"))
    team.model.on("bob", "make it rhyme", "second version")
    ann.reply(line, "make it rhyme")
    ann.expect("Passed on")
    step.release()
    assert "second version" in team.model.expect("ann", "is finished").text


def test_a_reply_to_a_hand_off_that_has_ended_goes_to_the_chat(team, ann):
    line = hand_off(team, ann, "drafted")
    team.settle(ended=True)
    ann.reply(line, "make it rhyme")
    ann.expect("Your message went to ann")
    assert "bob: draft it (done)" in team.model.expect("ann", "make it rhyme").text


@pytest.mark.slow
def test_a_reply_to_lines_that_share_a_message_asks_which_is_meant(team, ann):
    lines, steps = fan_out(team, ann)
    ann.reply(lines, "in blue")
    ann.tap("cat: draw it")
    ann.expect("Passed on to cat")
    for step in steps:
        step.release()
    team.model.expect("cat", "in blue")
    team.settle(ended=True)
    assert not any("in blue" in prompt.text for prompt in team.model.asked("bob"))


def test_a_selected_line_says_which_hand_off_is_meant(team, ann):
    lines, _ = fan_out(team, ann)
    ann.say("in blue", reply_to_message=ann.bot.wire(lines), quote={"text": "draw it"})
    ann.expect("Passed on to cat")


@pytest.mark.slow
def test_one_hand_off_stops_and_the_other_goes_on(team, ann):
    lines, _ = fan_out(team, ann)
    ann.reply(lines, "/stop")
    ann.tap("Stop hand-off")
    assert "Handed to bob" in ann.expect("Stopped").text

    def written_back():
        live = team.run(lambda app: app.rt.journal.read.chains.live())
        return not any(chain.housekeeping for chain in live)

    team.wait(written_back, "the stopped hand-off's write-back")
    now = status(ann).text
    assert "cat: draw it (working" in now
    assert "bob" not in now


def test_a_reply_that_a_stopped_hand_off_never_read_reaches_its_requester(team, ann):
    line = hand_off(team, ann, held(LOOK))
    ann.reply(line, "make it rhyme")
    ann.reply(line, "/stop")
    assert "make it rhyme" in team.model.expect("ann", "They never read this").text


def test_a_reply_to_a_run_reaches_the_stage_at_work_and_later_ones(team, ann):
    pipelines.write(team, pipelines.role("writer", "request"), pipelines.role("editor", "writer"))
    pipelines.script(team, writer=[step := held("a draft"), "a new draft"], editor="edited")
    team.restart()
    ann.say("/run flow about otters")
    team.wait(lambda: pipelines.prompts(team, "writer"), "the first stage")
    assert "stage writer, working" in status(ann).text
    ann.reply(ann.expect("▶ writer"), "make it rhyme")
    ann.expect("Passed on")
    step.release()
    pipelines.ended(team)
    assert "make it rhyme" in pipelines.prompts(team, "writer")[-1].text
    assert "make it rhyme" in pipelines.prompts(team, "editor")[-1].text


def test_a_reply_to_a_task_is_a_comment_and_stop_blocks_only_that_task(team, ann):
    team.model.on("bob", "Fix it", step := held(LOOK))
    team.model.on("bob", "add a test", held("more"))
    ann.say("/task #bob Fix it")
    ann.say("/task #cat Paint it")
    posted = ann.expect("Fix it")
    ann.expect("Task 2: Paint it")  # its offer of grants, so it has an assignee
    team.model.expect("bob")
    assert "Paint it · cat · waiting for a free slot" in listing(ann, "/board", "To do").text
    ann.reply(posted, "add a test")
    ann.expect("Added to task 1")
    step.release()
    team.model.expect("bob", "add a test")
    ann.reply(posted, "/stop")
    ann.expect("Task 1, which stays on the board as blocked")
    team.model.expect("cat", "Paint it")


@pytest.mark.parametrize(
    ("steps", "doing"),
    [
        ([call("shell", command="rm x", why="w")], "waiting for you, on a card: rm x"),
        ([call("ask", question="Which?", to="owner"), ""], "waiting for your answer: Which?"),
        ([call("ask", question="Which?"), ""], "waiting for an answer from ann"),
    ],
)
def test_status_says_what_a_hand_off_and_its_requester_wait_for(team, ann, steps, doing):
    hand_off(team, ann, *steps)
    team.settle()
    first, second, *_ = status(ann).text.splitlines()
    assert "ann: begin (waiting on bob, " in first
    assert second.endswith(f"bob: draft it ({doing})")


def test_status_names_a_running_command_and_the_work_that_holds_a_workspace(team):
    chat = team.hire("ops", grants={"commands": ["sleep"], "edits": True})
    team.start()
    write = call("write_file", path="a", content="a", why="asked")
    team.model.on("ops", "first", write, call("shell", command="sleep 60", why="wait"))
    team.model.on("ops", "second", call("write_file", path="b", content="b", why="asked"))
    chat.say("first")
    team.wait(lambda: team.run(lambda app: app.rt.journal.read.calls.running()), "the command")
    chat.say("/task #ops second")
    chat.expect("Task 1")
    team.model.expect("ops", "second")
    team.wait(lambda: chat.containing("first"), "the notice of the wait")
    now = status(chat).text
    assert "ops: first (working: sleep 60" in now
    assert "Task 1: second (waiting for the workspace, held by 1: first)" in now


def test_team_shows_a_persona_that_is_queued_for_its_workspace_as_waiting(team):
    ops = team.hire("ops", grants={"edits": True})
    dev = team.hire("dev", workspace=str(team.workspace("ops")), grants={"edits": True})
    write = call("write_file", path="a", content="a", why="asked")
    team.model.on("ops", "first", write, Reply("Done", held="start"))
    team.model.on("dev", "second", call("write_file", path="b", content="b", why="asked"))
    team.start()
    ops.say("first")
    team.model.expect("ops", nth=2)
    dev.say("second")
    dev.expect("first")
    ops.say("/team")
    shown = ops.expect("ops: working").text
    assert "dev: waiting for the workspace, held by 1: first" in shown


def test_a_hand_off_that_waits_on_a_card_answers_a_reply_to_its_line(team, ann):
    line = hand_off(team, ann, call("shell", command="rm x", why="w"))
    team.model.on("bob", "how far", "Half way")
    card = ann.card()
    ann.reply(line, "how far are you?")
    ann.expect("Half way")
    team.settle()
    assert "Approve" in card.buttons
    assert "bob: draft it (waiting for you, on a card: rm x)" in status(ann).text


def test_status_names_a_background_command(team):
    chat = team.hire("ops", grants={"commands": ["sleep"]})
    team.start()
    team.model.on("ops", "go", call("shell", command="sleep 60", why="w", background=True), "begun")
    chat.say("go")
    chat.expect("begun")
    assert "ops: go (running in the background: sleep 60" in status(chat).text


def test_status_says_when_a_models_limit_ends(team, ops):
    team.model.on("ops", "go", HttpError(429, "rate_limit_error", headers={"retry-after": "7200"}))
    ops.say("go")
    team.wait(lambda: ops.messages, "the notice of the wait")
    assert "ops: go (waiting for its model's limit, until " in status(ops).text


def test_stop_in_reply_to_a_card_that_was_talked_past_ends_that_hand_off(team, ann):
    line = hand_off(team, ann, call("shell", command="rm x", why="w"))
    team.model.on("bob", "how far", "Half way")
    card = ann.card()
    ann.reply(line, "how far are you?")
    ann.expect("Half way")

    ann.reply(card, "/stop")
    team.wait(lambda: "Approve" not in card.buttons)
    team.settle()

    assert not team.run(lambda app: app.rt.journal.read.conversations.unfinished())


def test_new_leaves_a_hand_off_s_card_open_and_its_result_still_comes(team, ann):
    line = hand_off(team, ann, call("shell", command="touch x", why="w"))
    team.model.on("bob", "how far", "Half way")
    team.model.on("bob", "have their outcome", "A poem")
    team.model.on("ann", "A poem", "It is written")
    card = ann.card()
    ann.reply(line, "how far are you?")
    ann.expect("Half way")

    ann.say("/new")
    ann.tap("Approve", card)

    assert ann.expect("It is written")
