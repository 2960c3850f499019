"""Questions with options to tap."""

import pytest

from bot.team.options import option_label
from tests.support.replies import Reply, call

COLOUR = call("ask", question="Which colour?", options=["Red", "Blue"], to="owner")


@pytest.mark.parametrize(
    "text",
    [
        "Approve",
        "deny it",
        "✅ A P P R O V E",
        "Ｄｅｎｙ",
        "De\u200bny",
        "\u0410pprove",
        "核准",
        "拒绝",
    ],
)
def test_an_option_that_could_pass_for_a_verdict_shows_only_its_number(text):
    assert option_label(2, text) == "2"


@pytest.mark.parametrize("text", ["Blue", "Синий", "藍色"])
def test_other_options_show_their_words(text):
    assert option_label(2, text) == f"2. {text}"


@pytest.mark.slow
def test_a_tapped_option_answers_a_chat_even_after_a_restart(team, ops):
    team.model.on("ops", "paint", COLOUR, Reply())
    team.model.on("ops", "The owner answers", "Blue it is")
    ops.say("paint")
    card = ops.card("Blue")
    team.settle()
    team.restart()
    ops.tap("Blue", on=card)
    ops.expect("Blue it is")
    assert "[The owner answers:]\nBlue" in team.model.asked("ops")[-1].text
    assert len(ops.messages) == 2


def test_the_next_message_in_a_chat_answers_its_question_and_closes_the_card(team, ops):
    team.model.on("ops", "paint", COLOUR, Reply())
    team.model.on("ops", "green", "Green it is")
    ops.say("paint")
    ops.card("Blue")
    team.settle()
    ops.say("green, actually")
    ops.expect("Green it is")
    assert not ops.expect("Answered in the chat").buttons


@pytest.mark.parametrize("answer", ["Blue", "green"])
def test_a_delegates_question_takes_a_tap_or_free_text(team, crew, answer):
    team.model.on("ann", "go", call("delegate", to="bob", task="paint"), "sent")
    team.model.on("bob", "paint", COLOUR, "asked")
    ann = crew()
    ann.say("go")
    card = ann.card("Blue")
    if answer == "Blue":
        ann.tap("Blue", on=card)
    else:
        ann.reply(card, answer)
    team.model.expect("bob", f"[The owner answers:]\n{answer}")
