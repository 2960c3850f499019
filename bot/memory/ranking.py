"""Scoring the passages that a search has gathered. It reads nothing.

Weights are in units of the best keyword match. docs/benchmarks.md says what each part adds.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache

from bot.memory import dates, terms
from bot.memory.document import PLACE_SEPARATOR, is_topical
from bot.store.memory import Passage, Source

NEIGHBOURS = {-1: 0.7, -2: 0.5, 1: 0.4, 2: 0.4}
"""What a match counts for in the passage so many places away. What precedes sets the topic."""
SITTING_SECONDS = 1800
"""Messages further apart than this are not each other's context."""
SUBJECT = 0.5
DATE = 0.4
"""For the month that a query names, and again for the day."""
MEANING = 0.15
"""For each standard deviation by which a passage is closer to the query than the average one."""
LENGTH, FULL_CHARS = 0.12, 200
"""A model rates a very short text as close to many queries, so length counts beside meaning."""
CUTOFF = 0.4
"""Keyword matches that score under this share of the best one are noise."""
OPENING_LABEL = re.compile(r"\W*(?:\d{4}-\d\d-\d\d\W+)?([^\W\d][^:：,，.。\n]{0,30})(?::\**\s|：)")


@dataclass
class Matches:
    """What the indexes know of a query. Passages are given by their ids."""

    phrases: dict[str, set[int]] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)  # of each phrase, by its rarity
    dates: list[set[int]] = field(default_factory=list)
    closeness: dict[int, float] = field(default_factory=dict)  # in meaning, if there is a model


def ranked(matches: Matches, passages: dict[int, Passage], kind: Source) -> list[int]:
    """Order the passages that match, best first and the newest among equals.

    A neighbour lifts a passage that matches by itself, and never brings in one that does not.
    """
    context = _contexts(passages, kind)
    keywords = _keyword_scores(matches, passages, context, kind)
    floor = CUTOFF * max(keywords.values(), default=0)
    closeness, scores = matches.closeness, {}
    for number in passages:
        score = keywords.get(number, 0)
        if (score and score >= floor) or number in closeness:
            nearby = [share * closeness.get(other, 0) for other, share in context(number)]
            scores[number] = score + MEANING * (closeness.get(number, 0) + max(nearby, default=0))
            if closeness:
                scores[number] += LENGTH * math.log1p(min(len(passages[number].text), FULL_CHARS))
    return sorted(scores, key=lambda number: (scores[number], number), reverse=True)


Contexts = Callable[[int], list[tuple[int, float]]]


def _contexts(passages: dict[int, Passage], kind: Source) -> Contexts:
    """Return a look-up of a passage's neighbours from the same sitting, each with its share."""
    sitting = {
        number: None if kind == "said" else (passage.label, dates.written_on(passage))
        for number, passage in passages.items()
    }

    @cache
    def neighbours(number: int) -> list[tuple[int, float]]:
        own, at = sitting[number], passages[number].at
        return [
            (other, share)
            for offset, share in NEIGHBOURS.items()
            if (other := number + offset) in passages
            and sitting[other] == own
            and abs(passages[other].at - at) < SITTING_SECONDS
        ]

    return neighbours


def _keyword_scores(
    matches: Matches, passages: dict[int, Passage], context: Contexts, kind: Source
) -> dict[int, float]:
    held: dict[int, list[str]] = {}
    for phrase, numbers in matches.phrases.items():
        for number in numbers.intersection(passages):
            held.setdefault(number, []).append(phrase)
    best = max((sum(map(matches.weights.__getitem__, own)) for own in held.values()), default=1)
    scores = {}
    for number, own in held.items():
        shares = dict.fromkeys(own, 1.0)
        for other, share in context(number):  # their order is by share, so the largest stays
            for phrase in held.get(other, ()):
                shares.setdefault(phrase, share)
        scores[number] = sum(matches.weights[p] * share for p, share in shares.items()) / best
        if kind != "said" and terms.holds_any(_subject(passages[number]), own):
            scores[number] += SUBJECT
    for numbers in matches.dates:
        for number in numbers.intersection(passages):
            scores[number] = scores.get(number, 0) + DATE
    return scores


def _subject(passage: Passage) -> str:
    """Return what an entry says that it is about: its parents, and a label such as "Staging:"."""
    label = OPENING_LABEL.match(passage.text)
    return f"{_topics(passage.label)} {label[1]}" if label else _topics(passage.label)


@lru_cache(maxsize=1024)
def _topics(parents: str) -> str:
    return " ".join(filter(is_topical, parents.split(PLACE_SEPARATOR)))
