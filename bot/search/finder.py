"""The owner's search of every memory and conversation. Call none of it within a transaction.

Asked from a group, it sees only that group's own chats, since everyone there reads the answer.
"""

import asyncio
from dataclasses import dataclass

from bot.agent.runtime import Runtime
from bot.memory import TEAM
from bot.search import hits, indexing
from bot.search.hits import Hit
from bot.search.query import Query
from bot.store.listings import Page
from bot.store.team_search import EntryIndex, MessageIndex, group_term


@dataclass(frozen=True)
class Results:
    page: Page[Hit]  # entries come before messages, and each newest first
    entries: int
    messages: int
    unreadable: list[str]  # memories that could not be searched


@dataclass(frozen=True)
class Source:
    """A hit where it stands in its memory or conversation."""

    before: list[Hit]
    hit: Hit
    after: list[Hit]
    line: int | None = None  # of an entry in its file, from 0
    conversation: int | None = None  # of a message


async def search(rt: Runtime, query: Query, place: str, number: int, size: int) -> Results:
    """Return one page of the results that may be shown at a place."""
    session, group, skip = rt.journal.read.session, group_term(place), (number - 1) * size
    known = [*rt.home.personas, TEAM, *await EntryIndex(session).recorded_names()]
    names, unreadable = await indexing.index_memories(rt, [] if group else sorted(set(known)))
    await indexing.index_messages(rt.journal)
    entry_count, entries = await EntryIndex(session).matching(query.filter, names, skip, size)
    message_count, messages = await MessageIndex(session).matching(
        query.filter, group, max(0, skip - entry_count), size - len(entries)
    )
    found = [hits.of_entry(rt, entry) for entry in entries]
    found += [hits.of_message(rt, message) for message in messages]
    page = Page(found, number, entry_count + message_count, size)
    return Results(page, entry_count, message_count, unreadable)


async def source(rt: Runtime, key: str, place: str, reach: int) -> Source | None:
    """Return a hit with `reach` neighbours each side, or None if it is gone or not for a place."""
    if not (named := hits.KEY.fullmatch(key)):
        return None
    group, number = group_term(place), int(named["number"])
    if named["kind"] == "e":
        return None if group else await _entry_source(rt, key, number, reach)
    await indexing.index_messages(rt.journal)
    messages = await MessageIndex(rt.journal.read.session).around(
        named["kind"] == "r", number, reach
    )
    keys = [hits.message_key(message) for message in messages]
    if key not in keys or (group and group_term(messages[0].place) != group):
        return None
    shown, at = [hits.of_message(rt, message) for message in messages], keys.index(key)
    return Source(shown[:at], shown[at], shown[at + 1 :], conversation=messages[0].conversation)


async def _entry_source(rt: Runtime, key: str, number: int, reach: int) -> Source | None:
    stored = await EntryIndex(rt.journal.read.session).find(number)
    if not stored or hits.entry_key(stored) != key:
        return None
    try:
        document = await rt.memory.file(stored.name).read()
    except OSError:
        return None

    def position() -> int | None:
        # A passage is a whole entry, or one piece of a long one.
        holding = [
            (entry.text != stored.text, n)
            for n, entry in enumerate(document.entries)
            if stored.text in entry.text and entry.place == stored.heading
        ]
        return min(holding)[1] if holding else None

    if (at := await asyncio.to_thread(position)) is None:
        return None

    def shown(start: int, end: int) -> list[Hit]:
        entries = document.entries[max(0, start) : end]
        return [hits.of_entry(rt, stored._replace(heading=x.place, text=x.text)) for x in entries]

    [hit], line = shown(at, at + 1), document.entries[at].start
    return Source(shown(at - reach, at), hit, shown(at + 1, at + 1 + reach), line=line)
