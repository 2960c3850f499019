"""Sending: whole, in order, within Telegram's limits, and past whatever fails."""

import time
from itertools import pairwise

import pytest

from bot.channels.telegram import account, outgoing, progress
from bot.store.rows import OWNER
from tests.support.botapi import DROP, LOST_ANSWER, ApiError, bad_request, flood, outage
from tests.support.replies import HttpError, Reply, call

MOVED = ApiError(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=-100_777)


@pytest.fixture(autouse=True)
def quick_previews(monkeypatch):
    quick = {"FIRST_SECONDS": 0.1, "DRAFT_SECONDS": 0.04, "EDIT_SECONDS": 0.2, "FIRST_WAIT": 0.01}
    for name, seconds in quick.items():
        monkeypatch.setattr(progress, name, seconds)


def post(team, *texts, persona="ops", **more):
    """Messages that the owner did not ask for."""

    async def add(tx):
        for text in texts:
            await tx.outbox.say(OWNER, persona, text, **more)

    team.run(lambda app: app.rt.journal.write_with_retry(add))


def test_a_long_reply_is_split_in_order_with_its_markup(team, ops):
    words = [f"😀{n}" for n in range(1500)]
    team.model.default = f"**{' '.join(words)}**"
    ops.say("go")
    ops.expect("😀1499")
    assert ops.text.split() == words and len(ops.messages) > 2
    assert all(m.entities[0]["type"] == "bold" for m in ops.messages)
    assert [m.silent for m in ops.messages][-2:] == [True, False]


def test_a_long_notice_is_split_too(team, ops):
    words = [f"<b>&{n}*" for n in range(900)]
    post(team, " ".join(words))
    ops.expect("&899*")
    assert ops.text.split() == words and len(ops.messages) > 1


def test_a_reply_of_more_than_eight_parts_becomes_a_file(team, ops):
    team.model.default = Reply(text := "word " * 8000 + "end", piece=9000)
    ops.say("go")
    ops.expect("in the file above")
    assert ops.messages[0].attachment.decode() == text


def test_markup_characters_arrive_as_typed_and_links_are_not_previewed(team, ops):
    team.model.default = text = "List<int> & a_b_c 2 * 3 </b> https://example.com"
    ops.say("go")
    assert ops.expect("List").text == text
    assert ops.bot.called("sendMessage")[0].params["link_preview_options"]["is_disabled"]


def test_an_error_with_markup_arrives_as_text(team, ops):
    team.model.default = HttpError(400, "invalid_request_error", "bad <tag> & *star")
    ops.say("go")
    ops.expect("bad <tag> & *star")


def test_refused_formatting_is_sent_once_plainly_with_its_links(team, ops):
    team.model.default = "**See** [this](https://example.com/a)"
    ops.bot.fail("sendMessage", bad_request("can't parse entities"))
    ops.say("go")
    message = ops.expect("See this")
    assert message.text.endswith("https://example.com/a") and not message.entities
    assert len(ops.bot.called("sendMessage")) == 2


@pytest.mark.parametrize("fault", [outage(), DROP], ids=["502", "dropped"])
def test_order_survives_an_outage(team, ops, fault):
    ops.bot.fail("sendMessage", fault, times=2)
    post(team, "one", "two", "three")
    ops.expect("three")
    assert ops.text.split() == ["one", "two", "three"]


def test_a_lost_answer_repeats_one_message_and_loses_none(team, ops):
    ops.bot.fail("sendMessage", LOST_ANSWER)
    post(team, "one", "two")
    ops.expect("two")
    assert ops.text.split() == ["one", "one", "two"]


def test_a_restart_resumes_a_split_reply_at_the_part_that_failed(team, ops):
    team.model.default = "a" * 4000 + "\n\n" + "z" * 4000
    ops.bot.fail("sendMessage", outage(), times=999, containing="zzz")
    ops.say("go")
    team.wait(lambda: ops.bot.called("sendMessage")[1:])
    team.stop()
    ops.bot.faults.clear()
    team.start()
    assert ops.expect("zzz") and len(ops.messages) == 2


def test_sends_are_paced_after_a_short_burst(team, monkeypatch):
    ops = team.hire("ops")
    team.start()
    monkeypatch.setattr(account, "PRIVATE_SECONDS", 0.1)
    began = time.monotonic()
    post(team, *"abcdefgh")
    ops.expect("h")
    assert ops.bot.called("sendMessage")[-1].at - began >= 0.5


def test_a_429_is_waited_out(team, ops):
    ops.bot.fail("sendMessage", flood(1))
    post(team, "one", "two")
    ops.expect("two")
    refused, again, _ = ops.bot.called("sendMessage")
    assert again.at - refused.at >= 1 and ops.text.split() == ["one", "two"]


def test_a_429_on_making_a_topic_is_waited_out(team):
    chat = team.hire("ops", shared=True)
    team.hire("scribe", shared=True)
    chat.bot.has_topics = True
    chat.bot.fail("createForumTopic", flood(1))
    team.start()
    post(team, "news", persona="scribe")
    chat.topic("scribe").expect("news")
    refused, again = chat.bot.called("createForumTopic")
    assert again.at - refused.at >= 1


def test_work_shows_as_typing_then_as_a_draft(team, ops):
    reply = Reply("Half **done**", held="start")
    team.model.on("ops", "think", reply)
    ops.say("think")
    team.wait(lambda: ops.bot.called("sendChatAction"))
    reply.release()
    ops.expect("Half done")
    team.model.default = reply = Reply("So far", held="end")
    ops.say("write")
    team.wait(lambda: "So far" in ops.drafts)
    reply.release()
    ops.expect("So far")
    assert ops.bot.called("send.*")[-1].method == "sendMessage" and len(ops.messages) == 2


