"""Gathering the passages that may answer a query, for `ranking` to put in order.

FTS5's own ranking scores every match, which is too slow for a word in 100,000 entries.
"""

import heapq
import math
from collections import defaultdict

from bot.memory import dates, ranking, terms
from bot.memory.ranking import Matches
from bot.store.memory import Partition, Partitions, Passage

MATCHES_READ = 4000
"""How many matches are read for a query. Its phrases share them."""
PHRASE_MATCHES = 500
"""The most that are read of one phrase. One with more than its share is common."""
COMBINED = 4
"""How many phrases are tried together. Each such query may walk every match of each."""
COMBINED_MATCHES = 100
SHORTLIST = 40
"""How many passages are ranked, with their neighbours, for their words and again for meaning."""


async def keyword_matches(partitions: Partitions, partition: Partition, query: str) -> Matches:
    if (top := await partitions.top(partition)) == partition.span[0]:
        return Matches()
    matches = await _matches(partitions, partition, top, terms.phrases(query))
    if not matches.phrases:
        matches = await _matches(partitions, partition, top, terms.characters(query))
    if named := dates.named_in(terms.normal(query))[:COMBINED]:
        matches.dates = list(map(set, await partitions.match(partition, named, PHRASE_MATCHES)))
    return matches


async def best_passages(
    partitions: Partitions, partition: Partition, matches: Matches, closeness: dict[int, float]
) -> list[Passage]:
    """Return what matches, best first. `closeness` is what a model made of the query, if any."""
    first, last = partition.span
    matches.closeness = {n: score for n, score in closeness.items() if first < n <= last}
    wanted = {n + offset for n in _shortlist(matches) for offset in (0, *ranking.NEIGHBOURS)}
    passages = await partitions.passages(sorted(wanted)) if wanted else {}
    return [passages[n] for n in ranking.ranked(matches, passages, partition.kind)]


async def _matches(
    partitions: Partitions, partition: Partition, top: int, phrases: list[str]
) -> Matches:
    each = min(PHRASE_MATCHES, MATCHES_READ // max(len(phrases), 1))
    newest = zip(phrases, await partitions.match(partition, phrases, each), strict=True)
    found = {phrase: set(ids) for phrase, ids in newest if ids}
    common = {phrase for phrase, ids in found.items() if len(ids) == each}
    weights = {}
    for phrase, ids in found.items():
        # A common phrase is judged by how far back its newest matches reach.
        reach = top - (min(ids) if phrase in common else partition.span[0])
        weights[phrase] = math.log(1 + max(reach, 1) / len(ids))
    if pairs := _combinations(weights, common):
        more = await partitions.match(partition, list(pairs), COMBINED_MATCHES)
        for held, numbers in zip(pairs.values(), more, strict=True):
            for phrase in held:
                found[phrase].update(numbers)
    return Matches(found, weights)


def _combinations(weights: dict[str, float], common: set[str]) -> dict[str, list[str]]:
    """Queries for older passages in which common phrases meet others, and what each proves."""
    rarest = sorted(weights, key=lambda phrase: -weights[phrase])
    tried = [phrase for phrase in rarest if phrase in common][:COMBINED]
    rare = " OR ".join([phrase for phrase in rarest if phrase not in common][:COMBINED])
    queries = {" AND ".join(tried[:n]): tried[:n] for n in range(2, len(tried) + 1)}
    return queries | {f"({rare}) AND {phrase}": [phrase] for phrase in tried[:2] if rare}


def _shortlist(matches: Matches) -> list[int]:
    """Choose the passages with the most and the rarest words, and the closest in meaning."""
    scores: dict[int, float] = defaultdict(float)
    for phrase, numbers in matches.phrases.items():
        weight = matches.weights[phrase]
        for number in numbers:
            scores[number] += weight
    bonus = ranking.DATE * max(scores.values(), default=1)
    for numbers in matches.dates:
        for number in numbers:
            scores[number] += bonus
    return [*_best(scores), *_best(matches.closeness)]


def _best(scores: dict[int, float]) -> list[int]:
    return [n for _, n in heapq.nlargest(SHORTLIST, zip(scores.values(), scores, strict=True))]
