"""Queries on memory: the revisions of each file, and the search index."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bot.store.rows import Row
from bot.store.table import Table

Reason = Literal["found", "edited", "added", "corrected", "retired", "tidied", "imported",
                 "undone", "restored"]  # fmt: skip
Source = Literal["kept", "retired", "said"]
PARTITION_SIZE = 1 << 32
ORIGINAL = (
    "c.kind NOT IN ('writeback', 'tidy', 'council', 'digest', 'operation', 'lesson', "
    "'board_review', 'branch_review')"
)
"""Selects the conversations to index. The kinds left out only quote others."""
SPOKEN = f"c.persona = ? AND {ORIGINAL}"


@dataclass(frozen=True, kw_only=True)
class Revision(Row):
    name: str  # whose memory it is: a persona's, or the team's
    author: str  # a persona, or OWNER
    kind: Reason
    summary: str = ""
    source: str = ""  # the outside origins of what it added
    call: int | None = None  # the tool call that made it
    target: int | None = None  # the revision that it undid or restored
    retired: list[str] = field(default_factory=list)  # entries that left but stay searchable


class Revisions(Table[Revision]):
    name, row = "revisions", Revision

    async def record(self, row: Revision, patch: bytes) -> Revision:
        row = await self.add(row)
        await self.session.run("INSERT INTO patches VALUES (?, ?)", row.id, patch)
        return row

    async def patches(self, name: str, after: int, until: int) -> list[bytes]:
        return await self._column(
            "SELECT patch FROM revisions JOIN patches ON revision = id "
            "WHERE name = ? AND id > ? AND id <= ? ORDER BY id",
            *(name, after, until),
        )

    async def newest(self, name: str, limit: int) -> list[Revision]:
        return await self._all("name = ? ORDER BY id DESC LIMIT ?", name, limit)

    async def since(self, moment: float) -> list[Revision]:
        return await self._all("at > ?", moment)

    async def retiring(self, name: str, after: int) -> list[Revision]:
        return await self._all("name = ? AND id > ? AND retired != '[]' ORDER BY id", name, after)

    async def made_by(self, call: int) -> Revision | None:
        return await self._one("call = ?", call)

    async def undoing(self, revision: Revision) -> Revision | None:
        where = "name = ? AND kind = 'undone' AND target = ? ORDER BY id DESC"
        return await self._one(where, revision.name, revision.id)


@dataclass(frozen=True, kw_only=True)
class Partition(Row):
    """One memory's passages of one kind in the search index.

    They have their own range of ids, so that no search sees another memory's.
    """

    name: str
    kind: Source
    reached: dict[str, int] = field(default_factory=dict)  # the last row indexed, by table

    @property
    def span(self) -> tuple[int, int]:
        return self.id * PARTITION_SIZE, (self.id + 1) * PARTITION_SIZE - 1


class Passage(NamedTuple):
    label: str  # an entry's heading, or who spoke
    text: str
    at: float = 0  # when it was said or retired
    source: str = ""


class Partitions(Table[Partition]):
    name, row = "shelves", Partition

    async def of(self, name: str) -> dict[Source, Partition]:
        return {partition.kind: partition for partition in await self._all("name = ?", name)}

    async def top(self, partition: Partition) -> int:
        """Return the highest passage id in use, or the start of the range if there is none."""
        sql = "SELECT id FROM passages WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1"
        return int(next(iter(await self._column(sql, *partition.span)), partition.span[0]))

    async def sizes(self, partition: Partition) -> tuple[int, int]:
        """Return how many passages it has, and how many of them have terms."""
        [(passages, terms)] = await self.session.run_long(
            "SELECT (SELECT count(*) FROM passages WHERE id BETWEEN ?1 AND ?2), "
            "(SELECT count(*) FROM passage_terms WHERE rowid BETWEEN ?1 AND ?2)",
            *partition.span,
        )
        return passages, terms

    async def drop_stray_terms(self, partition: Partition) -> None:
        """Delete the terms that are left in a partition that has no passages."""
        sql = "DELETE FROM passage_terms WHERE rowid BETWEEN ? AND ?"
        await self.session.run_long(sql, *partition.span)

    async def put(self, partition: Partition, passages: Sequence[tuple[Passage, str]]) -> None:
        """Add passages, each with the terms that find it."""
        first = await self.top(partition) + 1
        await self.session.run(
            "INSERT INTO passages SELECT ? + key, json_extract(value, '$[0]'), "
            "json_extract(value, '$[1]'), json_extract(value, '$[2]'), "
            "json_extract(value, '$[3]') FROM json_each(?)",
            *(first, [passage for passage, _ in passages]),
        )
        await self.session.run_long(
            "INSERT INTO passage_terms (rowid, terms) SELECT ? + key, value FROM json_each(?)",
            *(first, [terms for _, terms in passages]),
        )

    async def drop(self, ids: Sequence[int]) -> None:
        for table in ("passages", "passage_terms"):
            sql = f"DELETE FROM {table} WHERE rowid IN (SELECT value FROM json_each(?))"
            await self.session.run_long(sql, list(ids))

    async def page(self, partition: Partition, after: int, limit: int) -> dict[int, Passage]:
        first, last = partition.span
        where = "id > ? AND id <= ? ORDER BY id LIMIT ?"
        return await self._passages(where, max(after, first), last, limit)

    async def passages(self, ids: Sequence[int]) -> dict[int, Passage]:
        return await self._passages("id IN (SELECT value FROM json_each(?))", list(ids))

    async def match(
        self, partition: Partition, queries: Sequence[str], limit: int
    ) -> list[list[int]]:
        """Return the ids of each FTS5 query's newest matches."""
        found = await self._column(
            "SELECT (SELECT json_group_array(rowid) FROM (SELECT rowid FROM passage_terms "
            "WHERE passage_terms MATCH query.value AND rowid BETWEEN ? AND ? "
            "ORDER BY rowid DESC LIMIT ?)) FROM json_each(?) AS query",
            *(*partition.span, limit, list(queries)),
        )
        return [json.loads(ids) for ids in found]

    async def heard(self, persona: str, after: int, limit: int) -> dict[int, Passage]:
        """Return the letters that a persona received after a given one, by id."""
        return await self._spoken(
            "SELECT l.id, l.kind, l.text, l.at, l.sources FROM letters l "
            "CROSS JOIN conversations c ON c.id = l.conversation "
            f"WHERE {SPOKEN} AND l.kind != 'new' AND l.id > ? ORDER BY l.id LIMIT ?",
            *(persona, after, limit),
        )

    async def answered(self, persona: str, after: int, limit: int) -> dict[int, Passage]:
        """Return a persona's replies after a given message, by id."""
        return await self._spoken(
            "SELECT m.id, 'reply', m.said, m.at, m.sources FROM messages m "
            "CROSS JOIN windows w ON w.id = m.window "
            "CROSS JOIN conversations c ON c.id = w.conversation "
            f"WHERE {SPOKEN} AND m.role = 'assistant' AND m.id > ? ORDER BY m.id LIMIT ?",
            *(persona, after, limit),
        )

    async def places_of(self, passage: Passage) -> list[str]:
        """Return where each piece of work began that spoke at the instant of a passage."""
        chains = "SELECT chain FROM letters WHERE abs(at - ?) < 1e-5"
        if passage.label == "reply":
            turns = "SELECT turn FROM messages WHERE abs(at - ?) < 1e-5"
            chains = f"SELECT chain FROM turns WHERE id IN ({turns})"
        return await self._column(f"SELECT place FROM chains WHERE id IN ({chains})", passage.at)

    async def _spoken(self, sql: str, *values: object) -> dict[int, Passage]:
        rows = await self.session.run(sql, *values)
        return {n: Passage(who, text, at, ", ".join(origins)) for n, who, text, at, origins in rows}

    async def _passages(self, where: str, *values: object) -> dict[int, Passage]:
        rows = await self.session.run(f"SELECT * FROM passages WHERE {where}", *values)
        return {number: Passage(*rest) for number, *rest in rows}