@pytest.mark.slow
def test_a_group_gets_paced_edits_and_ends_with_one_answer(team, ops):
    group, text = ops.group(), "word " * 60 + "end"
    team.model.default = reply = Reply(text, piece=10, pace=0.03, held="end")
    ops.bot.fail("editMessageText", flood(1))
    ops.bot.fail("deleteMessage", outage(), times=4)
    group.say("@ops go")
    team.wait(lambda: ops.bot.called("editMessageText")[1:])
    reply.release()
    team.wait(lambda: [(m.text, m.silent) for m in group.messages] == [(text, False)])
    gaps = [b.at - a.at for a, b in pairwise(ops.bot.called("editMessageText"))]
    assert gaps[0] >= 1 and not group.drafts


def test_a_preview_left_by_a_restart_is_removed(team, ops):
    group = ops.group()
    team.model.on("ops", "go", Reply("Half", held="end"), "Whole")
    group.say("@ops go")
    team.wait(lambda: team.run(lambda app: app.rt.journal.read.key_values.under(progress.MARK)))
    team.restart()
    team.wait(lambda: group.text == "Whole")


def test_a_dead_token_is_reported_and_holds_up_no_other_bot(team):
    ops, shop = team.hire("ops"), team.hire("shop")
    shop.bot.revoked = True
    team.start()
    ops.expect("does not accept the bot token of shop")
    post(team, "from the shop", persona="shop")
    ops.expect("from the shop")
    shop.bot.revoked = False
    shop.say("back?")
    assert shop.expect("ok") and len(ops.containing("token")) == 1


def test_what_waits_for_a_bot_that_is_gone_reaches_the_owner_through_another(team):
    ops, shop = team.hire("ops"), team.hire("shop")
    team.model.on("shop", "hello", "Last words")
    team.start()
    shop.bot.blocked = True
    shop.say("hello")
    ops.expect("blocked")
    (team.home / "personas/shop.md").unlink()
    assert ops.expect("Last words")
    team.settle()


def test_a_blocked_bot_is_reported_and_keeps_its_replies(team):
    ops, shop = team.hire("ops"), team.hire("shop")
    team.model.on("shop", "hello", "Kept for you")
    team.start()
    shop.bot.blocked = True
    shop.say("hello")
    ops.expect("shop cannot write")
    shop.bot.blocked = False
    shop.say("/start")
    assert shop.expect("This is shop") and shop.messages[0].text == "Kept for you"


@pytest.mark.parametrize("urgent_per_day", [3, 0])
def test_an_undeliverable_reply_is_reported_and_the_next_goes_out(team, urgent_per_day):
    team.configure(notices={"urgent_per_day": urgent_per_day})
    ops = team.hire("ops")
    team.model.on("ops", "first", "poison")
    ops.bot.fail("sendMessage", bad_request("no"), times=99, containing="poison")
    team.start()
    ops.say("first")
    ops.expect("could not be delivered")
    ops.say("second")
    ops.expect("ok")


def test_a_message_that_fails_for_ever_on_a_healthy_bot_is_given_up(team, ops, monkeypatch):
    monkeypatch.setattr(outgoing, "MOST_TRIES", 2)
    team.model.on("ops", "first", "poison")
    ops.bot.fail("sendMessage", outage(500), times=99, containing="poison")
    ops.say("first")
    ops.expect("could not be delivered")


def test_nothing_is_given_up_while_polling_is_down_too(team, monkeypatch):
    monkeypatch.setattr(outgoing, "MOST_TRIES", 1)
    ops = team.hire("ops")
    ops.bot.fail("getUpdates", outage(), times=99)
    ops.bot.fail("sendMessage", outage(), times=3)
    team.start()
    post(team, "kept")
    assert ops.expect("kept") is ops.messages[0]


def test_a_group_that_became_a_supergroup_gets_its_messages(team, ops):
    old, new = ops.group(), ops.group(-100_777)
    team.model.on("ops", "tidy", call("shell", command="touch x", why="asked"), "Done")
    old.say("@ops tidy")
    card = old.card()
    ops.bot.fail("(send|edit)Message(Text)?", MOVED, times=999, containing=str(old.id))
    old.tap("Deny", on=card)
    new.expect("Done")
    team.wait(lambda: not team.run(lambda app: app.rt.journal.read.outbox.waiting_places()))


def test_in_quiet_hours_only_an_emergency_makes_a_sound(team, ops):
    ops.say("by day")
    assert not ops.expect("ok").silent
    team.advance(hours=9)
    team.model.on("ops", "tidy", call("shell", command="touch x", why="asked"))
    ops.say("by night")
    assert ops.expect("ok", 2).silent
    ops.say("tidy")
    post(team, "Blocked", tone="urgent")
    post(team, "Fire", tone="emergency")
    assert ops.expect("Blocked").silent
    assert ops.card().silent and not ops.expect("Fire").silent


def test_a_reply_outlasts_any_time_in_which_only_sending_fails(team, ops, monkeypatch):
    monkeypatch.setattr(outgoing, "MOST_TRIES", 1)
    team.model.on("ops", "ask", "the answer")
    ops.bot.fail("sendMessage", outage(502), times=4)
    ops.say("ask")
    assert ops.expect("the answer") is ops.messages[0]
