"""Inline reasoning is removed, and text that only mentions its tags is not."""

import pytest

from bot.models.reasoning import TAGS, split, without_partial_tag


@pytest.mark.parametrize(("opening", "closing"), TAGS.items())
def test_no_prefix_of_a_reply_shows_its_reasoning(opening, closing):
    text = f"\n{opening.upper()}MUSING{closing.upper()}\n\nAnswer"
    for end in range(len(text)):
        assert "Answer".startswith(without_partial_tag(split(text[:end]).answer).strip())
    assert split(text).answer == "Answer"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Musing.</think>Answer", "Answer"),
        ("Musing. </think>Answer", "Answer"),
        ("A stray ` and ``` too.\n</think>\n\nAnswer", "Answer"),
        ("<think>a</think><think>b</think>Answer", "Answer"),
        ("One.\n<think>a</think>\nTwo.", "One.\nTwo."),
        ("<think>a</think>Answer</think>", "Answer"),
        ("<think>never closed", ""),
        ("<think>```</think>```\n</think>\n```", "```\n</think>\n```"),
        ("<think>a</think>Write `</think>` last.", "Write `</think>` last."),
    ],
)
def test_reasoning_is_removed(text, answer):
    assert split(text).answer == answer


@pytest.mark.parametrize(
    "text",
    [
        "Models end with </think> and then answer.",
        "Remove `<think>a</think>` from the log.",
        'The tag is "</think>".',
        "It writes <think>...</think> first.",
        "Like this:\n```\n<think>\na\n</think>\n```\nSee?",
        "  1 < 2",
    ],
)
def test_a_tag_that_is_talked_about_stays(text):
    assert split(text).answer == text
