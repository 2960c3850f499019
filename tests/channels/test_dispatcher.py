"""Commands, and messages that arrive while a persona is busy."""

import psutil
import pytest

from tests.support.replies import Reply, call, tool

TOUCH = call("shell", command="touch x", why="asked")


def test_a_message_in_mid_turn_joins_at_the_next_step(team, ops):
    step = Reply(tool("recall", query="plans"), held="start")
    team.model.on("ops", "begin", step, "Both done")
    ops.say("begin")
    team.model.expect("ops")
    ops.say("also this")
    ops.say("/status")
    ops.expect("Tasks: 1")
    step.release()
    assert ops.expect("Both done") and "also this" in team.model.expect("ops", nth=2).latest


def test_stop_kills_the_running_command_and_the_next_message_works(team, ops):
    team.model.on("ops", "wait", call("shell", command="echo $$ > pid; sleep 60", why="asked"))
    ops.say("wait")
    ops.tap("Approve")
    team.wait(lambda: team.read("workspaces/ops/pid"))
    sleeps = team.wait(
        lambda: [p for p in psutil.Process().children(recursive=True) if p.name() == "sleep"]
    )
    ops.say("/stop")
    ops.expect("Stopped.")
    team.wait(lambda: not any(p.is_running() and p.status() != "zombie" for p in sleeps))
    ops.say("hello")
    team.model.expect("ops", "hello")


def test_new_forgets_the_conversation(team, ops):
    ops.say("old business")
    ops.expect("ok")
    ops.say("/new")
    ops.say("fresh business")
    assert "old business" not in team.model.expect("ops", "fresh business").text


def test_pending_shows_a_card_again_and_both_copies_close(team, ops):
    team.model.on("ops", "tidy", TOUCH)
    ops.say("tidy")
    ops.card()
    ops.say("/pending")
    ops.tap("Deny", on=ops.expect("touch x", 2))
    assert not ops.expect("Denied", 2).buttons
    assert "Already decided" in ops.toast(ops.tap("Approve", on=ops.messages[0]))


def test_commands_need_no_model(team, ops):
    answers = {
        "/help": "/pending",
        " /STATUS \n": "Everyone is asleep",
        "/stop": "Nothing is going on",
        "/pending": "No card is waiting",
        "/nonsense": "no command /nonsense",
    }
    for typed, answer in answers.items():
        ops.say(typed)
        ops.expect(answer)
    assert not team.model.prompts


def test_a_path_is_a_message_and_not_a_command(team, ops):
    ops.say("/var/log is full")
    team.model.expect("ops", "/var/log is full")


def test_a_one_word_path_in_reply_to_a_card_is_no_command(team, ops):
    team.model.on("ops", "tidy", TOUCH)
    ops.say("tidy")
    ops.reply(ops.card(), "/srv")
    assert team.model.expect("ops", "/srv")


def test_an_edited_message_is_passed_on_as_a_correction(team, ops):
    update = ops.say("at nine")
    ops.expect("ok")
    ops.edit(update, "at ten")
    assert "edited" in team.model.expect("ops", "at ten").latest


def test_an_edited_command_does_not_run(team):
    ops, _ = team.hire("ops"), team.hire("shop")
    team.start()
    ops.edit(ops.say("/retire nobody"), "/retire shop")
    assert ops.expect("does not run it") and team.read("personas/shop.md")


@pytest.mark.parametrize(("language", "word"), [("zh-Hant", "沒有"), ("zh-Hans", "没有")])
def test_code_speaks_the_chosen_language(team, language, word):
    team.configure(language=language)
    ops = team.hire("ops")
    team.start()
    ops.say("/stop")
    ops.expect(word)
    [menu] = team.wait(lambda: ops.bot.called("setMyCommands"))
    assert "停止" in str(menu.params)
