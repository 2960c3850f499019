"""Telling whether a rule only rewords another.

The owner never sees a rule that is taken for a refused one. So any word that could be the point
of the new rule makes it a different one.
"""

import re
import unicodedata

from bot.memory.document import gist
from bot.memory.quotes import SMALL_WORDS, words
from bot.memory.terms import indexed

NEGATION = re.compile(
    r"\b(?:no|not|never|cannot|dont|avoid\w*|without|stop|omit|refrain|instead of|rather than)\b"
    r"|n['’]t\b|[不別别勿禁無无]|避免|而非",
    re.IGNORECASE,
)
CLAUSE_END = re.compile(r"[.,;:]\s|[，。；：]")
FILLER = SMALL_WORDS | {
    *("all", "always", "any", "be", "do", "ever", "every", "for", "from", "it", "must", "my"),
    *("on", "owner", "please", "should", "that", "use", "using", "when", "with", "you", "your"),
    *("don", "doesn", "t", "的", "了", "要", "请", "使", "用"),
}
CONDITIONS = {"only", "unless", "except", "if", "until", "before", "after", "只", "除", "前", "后"}
ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|e|s)$")
SHARED = 0.75
"""The share of their words that two rules must have in common."""


def alike(one: str, other: str, share: float = SHARED) -> bool:
    """Return whether one rule has all the words of the other, and adds little that matters."""
    fewer, more = sorted([_stems(one), _stems(other)], key=len)
    if not fewer:  # such as a rule about a punctuation mark
        return gist(one) == gist(other)
    if not fewer <= more or _are_opposed(one, other):
        return False
    conditions = _stems(" ".join(CONDITIONS))
    if any(stem.isdecimal() or stem in conditions for stem in more - fewer):
        return False
    return 2 * len(fewer) >= share * (len(fewer) + len(more))


def _are_opposed(one: str, other: str) -> bool:
    """Return whether only one rule forbids, or each forbids what the other does not."""
    if bool(NEGATION.search(one)) != bool(NEGATION.search(other)):
        return True
    first, second = _forbidden(one), _forbidden(other)
    return bool(first - second and second - first)


def _forbidden(text: str) -> set[str]:
    """Return the stems that follow a negation in their clause."""
    clauses = (NEGATION.split(clause, maxsplit=1) for clause in CLAUSE_END.split(text))
    return _stems(" ".join(parts[1] for parts in clauses if len(parts) > 1))


def _stems(text: str) -> set[str]:
    folded = words(indexed(NEGATION.sub(" ", text)))  # Traditional Chinese becomes Simplified
    symbols = {each for each in text if unicodedata.category(each) in ("So", "Sc")}
    return {ENDING.sub("", word) for word in folded if word not in FILLER} | symbols
