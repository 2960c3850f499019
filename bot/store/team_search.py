"""Queries for searching the whole team: every match is counted, and read a page at a time.

Entries are found in each memory's own index. That index cuts messages into passages and does not
say where they came from, so whole messages have an index of their own here.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bot.store import threads
from bot.store.memory import ORIGINAL, PARTITION_SIZE
from bot.store.table import Session

Speaker = Literal["owner", "task", "reply"]
CHAT_PLACE = "iif(c.kind = 'chat', c.place, '')"
MESSAGES = (
    "indexed_messages i LEFT JOIN letters l ON NOT i.is_reply AND l.id = i.number "
    "LEFT JOIN messages m ON i.is_reply AND m.id = i.number"
)
IN_PARTITION = f"BETWEEN s.id * {PARTITION_SIZE} AND (s.id + 1) * {PARTITION_SIZE} - 1"
KEPT = "s.kind = 'kept' AND s.name IN (SELECT value FROM json_each(?1))"
DATE_FIRST = (
    "iif(p.text GLOB '- [0-9][0-9][0-9][0-9]-[0-9][0-9]-*', substr(p.text, 3, 10), '') DESC"
)


class Filter(NamedTuple):
    """What a text must hold to match. At least one part is not empty."""

    match: str  # an FTS5 expression
    symbols: list[str]  # characters that FTS5 does not index, such as emoji


class StoredMessage(NamedTuple):
    """A letter or a model's reply."""

    at: float
    number: int  # its id in `messages` if it is a reply, or else in `letters`
    conversation: int
    persona: str
    speaker: Speaker
    place: str  # where its chat is held. Other kinds of conversation have none.
    text: str


class StoredEntry(NamedTuple):
    id: int  # of its passage
    name: str  # whose memory it is in
    heading: str
    text: str


def group_term(place: str) -> str:
    """Return the term that marks what was said in a place's group, or "" if it is in none."""
    if not threads.is_group(place):
        return ""
    return "group" + threads.audience_of(place, None).rpartition("-")[2]


def symbol_term(symbol: str) -> str:
    """Return the term that stands for an emoji in the index of messages."""
    return f"symbol0x{ord(symbol):x}0"


@dataclass(frozen=True)
class MessageIndex:
    """Whole messages. Ids follow the order in which they were said."""

    session: Session

    async def rows_written(self) -> int:
        """Return a number that grows by one with each letter and each message."""
        [(count,)] = await self.session.run(
            "SELECT (SELECT coalesce(max(id), 0) FROM letters) "
            "+ (SELECT coalesce(max(id), 0) FROM messages)"
        )
        return int(count)

    async def reached(self) -> tuple[int, int]:
        """Return the ids of the last letter and the last reply that are indexed."""
        last = "(SELECT coalesce(max(number), 0) FROM indexed_messages WHERE is_reply = ?)"
        [(letter, reply)] = await self.session.run(f"SELECT {last}, {last}", False, True)
        return letter, reply

    async def after(self, reached: tuple[int, int], limit: int) -> list[StoredMessage]:
        """Return the next messages to index. A result is left out, since it repeats a reply."""
        letters = await self.session.run(
            f"SELECT l.at, l.id, c.id, c.persona, l.kind, {CHAT_PLACE}, l.text FROM letters l "
            f"CROSS JOIN conversations c ON c.id = l.conversation WHERE {ORIGINAL} "
            "AND l.kind IN ('owner', 'task') AND l.text != '' AND l.id > ? ORDER BY l.id LIMIT ?",
            *(reached[0], limit),
        )
        replies = await self.session.run(
            f"SELECT m.at, m.id, c.id, c.persona, 'reply', {CHAT_PLACE}, m.said FROM messages m "
            "CROSS JOIN windows w ON w.id = m.window "
            f"CROSS JOIN conversations c ON c.id = w.conversation WHERE {ORIGINAL} "
            "AND m.role = 'assistant' AND m.said != '' AND m.id > ? ORDER BY m.id LIMIT ?",
            *(reached[1], limit),
        )
        # Merging keeps each list in the order of its ids, even if the clock was once set back.
        merged = heapq.merge(letters, replies, key=lambda row: row[0])
        return [StoredMessage(*row) for row in merged][:limit]

    async def put(self, messages: Sequence[StoredMessage], terms: Sequence[str]) -> None:
        """Add messages, each with the terms that find it."""
        [(first,)] = await self.session.run("SELECT coalesce(max(id), 0) + 1 FROM indexed_messages")
        await self.session.run(
            "INSERT INTO indexed_messages SELECT ? + key, json_extract(value, '$[0]'), "
            "json_extract(value, '$[1]'), json_extract(value, '$[2]'), "
            "json_extract(value, '$[3]') FROM json_each(?)",
            *(first, [(x.at, x.conversation, x.speaker == "reply", x.number) for x in messages]),
        )
        groups = [group_term(message.place) for message in messages]
        await self.session.run_long(
            "INSERT INTO message_terms (rowid, terms, audience) SELECT ? + key, "
            "json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?)",
            *(first, list(zip(terms, groups, strict=True))),
        )

    async def matching(
        self, wanted: Filter, group: str, skip: int, limit: int
    ) -> tuple[int, list[StoredMessage]]:
        """Count the matches, and return some, newest first. `group` is a `group_term`, or ""."""
        phrases = filter(None, [wanted.match, *map(symbol_term, wanted.symbols)])
        match = f"terms : ({' AND '.join(phrases)})"
        if group:
            match += f" AND audience : {group}"
        found = "FROM message_terms WHERE message_terms MATCH ?"
        [(count,)] = await self.session.run(f"SELECT count(*) {found}", match)
        page = await self._all(
            f"i.id IN (SELECT rowid {found} ORDER BY rowid DESC LIMIT ? OFFSET ?) "
            "ORDER BY i.id DESC",
            *(match, limit, skip),
        )
        return count, page

    async def around(self, is_reply: bool, number: int, reach: int) -> list[StoredMessage]:
        """Return a message between its neighbours in its conversation, or nothing."""
        rows = await self.session.run(
            "SELECT id, conversation FROM indexed_messages WHERE is_reply = ? AND number = ?",
            *(is_reply, number),
        )
        if not rows:
            return []
        same = "SELECT id FROM indexed_messages WHERE conversation = ?2"
        return await self._all(
            f"i.id IN (SELECT id FROM ({same} AND id <= ?1 ORDER BY id DESC LIMIT ?3 + 1) UNION "
            f"SELECT id FROM ({same} AND id > ?1 ORDER BY id LIMIT ?3)) ORDER BY i.id",
            *(*rows[0], reach),
        )

    async def _all(self, where: str, *values: object) -> list[StoredMessage]:
        rows = await self.session.run(
            f"SELECT i.at, i.number, c.id, c.persona, coalesce(l.kind, 'reply'), {CHAT_PLACE}, "
            f"coalesce(l.text, m.said) FROM {MESSAGES} "
            f"CROSS JOIN conversations c ON c.id = i.conversation WHERE {where}",
            *values,
        )
        return [StoredMessage(*row) for row in rows]


