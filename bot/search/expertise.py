"""Which teammates' memories mention a subject, with nothing of what they say about it.

A yes or no for any text would let a persona read a memory by guessing. So each word is looked up
alone, which shows neither order nor which words share an entry. Numbers and codes are not looked
up, and the strength has two levels. The caller limits how often one task may ask.
"""

from collections import defaultdict
from typing import Literal

from bot.agent.runtime import Runtime
from bot.memory import terms
from bot.search.indexing import index_memories
from bot.store.team_search import EntryIndex

Strength = Literal["a lot", "a little"]
MAX_WORDS = 8
MAX_DIGITS = 2
"""Enough for names such as k8s and utf16."""
MANY_ENTRIES = 3
MAX_NAMES = 5


async def who_knows(rt: Runtime, asker: str, subject: str) -> dict[str, Strength]:
    """Return the teammates who know most about a subject, those who know a lot first."""
    names, _ = await index_memories(rt, [name for name in rt.home.personas if name != asker])
    index = EntryIndex(rt.journal.read.session)
    known: dict[str, dict[str, int]] = defaultdict(dict)  # by name and word, how many entries
    for word in list(filter(_is_subject_word, terms.phrases(subject)))[:MAX_WORDS]:
        for name, count in (await index.mentions(word, names, MANY_ENTRIES)).items():
            known[name][word] = count
    ranked = sorted(known, key=lambda name: (-len(known[name]), -sum(known[name].values()), name))
    best = [name for name in ranked if not _is_chance(known[name], known[ranked[0]])][:MAX_NAMES]
    best.sort(key=lambda name: (_strength(known[name]) != "a lot", name))
    return {name: _strength(known[name]) for name in best}


def _is_chance(counts: dict[str, int], best: dict[str, int]) -> bool:
    """Return whether a teammate has at most half of the best one's words, and no other.

    A word that the best one lacks may be the very subject.
    """
    return counts.keys() <= best.keys() and 2 * len(counts) <= len(best)


def _strength(counts: dict[str, int]) -> Strength:
    often = [word for word, count in counts.items() if count == MANY_ENTRIES]
    return "a lot" if 2 * len(often) >= len(counts) else "a little"


def _is_subject_word(phrase: str) -> bool:
    word = phrase.strip('"')
    digits = sum(character.isdigit() for character in word)
    return word.isalnum() and digits <= MAX_DIGITS and digits < len(word)
