"""Ranking search results.

FTS5's own ranking scores every match, which is too slow for a word in 100,000 entries.
"""

import heapq
import math
from collections import defaultdict

from bot.memory import terms
from bot.store.memory import Partition, Partitions, Passage

CANDIDATES = 100
"""How many matches of one phrase are looked at. A phrase with more is common."""
COMBINED = 4
"""How many phrases are tried together. Each such query may walk every match of each."""
CUTOFF = 0.4
"""A passage that scores under this share of the best one is noise."""


async def search(
    partitions: Partitions, partition: Partition, query: str, limit: int
) -> list[Passage]:
    """The passages with the most and the rarest of the query's words; the newest among equals."""
    if (top := await partitions.top(partition)) == partition.span[0]:
        return []
    scores = await _scores(partitions, partition, top, terms.phrases(query))
    scores = scores or await _scores(partitions, partition, top, terms.characters(query))
    best = heapq.nlargest(limit, scores, key=lambda number: (scores[number], number))
    best = [number for number in best if scores[number] >= CUTOFF * scores[best[0]]]
    passages = await partitions.passages(best) if best else {}
    return [passages[number] for number in best if number in passages]


async def _scores(
    partitions: Partitions, partition: Partition, top: int, phrases: list[str]
) -> dict[int, float]:
    matches = zip(phrases, await partitions.match(partition, phrases, CANDIDATES), strict=True)
    found = {phrase: set(ids) for phrase, ids in matches if ids}
    weights = {phrase: _rarity(ids, partition.span[0], top) for phrase, ids in found.items()}
    if pairs := _combinations(found, weights):
        more = await partitions.match(partition, list(pairs), CANDIDATES)
        for held, ids in zip(pairs.values(), more, strict=True):
            for phrase in held:
                found[phrase].update(ids)
    scores: dict[int, float] = defaultdict(float)
    for phrase, numbers in found.items():
        for number in numbers:
            scores[number] += weights[phrase]
    return scores


def _rarity(ids: set[int], bottom: int, top: int) -> float:
    """Weigh a phrase by how rare it is.

    A common phrase is judged by how far back its newest matches reach.
    """
    reach = top - (bottom if len(ids) < CANDIDATES else min(ids))
    return math.log(1 + max(reach, 1) / len(ids))


def _combinations(found: dict[str, set[int]], weights: dict[str, float]) -> dict[str, list[str]]:
    """Queries for older passages in which common phrases meet others, and what each proves."""
    rarest = sorted(found, key=lambda phrase: -weights[phrase])
    common = [phrase for phrase in rarest if len(found[phrase]) == CANDIDATES][:COMBINED]
    rare = " OR ".join([p for p in rarest if len(found[p]) < CANDIDATES][:COMBINED])
    queries = {" AND ".join(common[:n]): common[:n] for n in range(2, len(common) + 1)}
    return queries | {f"({rare}) AND {phrase}": [phrase] for phrase in common[:2] if rare}
