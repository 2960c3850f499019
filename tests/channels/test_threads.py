"""Places that share a thread share a chat, and each answer goes to where its question came from."""

import pytest

from bot.agent import chat
from bot.home.text import flatten
from bot.store import threads
from bot.store.rows import Event
from tests.support.replies import Reply, call, tool

DESK, LAPTOP = "terminal:desk", "terminal:laptop"


def say(team, *messages):
    """Deliver messages, each a place and a text, in one transaction."""

    async def hear(app):
        async with app.rt.journal.write() as tx:
            for place, text in messages:
                await chat.hear(tx, app.rt.home, "ops", place, text, text, [])

    team.run(hear)


def texts_at(team, place):
    posts = team.run(lambda app: app.rt.journal.read.outbox.waiting_for(place, -1))
    return [flatten(post.body) for post in posts]


def test_a_chat_goes_on_from_another_place_and_is_answered_there(team, ops):
    team.model.on("ops", "first", "One")
    team.model.on("ops", "second", "Two")
    ops.say("first")
    ops.expect("One")

    say(team, (DESK, "second"))
    team.wait(lambda: texts_at(team, DESK))

    assert texts_at(team, DESK) == ["Two"]
    chats = team.run(lambda app: app.rt.journal.read.conversations.since("chat", 0))
    assert len(chats) == 1


def test_questions_that_get_one_answer_get_it_at_each_of_their_places(team, ops):
    team.model.on("ops", "question", "Both answered")
    say(team, (DESK, "a question"), (LAPTOP, "another question"), (DESK, "a third question"))
    team.wait(lambda: texts_at(team, LAPTOP))
    assert texts_at(team, DESK) == ["Both answered"]
    assert texts_at(team, LAPTOP) == ["Both answered"]


def test_a_late_answer_goes_to_its_question_although_the_chat_has_moved(team):
    ops = team.hire("ops")
    team.hire("scribe")
    team.model.on("ops", "write it", call("delegate", to="scribe", task="draft"), "Handed over")
    team.model.on("scribe", "draft", call("shell", command="touch x", why="asked"), "A poem")
    team.model.on("ops", "meanwhile", "Still here")
    team.model.on("ops", "A poem", "It is written")
    team.start()
    ops.say("write it")
    ops.expect("Handed over")
    card = ops.expect("touch x")

    say(team, (DESK, "meanwhile"))
    team.wait(lambda: texts_at(team, DESK))
    ops.tap("Approve", on=card)

    ops.expect("It is written")
    assert texts_at(team, DESK) == ["Still here"]


def command(team, place, text):
    async def receive(app):
        async with app.rt.journal.write() as tx:
            await tx.inbox.receive(Event(place=place, persona="ops", sender="terminal", text=text))

    team.run(receive)
    team.wait(lambda: texts_at(team, place))


def test_the_terminal_knows_what_was_said_on_telegram_until_new(team, ops):
    team.model.on("ops", "the code is plum", "Noted")
    ops.say("the code is plum")
    ops.expect("Noted")
    say(team, (DESK, "which code?"))
    assert "plum" in team.model.expect("ops", "which code?").text
    team.wait(lambda: texts_at(team, DESK))

    command(team, LAPTOP, "/new")
    ops.say("and now?")
    assert "plum" not in team.model.expect("ops", "and now?").text


@pytest.mark.parametrize("place", ["telegram:7:-5:", "telegram:7:3003:", "telegram:7:1001:42"])
def test_a_group_another_owner_and_a_named_topic_hear_nothing_private(team, ops, place):
    team.model.on("ops", "the code is plum", "Noted")
    ops.say("the code is plum")
    ops.expect("Noted")
    say(team, (place, "which code?"))
    assert "plum" not in team.model.expect("ops", "which code?").text


def test_stop_in_the_terminal_ends_work_begun_on_telegram(team, ops):
    team.model.on("ops", "go", call("shell", command="touch x", why="asked"))
    ops.say("go")
    ops.card()
    command(team, DESK, "/stop")
    assert not team.run(lambda app: app.rt.journal.read.cards.waiting())


def test_model_in_the_terminal_applies_on_telegram(team, ops):
    command(team, DESK, "/model anthropic/claude-test")
    ops.say("/model")
    assert ops.expect("claude-test")


def test_a_place_that_joins_a_turn_gets_its_previews_cards_and_receipt(team, ops):
    shown = []
    team.run(lambda app: listen(app, shown))
    looking = Reply(tool("recall", query="notes"), held="start")
    team.model.on("ops", "look", looking)
    team.model.on("ops", "also write", call("write_file", path="n", content="x", why="w"), "Wrote")
    ops.say("look")
    team.model.expect("ops", "look")
    say(team, (DESK, "also write"))
    looking.release()

    ops.tap("Approve")
    ops.expect("Receipt")

    card, _, answer, receipt = texts_at(team, DESK)
    assert "+x" in card
    assert answer == "Wrote"
    assert ops.containing(receipt)
    assert DESK in {progress.place for progress in shown}


async def listen(app, shown):
    app.rt.journal.listen("progress", shown.append)


def test_work_in_two_chats_that_were_apart_finishes_where_it_began(team, ops, monkeypatch):
    team.model.on("ops", "first", call("shell", command="touch one", why="asked"), "Made one")
    team.model.on("ops", "second", call("shell", command="touch two", why="asked"), "Made two")
    with monkeypatch.context() as patch:
        patch.setattr(threads, "thread_of", lambda place, first_owner: place)
        ops.say("first")
        first = ops.expect("touch one")
        say(team, (DESK, "second"))
        team.wait(lambda: texts_at(team, DESK))

    ops.say("/model")
    ops.say("/pending")
    ops.tap("Approve", on=first)
    ops.expect("Made one")
    ops.tap("Approve", on=ops.expect("touch two"))

    team.wait(lambda: "Made two" in texts_at(team, DESK))
    chats = team.run(lambda app: app.rt.journal.read.conversations.since("chat", 0))
    assert len([row for row in chats if row.thread]) == 1
