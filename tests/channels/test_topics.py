"""Threaded mode, where Telegram's apps open a topic for each message typed in the main view."""

import pytest

from tests.support.replies import Reply, call

IMPLICIT_START = {
    "message_id": 1,
    "forum_topic_created": {"name": "New Chat", "icon_color": 0, "is_name_implicit": True},
}


@pytest.fixture
def chat(team):
    team.hire("secretary", shared=True)
    team.hire("scribe", shared=True)
    team.shared.bot.has_topics = True
    team.model.default = "Noted"
    team.start()
    return team.shared


def test_on_a_desktop_the_conversation_follows_the_owner_across_a_restart(team, chat):
    first = chat.implicit_topic()
    first.say("the code is 4711")
    first.expect("Noted")
    second = chat.implicit_topic()
    second.say("which code?")
    second.expect("Noted")
    assert "4711" in team.model.expect("secretary", "which code?").heard
    team.settle()
    team.restart()
    first.say("back here")
    first.expect("Noted", 2)
    assert "which code?" in team.model.expect("secretary", "back here").heard
    assert not chat.messages


def test_a_phones_message_without_a_thread_id_is_answered_in_the_topic_it_opened(team, chat):
    topic = chat.implicit_topic()
    chat.say("the code is 4711")
    topic.expect("Noted")
    topic.say("which code?")
    topic.expect("Noted", 2)
    assert "4711" in team.model.expect("secretary", "which code?").heard


def test_a_later_message_outside_any_topic_is_answered_there(chat):
    topic = chat.implicit_topic()
    topic.say("hello")
    topic.expect("Noted")
    chat.say("hello again")
    chat.expect("Noted")


def test_stop_typed_in_the_main_view_reaches_the_work(team, chat):
    team.model.default = Reply("never", held="start")
    chat.implicit_topic().say("work")
    team.model.expect("secretary", "work")
    topic = chat.implicit_topic()
    topic.say("/stop")
    topic.expect("Stopped")


def test_the_answer_to_a_tap_appears_under_the_card(team, chat):
    write = call("write_file", path="a.txt", content="a", why="asked")
    team.model.on("secretary", "write it", write, "Written")
    first = chat.implicit_topic()
    first.say("write it")
    first.card()
    second = chat.implicit_topic()
    second.say("/help")
    second.expect("/stop")
    first.tap("Approve")
    first.expect("Written")


def test_a_named_topic_is_a_conversation_of_its_own(team, chat):
    main = chat.implicit_topic()
    main.say("the code is 4711")
    main.expect("Noted")
    named = chat.new_topic("Ideas")
    named.say("which code?")
    named.expect("Noted")
    assert "4711" not in team.model.expect("secretary", "which code?").heard


def test_a_persona_addressed_from_an_implicit_topic_answers_in_its_own(chat):
    topic = chat.implicit_topic()
    topic.say("@scribe hello")
    chat.topic("scribe").expect("Noted")
    topic.expect("its own topic")


def test_an_answer_whose_topic_was_deleted_arrives_in_the_chat(team, chat):
    team.model.default = reply = Reply("Late", held="start")
    topic = chat.implicit_topic()
    topic.say("work")
    team.model.expect("secretary", "work")
    topic.delete_topic()
    reply.release()
    chat.expect("Late")


def test_an_implicit_topic_is_known_by_its_start_when_the_opening_was_missed(team, chat):
    chat.say("the code is 4711")
    chat.expect("Noted")
    topic = chat.new_topic("New Chat")
    topic.say("which code?", reply_to_message=IMPLICIT_START)
    topic.expect("Noted")
    assert "4711" in team.model.expect("secretary", "which code?").heard


def test_an_implicit_topic_that_already_holds_a_conversation_keeps_it(team, chat):
    topic = chat.new_topic("New Chat")
    topic.say("the code is 4711")
    topic.expect("Noted")
    topic.say("which code?", reply_to_message=IMPLICIT_START)
    assert "4711" in team.model.expect("secretary", "which code?").heard


@pytest.mark.parametrize("allowed", [True, False])
def test_doctor_names_the_switch_only_while_users_may_create_topics(chat, allowed):
    chat.bot.users_create_topics = allowed
    chat.say("/doctor")
    report = chat.expect("its own topic").text
    assert ("Disallow users to create new threads" in report) == allowed
