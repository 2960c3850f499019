"""Telling whether two rules say the same, give or take some wording."""

import re

from bot.memory.quotes import SMALL_WORDS, words
from bot.memory.terms import indexed

NEGATION = re.compile(
    r"\b(no|not|never|cannot|dont|avoid\w*|without|stop|omit|refrain)\b|n['’]t\b|[不別别勿禁無无]|避免",
    re.IGNORECASE,
)
FILLER = SMALL_WORDS | {
    *("all", "always", "any", "be", "do", "ever", "every", "for", "from", "it", "must", "my"),
    *("on", "owner", "please", "should", "that", "use", "using", "when", "with", "you", "your"),
    *("don", "doesn", "t", "的", "了", "要", "请", "使", "用"),
}
ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|e|s)$")
SHARED = 0.75
"""The share of their words that two rules must have in common."""


def alike(one: str, other: str, share: float = SHARED) -> bool:
    """Return whether two rules share most of their words, all numbers, and their yes or no."""
    if bool(NEGATION.search(one)) != bool(NEGATION.search(other)):
        return False
    first, second = _stems(one), _stems(other)
    if any(stem.isdecimal() for stem in first ^ second):
        return False
    return 2 * len(first & second) >= share * (len(first) + len(second))


def _stems(text: str) -> set[str]:
    folded = words(indexed(NEGATION.sub(" ", text)))  # Traditional Chinese becomes Simplified
    return {ENDING.sub("", word) for word in folded if word not in FILLER}
