"""Many personas on one bot, and many bots in one group."""

import pytest

from tests.support.replies import Reply, call


@pytest.fixture
def chat(team):
    """The shared bot, not yet running. Each persona answers with its name."""
    for name in ("secretary", "scribe", "右筆"):
        team.hire(name, shared=True)
    team.model.default = lambda prompt: f"I am {prompt.persona}"
    return team.shared


def everyone_sees(chats, act):
    """Every bot in a group gets the same message. Returns once each has stored it."""
    message = act()["message"]
    for other in chats[1:]:
        other.bot.push({"message": message})
    chats[0].wait(lambda: not any(chat.bot.updates for chat in chats))


def heard(team):
    """Who each message so far was given to."""
    rows = team.run(lambda app: app.rt.journal.read.inbox._all("1 ORDER BY id"))
    return [row.persona for row in rows]


def test_the_secretary_answers_by_default_and_signs(team, chat):
    team.start()
    chat.say("hello")
    assert chat.expect("I am").text == "secretary\nI am secretary"


@pytest.mark.parametrize(
    ("typed", "name"),
    [("@Scribe, 你好", "scribe"), ("＠右筆你好", "右筆"), ("@nobody 你好", "secretary")],
)
def test_a_leading_name_picks_the_persona_for_one_message(team, chat, typed, name):
    team.start()
    chat.say(typed)
    assert chat.expect("I am").text == f"{name}\nI am {name}"
    chat.say("and you?")
    assert chat.expect("I am", 2).text.endswith("secretary")


def test_to_sticks_across_a_restart_and_a_reply_overrides_it(team, chat):
    team.start()
    chat.say("hello")
    first = chat.expect("I am secretary")
    chat.say("/to scribe")
    chat.expect("You are talking to scribe")
    team.restart()
    chat.say("draft it")
    chat.expect("I am scribe")
    chat.reply(first, "back to you")
    team.model.expect("secretary", "back to you")


def test_to_with_an_unknown_name_says_so(team, chat):
    team.start()
    chat.say("/to nobody")
    chat.expect("Nobody is called nobody")


@pytest.mark.slow
def test_forwarded_text_picks_nobody_and_runs_no_command(team, chat):
    team.start()
    chat.forward("@scribe hello")
    chat.forward("/new")
    team.model.expect("secretary", "/new")
    assert not team.model.asked("scribe") and not chat.containing("afresh")


def test_a_persona_gets_a_topic_on_first_use_and_again_if_it_is_deleted(team, chat):
    chat.bot.has_topics = True
    team.start()
    chat.say("@scribe hello")
    topic = chat.topic("scribe")
    assert topic.expect("I am").text == "I am scribe" and chat.expect("its own topic")
    topic.say("more")
    topic.expect("I am scribe", 2)
    topic.delete_topic()
    chat.say("/to scribe again")
    chat.topic("scribe").expect("I am scribe")
    assert "more" in team.model.expect("scribe", "again").heard and len(chat.bot.topics) == 1


def test_a_forum_group_has_topics_too(team, chat):
    forum = chat.group(forum=True)
    team.start()
    forum.say("@scribe hello")
    topic = forum.topic("scribe")
    topic.say("no name needed here")
    team.model.expect("scribe", "no name needed here")


def test_a_topic_that_the_owner_made_is_answered_in_place(team, chat):
    chat.bot.has_topics = True
    team.start()
    (topic := chat.new_topic("Ideas")).say("hello")
    topic.expect("I am secretary")


def test_a_persona_with_its_own_bot_works_beside_the_shared_one_and_does_not_sign(team, chat):
    ops = team.hire("ops")
    team.start()
    ops.say("@scribe hello")
    chat.say("@scribe hello")
    assert ops.expect("I am").text == "I am ops" and chat.expect("I am scribe")


def test_in_a_group_only_the_persona_addressed_answers(team, chat):
    shared, ops = chat.group(), team.hire("ops").group()
    team.start()
    both = [ops, shared]
    everyone_sees(both, lambda: ops.say("talk among people"))
    everyone_sees(both, lambda: ops.forward("@scribe a forwarded line"))
    everyone_sees(both, lambda: ops.say(f"@ops ask @{shared.bot.username} later"))
    answer = ops.expect("I am ops")
    everyone_sees(both, lambda: ops.reply(answer, "thanks"))
    everyone_sees(both, lambda: ops.reply(answer, "/new"))
    everyone_sees(both, lambda: ops.say(f"/status@{ops.bot.username}"))
    assert heard(team) == ["ops"] * 4
    everyone_sees(both, lambda: ops.reply(answer, f"@{shared.bot.username}你好"))
    everyone_sees(both, lambda: ops.say("/help"))
    everyone_sees(both, lambda: ops.say("@scribe hello"))
    assert shared.expect("I am scribe") and heard(team)[4:] == ["secretary"] * 3


def test_asking_another_persona_about_a_card_does_not_decide_it(team, chat):
    shared, ops = chat.group(), team.hire("ops").group()
    team.model.on("ops", "tidy", call("shell", command="touch x", why="asked"))
    team.start()
    ops.say("@ops tidy")
    card = ops.card()
    keys = {"inline_keyboard": [[{"callback_data": card.buttons["Approve"]}]]}
    shared.say(
        "@scribe is this wise?", reply_to_message=ops.bot.wire(card) | {"reply_markup": keys}
    )
    assert shared.expect("I am scribe") and card.buttons


def test_stop_with_a_name_reaches_a_topic_and_spares_the_rest(team, chat):
    chat.bot.has_topics = True
    team.model.default = Reply("never", held="start")
    team.start()
    chat.say("@scribe write")
    chat.say("plan")
    team.model.expect("scribe")
    chat.say("/stop scribe")
    chat.say("/status")
    status = chat.expect("Tasks: 1").text
    assert "secretary: plan" in status and "scribe" not in status
