"""Previews never stand between the owner and a reply, a card or `/stop`."""

import pytest

from bot.channels.telegram import progress
from bot.channels.telegram.account import BURST, Chat
from tests.support.botapi import HANG, bad_request, flood
from tests.support.chat import STRANGER
from tests.support.replies import Reply, call

HOUR = 3600


@pytest.fixture(autouse=True)
def quick_previews(monkeypatch):
    monkeypatch.setattr(progress, "FIRST_SECONDS", 0.01)
    monkeypatch.setattr(progress, "DRAFT_SECONDS", 0.04)
    monkeypatch.setattr(progress, "CALL_SECONDS", HOUR)
    monkeypatch.setattr(progress, "LONGEST_DRAFT_SECONDS", HOUR)


@pytest.mark.parametrize("fault", [flood(HOUR), HANG], ids=["429", "slow"])
@pytest.mark.parametrize(
    ("method", "held"), [("sendChatAction", "start"), ("sendMessageDraft", "end")]
)
def test_a_failing_preview_delays_no_reply_and_no_card(team, ops, fault, method, held):
    team.model.default = reply = Reply("The answer", held=held)
    team.model.on("ops", "write it", call("write_file", path="a.txt", content="a", why="asked"))
    ops.bot.fail(method, fault)
    ops.say("go")
    team.wait(lambda: ops.bot.called(method))
    reply.release()
    ops.expect("The answer")
    ops.say("write it")
    ops.card()


def test_a_429_on_a_groups_preview_delays_no_reply(team, ops):
    group = ops.group()
    team.model.default = reply = Reply("The answer", held="end")
    ops.bot.fail("sendMessage", flood(HOUR))
    group.say("@ops go")
    team.wait(lambda: ops.bot.called("sendMessage"))
    reply.release()
    assert not group.expect("The answer").silent


def test_a_429_on_a_preview_pauses_the_next_previews(team, ops, monkeypatch):
    monkeypatch.setattr(progress, "REFRESH_SECONDS", 0.01)
    team.model.default = Reply("never", held="start")
    ops.bot.fail("sendChatAction", flood(1))
    ops.say("go")
    team.wait(lambda: ops.bot.called("sendChatAction")[1:])
    refused, again, *_ = ops.bot.called("sendChatAction")
    assert again.at - refused.at >= 1


def test_a_chat_has_room_for_a_preview_only_with_its_whole_burst(team, ops):
    chat = Chat(interval=HOUR)
    assert chat.is_rested()
    team.run(lambda app: chat.wait_turn())
    assert not chat.is_rested()
    for _ in range(BURST - 1):
        assert chat.delay() == 0
        team.run(lambda app: chat.wait_turn())


def test_the_stop_button_of_a_draft_stops_the_work(team, ops):
    team.model.default = Reply("Half", held="end")
    ops.say("go")
    ops.press_stop()
    ops.expect("Stopped")
    team.settle()
    assert not ops.containing("Half")


@pytest.mark.parametrize("topic_refused", [False, True])
def test_the_stop_button_reaches_a_persona_on_the_shared_bot(team, topic_refused):
    chat = team.hire("secretary", shared=True)
    team.hire("scribe", shared=True)
    chat.bot.has_topics = True
    if topic_refused:
        chat.bot.fail("createForumTopic", bad_request("BOT_FORUM_CREATE_FORBIDDEN"), times=-1)
    team.model.default = Reply("Half", held="end")
    team.start()
    chat.say("@scribe go")
    shown_in = chat if topic_refused else chat.topic("scribe")
    shown_in.press_stop()
    shown_in.expect("Stopped")


def test_a_stop_for_an_unknown_draft_counts_only_from_an_owner(team, ops):
    team.model.default = Reply("never", held="start")
    ops.say("go")
    team.model.expect("ops", "go")
    for user in (STRANGER, ops.id):
        stopped = {"chat": {"id": user, "type": "private"}, "draft_id": "7"}
        ops.bot.push({"stopped_message_generation": stopped})
    ops.expect("Stopped")
    assert not ops.as_user(STRANGER).messages


def test_the_draft_of_a_stalled_reply_is_not_kept_alive(team, ops, monkeypatch):
    monkeypatch.setattr(progress, "REFRESH_SECONDS", 0.01)
    team.model.default = Reply("Half", held="end")
    ops.say("go")
    team.wait(lambda: "Half" in ops.drafts)
    typed = len(ops.bot.called("sendChatAction"))
    team.wait(lambda: len(ops.bot.called("sendChatAction")) > typed + 2)
    assert ops.drafts.count("Half") == 1


def test_a_long_draft_gives_way_to_a_message_so_that_any_app_can_send_stop(team, ops, monkeypatch):
    monkeypatch.setattr(progress, "LONGEST_DRAFT_SECONDS", 0.01)
    team.model.default = Reply("Half", held="end")
    ops.say("go")
    assert ops.expect("Half").silent
    assert "Half" in ops.drafts
    assert not ops.bot.live_drafts
    ops.say("/stop")
    ops.expect("Stopped")
    team.wait(lambda: ops.bot.called("deleteMessage"), "the preview's removal")


def test_the_reply_replaces_the_message_that_followed_a_draft(team, ops, monkeypatch):
    monkeypatch.setattr(progress, "LONGEST_DRAFT_SECONDS", 0.01)
    team.model.default = reply = Reply("The answer", held="end")
    ops.say("go")
    ops.expect("The answer")
    reply.release()
    team.wait(lambda: [sent.silent for sent in ops.containing("The answer")] == [False])
