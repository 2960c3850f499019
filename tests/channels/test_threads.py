"""Places that share a thread share a chat, and each answer goes to where its question came from."""

import pytest

from bot.agent import chat
from bot.home.text import flatten
from bot.store import threads
from tests.support.replies import call

DESK, LAPTOP = "terminal:desk", "terminal:laptop"


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setattr(threads, "thread_of", lambda place: "private")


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
    assert [row.thread for row in chats] == ["private"]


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
