"""Receiving: nothing is lost, nothing is handled twice, and only owners are heard."""

import sqlite3

import pytest

from bot.app import load
from bot.channels.telegram import poller
from tests.support.botapi import DROP, HANG, ApiError, outage
from tests.support.chat import STRANGER
from tests.support.replies import call

CONFLICT = ApiError(409, "Conflict: terminated by other getUpdates request")


def refuse_writes(team, refused):
    pragma = f"PRAGMA query_only = {int(refused)}"
    team.run(lambda app: app.rt.journal._writer.run(pragma, ()))


def test_every_persona_answers_on_its_own_bot(team):
    chats = {name: team.hire(name) for name in ("a", "b", "c")}
    team.model.default = lambda prompt: f"I am {prompt.persona}"
    team.start()
    for chat in chats.values():
        chat.say("who?")
    for name, chat in chats.items():
        assert chat.expect("I am").text == f"I am {name}"


def test_a_backlog_is_heard_in_order_at_startup(team):
    ops = team.hire("ops")
    for word in ("first", "second", "third"):
        ops.say(f"{word} thing")
    team.start()
    heard = team.model.expect("ops", "third thing").heard
    assert heard.index("first thing") < heard.index("second thing") < heard.index("third thing")
    ops.expect("ok")


def test_an_update_repeated_after_a_restart_is_handled_once(team, ops):
    update = ops.say("only once")
    ops.expect("ok")
    team.stop()
    ops.bot.push(update)
    ops.say("and then")
    team.start()
    assert team.model.expect("ops", "and then").heard.count("only once") == 1


def test_an_id_reused_after_an_idle_week_is_a_new_message(team, ops):
    update = ops.say("old")
    ops.expect("ok")
    team.stop()
    team.advance(hours=8 * 24)
    ops.bot.push(update | {"message": update["message"] | {"text": "brand new"}})
    team.start()
    team.model.expect("ops", "brand new")


def test_a_failed_commit_confirms_nothing_and_raises_one_alert(team, ops):
    refuse_writes(team, True)
    update = ops.say("keep this")
    ops.expect("cannot write to state.db")
    polls = len(ops.bot.called("getUpdates"))
    team.wait(lambda: len(ops.bot.called("getUpdates")) > polls + 2)
    assert update in ops.bot.updates and not team.model.prompts
    refuse_writes(team, False)
    ops.expect("ok")
    assert len(ops.containing("state.db")) == 1 and len(team.model.asked("ops", "keep this")) == 1


def test_the_alert_about_the_store_outlasts_a_network_fault(team, ops):
    ops.bot.fail("sendMessage", outage())
    refuse_writes(team, True)
    ops.say("hello")
    ops.expect("cannot write to state.db")
    refuse_writes(team, False)


@pytest.mark.parametrize("fault", [HANG, DROP, outage()], ids=["silent", "dropped", "502"])
def test_polling_reconnects(team, monkeypatch, fault):
    monkeypatch.setattr(poller, "POLL_SECONDS", 0)
    monkeypatch.setattr(poller, "GRACE_SECONDS", 0.3)
    ops = team.hire("ops")
    ops.bot.fail("getUpdates", fault)
    team.start()
    ops.say("hello")
    ops.expect("ok")


def test_two_personas_with_one_token_are_refused_by_name(team):
    team.hire("blog")
    team.hire("shop", shared=True, token_env="BOT0_TOKEN")
    with pytest.raises(Exception, match="blog and shop have the same bot token"):
        load(team.home, team.environ, lenient=True)


def test_a_second_poller_is_explained_once_and_backed_off_from(team):
    ops = team.hire("ops")
    ops.bot.fail("getUpdates", CONFLICT, times=4)
    team.start()
    ops.say("/status")
    assert "Another program is polling" in ops.expect("Cards waiting").text
    polls = ops.bot.called("getUpdates")
    assert polls[4].at - polls[3].at >= 8 * poller.FIRST_WAIT
    assert len(ops.containing("409")) == 2  # the notice, and the line in /status
    team.advance(hours=2)
    ops.say("hello")
    ops.expect("ok")
    ops.say("/status")
    assert "409" not in ops.expect("Cards waiting", 2).text


def test_a_leftover_webhook_is_removed_and_its_backlog_kept(team):
    ops = team.hire("ops")
    ops.bot.webhook = "https://example.com/hook"
    ops.say("hello")
    team.start()
    assert ops.expect("ok") and not ops.bot.webhook


def test_the_menu_is_registered_even_after_an_offline_start(team):
    ops = team.hire("ops")
    ops.bot.fail(".*", outage(), times=3)
    team.start()
    team.wait(lambda: {"stop", "new", "status", "pending", "help"} <= set(ops.bot.commands))


def test_strangers_and_anonymous_senders_are_not_heard(team, ops):
    ops.as_user(STRANGER).say("intruding")
    ops.group().say("@ops intruding", sender_chat={"id": -100_500, "type": "supergroup"})
    ops.say("hello")
    ops.expect("ok")
    assert len(ops.bot.messages) == 1 and not team.model.asked("ops", "intruding")
    assert str(STRANGER) in team.log


def test_a_strangers_tap_decides_nothing(team, ops):
    group = ops.group()
    team.model.on("ops", "tidy", call("shell", command="touch x", why="asked"), "Done")
    group.say("@ops tidy")
    card = group.card()
    group.as_user(STRANGER).tap("Approve", on=card)
    group.tap("Deny", on=card)
    assert group.expect("Denied") and not (team.workspace("ops") / "x").exists()


def test_an_odd_update_holds_up_no_other(ops):
    ops.bot.push({"message": {"from": {"id": ops.user}, "text": "no chat"}})
    ops.say("hello")
    ops.expect("ok")


def test_a_quoted_secret_is_not_stored(team, ops):
    ops.say("this one", reply_to_message={"message_id": 1, "text": f"key {ops.bot.token}"})
    ops.expect("ok")
    database = sqlite3.connect(team.home / "state.db")
    rows = database.execute("SELECT * FROM inbox").fetchall()
    database.close()
    assert rows and ops.bot.token not in str(rows)
