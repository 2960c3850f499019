"""Places that share a thread share a chat, and each answer goes to where its question came from."""

import pytest

from bot.agent import chat, window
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


def test_recall_in_a_group_finds_only_what_was_said_in_that_group(team, ops):
    group = ops.group()
    team.model.on("ops", "code is plum", "The code plum is noted")
    team.model.on("ops", "code is fig", "The code fig is noted")
    team.model.on("ops", "look it up", call("recall", query="code"), "Looked")
    ops.say("my code is plum")
    ops.expect("noted")
    group.say("@ops our code is fig")
    group.expect("fig is noted")

    group.say("@ops look it up")
    [found] = team.wait(lambda: team.model.results("ops"))

    assert "our code is fig" in found
    assert "fig is noted" in found
    assert "plum" not in found


def test_a_chat_that_was_joined_to_another_is_recalled_and_written_back(team, ops, monkeypatch):
    team.model.on("ops", "code is plum", "Noted")
    team.model.on("ops", "hello", "Hi")
    team.model.on("ops", "look it up", call("recall", query="code"), "Looked")
    with monkeypatch.context() as patch:
        patch.setattr(threads, "thread_of", lambda place, first_owner: place)
        say(team, (DESK, "the code is plum"))
        team.wait(lambda: texts_at(team, DESK))
        ops.say("hello")
        ops.expect("Hi")

    ops.say("look it up")
    ops.expect("Looked")
    assert "the code is plum" in team.model.results("ops")[-1]

    team.set_clock("2099-01-01 03:00")
    team.run(lambda app: window.close_idle(app.rt))
    record = "Message: the code is plum\nPersona: Noted"
    team.wait(lambda: any(record in prompt.text for prompt in team.model.prompts))


def test_a_card_from_the_phone_is_talked_past_at_the_desk_and_reports_to_the_phone(team, ops):
    team.model.on("ops", "go", call("shell", command="touch x", why="asked"))
    team.model.on("ops", "meanwhile", "Still here")
    team.model.on("ops", "have their outcome", "Made it")
    ops.say("go")
    card = ops.card()
    say(team, (DESK, "meanwhile"))
    team.wait(lambda: texts_at(team, DESK))

    ops.say("/digest")
    digest = ops.expect("Digest")
    ops.tap(next(iter(digest.buttons)), on=digest)
    copy = team.wait(
        lambda: [m for m in ops.messages if "Approve" in m.buttons and m.id != card.id]
    )
    ops.tap("Approve", on=copy[0])

    ops.expect("Made it")
    assert texts_at(team, DESK) == ["Still here"]
