"""Output checks: what code can tell about a text and the journal behind it, with no model."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

import regex

from bot.agent.checks import claims, figures, leaks
from bot.agent.checks.reading import HAN, Finder, TooSlow, sentences
from bot.home.checks import Checks, Wording
from bot.home.conditions import folded
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.rows import Call, Conversation

REPORT = Checks(hedging=True, claims=True)
MAX_CHARS = 200_000
MAX_EACH = 10
"""The most findings of one kind that are reported."""
RECENT_MESSAGES = 40
WORD = regex.compile(rf"[{HAN}]|[^\W{HAN}][^\s{HAN}，。、；：！？—]*")


def findings(
    home: Home, checks: Checks, text: str, calls: list[Call], inputs: list[str]
) -> list[Phrase]:
    """Return what is wrong with `text`. Each phrase quotes the words and says what to do."""
    if len(text) > MAX_CHARS and any(getattr(checks, key) for key in Checks.model_fields):
        return [Phrase("check.max_chars", count=len(text), limit=MAX_CHARS)]
    sources = [*inputs, *(call.result for call in calls)]
    unproven = claims.unsupported(home.wording, claims.made(home.wording, text), calls)
    kinds = [
        (checks.hedging, _hedges(home.wording, text)),
        (checks.claims, (Phrase("check.claim", why=why) for why in unproven)),
        (checks.figures, figures.unsourced(text, sources)),
        (checks.leaks, leaks.found(home, text)),
    ]
    found = [phrase for wanted, kind in kinds if wanted for phrase in _first_distinct(kind)]
    return [
        *found,
        *_first_distinct(_patterns(checks, text)),
        *_missing(checks, text),
        *_sizes(checks, text),
    ]


async def flags(tx: Tx, home: Home, chat: Conversation, reply: str) -> list[Phrase]:
    """Return a reply's unsupported claims, worded for the owner.

    If the reply makes no claim, no call is read.
    """
    try:
        made = list(claims.made(home.wording, reply))
    except TooSlow as slow:
        return [slow.phrase]
    return (
        _first_distinct(claims.unsupported(home.wording, made, await of_work(tx, chat)))
        if made
        else []
    )


async def of_work(tx: Tx, conversation: Conversation) -> list[Call]:
    """Return a conversation's calls and those of all the work that it handed over, in order.

    For a chat, only the recent ones are returned.
    """
    calls: list[Call] = []
    for chain in await _chains(tx, conversation):
        family = await tx.conversations.family(conversation, chain)
        calls += await tx.calls.made_by(chain, [one.id for one in family])
    return sorted(calls, key=lambda call: call.id)


async def _chains(tx: Tx, conversation: Conversation) -> set[int]:
    if conversation.chain:
        return {conversation.chain}
    turns = {said.turn for said in await tx.messages.recent(conversation.id, RECENT_MESSAGES)}
    return {turn.chain for number in turns if (turn := await tx.turns.find(number))}


def _first_distinct(found: Iterator[Phrase]) -> list[Phrase]:
    """Return up to MAX_EACH distinct findings, with a notice if the check ran out of time."""
    distinct: dict[str, Phrase] = {}
    try:
        while len(distinct) < MAX_EACH and (phrase := next(found, None)):
            distinct[str(phrase)] = phrase
    except TooSlow as slow:
        return [*distinct.values(), slow.phrase]
    return [*distinct.values()]


def _hedges(wording: Wording, text: str) -> Iterator[Phrase]:
    """Yield a finding for each hedge.

    An admission with its reason excuses its own sentence and the next.
    """
    said, finder = [sentence for _, sentence in sentences(text)], Finder()
    hedges = finder.present(wording.hedges, dict.fromkeys(said))
    for previous, sentence in dict.fromkeys(pairwise(["", *said])):
        hedge = finder.first(hedges, sentence)
        if hedge and not finder.first(wording.admissions, f"{previous} {sentence}"):
            yield Phrase("check.hedge", words=clip(hedge, 80))


def _patterns(checks: Checks, text: str) -> Iterator[Phrase]:
    finder = Finder(as_typed=True)
    for pattern in checks.forbid:
        if (words := finder.first([pattern], text)) is not None:
            yield Phrase("check.forbidden", words=clip(words, 80), pattern=pattern)
    for pattern in checks.match:
        if finder.first([pattern], text) is None:
            yield Phrase("check.unmatched", pattern=pattern)


def _missing(checks: Checks, text: str) -> list[Phrase]:
    plain = folded(text) if checks.require else ""
    absent = (words for words in checks.require if folded(words) not in plain)
    return [Phrase("check.missing", words=words) for words in absent]


def _count_words(text: str) -> int:
    return len(WORD.findall(text))


def _estimate_tokens(text: str) -> int:
    """Estimate a text's tokens. No count is exact, since each model counts differently."""
    rest, han = regex.subn(f"[{HAN}]", "", text)
    return han + math.ceil(len(rest) / 4)


def _sizes(checks: Checks, text: str) -> Iterator[Phrase]:
    if checks.min_words and (count := _count_words(text)) < checks.min_words:
        yield Phrase("check.min_words", count=count, limit=checks.min_words)
    limits: list[tuple[str, int | None, Callable[[str], int]]] = [
        ("check.max_words", checks.max_words, _count_words),
        ("check.max_chars", checks.max_chars, len),
        ("check.max_tokens", checks.max_tokens, _estimate_tokens),
    ]
    for key, limit, measure in limits:
        if limit and (count := measure(text.strip())) > limit:
            yield Phrase(key, count=count, limit=limit)