@dataclass(frozen=True)
class EntryIndex:
    """The entries that are in the memory files now."""

    session: Session

    async def recorded_names(self) -> list[str]:
        """Return the name of every memory that has a history, such as a retired persona's."""
        return [name for (name,) in await self.session.run("SELECT DISTINCT name FROM revisions")]

    async def matching(
        self, wanted: Filter, names: list[str], skip: int, limit: int
    ) -> tuple[int, list[StoredEntry]]:
        """Count the matches in some memories, and return some, by their dates, newest first."""
        if wanted.match:
            found = (
                "shelves s CROSS JOIN passage_terms t CROSS JOIN passages p ON p.id = t.rowid "
                f"WHERE passage_terms MATCH ?2 AND t.rowid {IN_PARTITION}"
            )
        else:
            found = f"shelves s CROSS JOIN passages p WHERE ?2 = '' AND p.id {IN_PARTITION}"
        lacking = "SELECT 1 FROM json_each(?3) WHERE NOT instr(p.text, value)"
        found += f" AND {KEPT} AND (?3 = '[]' OR NOT EXISTS ({lacking}))"
        [(count,)] = await self.session.run(f"SELECT count(*) FROM {found}", names, *wanted)
        if skip >= count:
            return count, []
        rows = await self.session.run(
            f"SELECT p.id, s.name, p.label, p.text FROM {found} "
            f"ORDER BY {DATE_FIRST}, p.id DESC LIMIT ?4 OFFSET ?5",
            *(names, *wanted, limit, skip),
        )
        return count, [StoredEntry(*row) for row in rows]

    async def find(self, number: int) -> StoredEntry | None:
        rows = await self.session.run(
            "SELECT p.id, s.name, p.label, p.text FROM passages p JOIN shelves s "
            f"ON s.id = p.id / {PARTITION_SIZE} WHERE s.kind = 'kept' AND p.id = ?",
            number,
        )
        return StoredEntry(*rows[0]) if rows else None

    async def mentions(self, phrase: str, names: list[str], most: int) -> dict[str, int]:
        """Count each memory's entries that hold an FTS5 phrase, up to `most`."""
        rows = await self.session.run(
            "SELECT s.name, (SELECT count(*) FROM (SELECT 1 FROM passage_terms "
            f"WHERE passage_terms MATCH ?2 AND rowid {IN_PARTITION} LIMIT ?3)) "
            f"FROM shelves s WHERE {KEPT}",
            *(names, phrase, most),
        )
        return {name: count for name, count in rows if count}
