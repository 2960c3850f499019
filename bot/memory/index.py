"""Bringing the search index up to date, in transactions too short to hold anyone up."""

import asyncio
import re
from collections.abc import Iterable, Iterator

from bot.memory import dates, patch, terms
from bot.memory.document import PLACE_SEPARATOR, MemoryDocument, is_topical, readable
from bot.store.journal import Journal
from bot.store.memory import Partition, Passage, Revision, Source

FORMAT = 3
"""How entries are indexed. A partition that was filled in another format is filled again."""
BATCH = 500
PAGE = 2000
PASSAGE_CHARS = 700
BREAKS = [re.compile(rf"(?s).{{200,}}{end}") for end in (r"(?:\n|[.!?] |[。！？])", r"[\s，、]")]


class Index:
    """One memory's partitions. Whoever changes them holds that memory's lock."""

    def __init__(self, journal: Journal, name: str) -> None:
        self._journal = journal
        self._name = name

    async def index_file(self, document: MemoryDocument, revision: int) -> None:
        """Bring the index of the file's entries, kept and retired, up to this revision."""
        if not revision:
            return
        partition = await self._partition("kept")
        if partition.reached == {"revisions": revision, "format": FORMAT}:
            return
        await self._follow_retired()
        if partition.reached.get("format") != FORMAT:
            await self._drop(list(await self._held(partition)))
        wanted = await asyncio.to_thread(_passages, document)
        stale = []
        for number, passage in (await self._held(partition)).items():
            if not wanted.pop(passage, False):
                stale.append(number)
            if number % PAGE == 0:
                await asyncio.sleep(0)
        await self._drop(stale)
        await self._put(partition, list(wanted), revisions=revision, format=FORMAT)

    async def index_conversations(self) -> None:
        """Index what has been said in conversations since the last time."""
        partition, read = await self._partition("said"), self._journal.read.partitions
        while True:
            letter, message = (partition.reached.get(table, 0) for table in ("letters", "messages"))
            heard = await read.heard(self._name, letter, BATCH // 2)
            answered = await read.answered(self._name, message, BATCH // 2)
            if not heard and not answered:
                return
            spoken = sorted([*heard.values(), *answered.values()], key=lambda passage: passage.at)
            partition = await self._put(
                partition,
                list(_cut(spoken)),
                letters=max(heard, default=letter),
                messages=max(answered, default=message),
            )

    async def clear(self) -> None:
        for partition in (await self._journal.read.partitions.of(self._name)).values():
            await self._empty(partition)

    async def repair(self) -> None:
        """Empty each partition that has lost rows, so that it is filled again."""
        read = self._journal.read.partitions
        for partition in (await read.of(self._name)).values():
            passages, with_terms = await read.sizes(partition)
            if passages != with_terms or (partition.reached and not passages):
                await self._empty(partition)

    async def _empty(self, partition: Partition) -> None:
        await self._put(partition, [])
        await self._drop(list(await self._held(partition)))
        async with self._journal.write() as tx:
            await tx.partitions.drop_stray_terms(partition)
            # Its ids will be used again, and the new time tells the embedding worker so.
            await tx.partitions.change(partition, at=self._journal.now())

    async def _follow_retired(self) -> None:
        partition = await self._partition("retired")
        revisions, after = self._journal.read.revisions, partition.reached.get("revisions", 0)
        if partition.reached.get("format") != FORMAT:
            await self._drop(list(await self._held(partition)))
            after = 0
        lines: list[str] = []
        passages: list[Passage] = []
        reached = 0
        for row in await revisions.retiring(self._name, after):
            patches = await revisions.patches(self._name, reached, row.id)
            passages += await asyncio.to_thread(_retired, row, lines, patches)
            reached = row.id
        if reached:
            await self._put(partition, passages, revisions=reached, format=FORMAT)

    async def _partition(self, kind: Source) -> Partition:
        if partition := (await self._journal.read.partitions.of(self._name)).get(kind):
            return partition
        async with self._journal.write() as tx:
            return await tx.partitions.add(Partition(name=self._name, kind=kind))

    async def _held(self, partition: Partition) -> dict[int, Passage]:
        held: dict[int, Passage] = {}
        while page := await self._journal.read.partitions.page(
            partition, next(reversed(held), 0), PAGE
        ):
            held |= page
        return held

    async def _drop(self, ids: list[int]) -> None:
        for start in range(0, len(ids), BATCH):
            async with self._journal.write() as tx:
                await tx.partitions.drop(ids[start : start + BATCH])

    async def _put(
        self, partition: Partition, passages: list[Passage], **reached: int
    ) -> Partition:
        """Add passages to the index, and record how far it has got.

        Progress is stored with the last batch, so work that is cut short is done again.
        """
        for start in range(0, len(passages) or 1, BATCH):
            batch = await asyncio.to_thread(_with_terms, partition, passages[start : start + BATCH])
            async with self._journal.write() as tx:
                await tx.partitions.put(partition, batch)
                if start + BATCH >= len(passages):
                    partition = await tx.partitions.change(partition, reached=reached)
        return partition


def _passages(document: MemoryDocument) -> dict[Passage, bool]:
    entries = (Passage(entry.place, entry.text) for entry in document.entries)
    return dict.fromkeys(_cut(entries), True)


def _retired(row: Revision, lines: list[str], patches: list[bytes]) -> list[Passage]:
    """A revision's retired entries, with the parents they had. Advances `lines` to it."""
    *earlier, last = map(patch.unpack, patches)
    for hunks in earlier:
        patch.apply(lines, hunks)
    gone = dict.fromkeys(patch.arrivals(patch.inverse(last), lines).values())
    patch.apply(lines, last)
    texts = set(row.retired)
    passages = [Passage(entry.place, entry.text, row.at) for entry in gone if entry.text in texts]
    placed = {passage.text for passage in passages}
    passages += [Passage("", text, row.at) for text in row.retired if text not in placed]
    return list(_cut(passages))


def _with_terms(partition: Partition, passages: list[Passage]) -> list[tuple[Passage, str]]:
    """Pair each passage with the terms under which it is indexed.

    An entry is also found by its date, and by its parents, which often name what it is about.
    """
    batch = []
    for passage in passages:
        words = [passage.text]
        if partition.kind != "said":
            words += filter(is_topical, passage.label.split(PLACE_SEPARATOR))
            words += dates.indexed(dates.written_on(passage))
        batch.append((passage, terms.indexed("\n".join(words))))
    return batch


def _cut(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Cut long texts into pieces, so that a hit shows the words that matched."""
    for label, whole, at, source in passages:
        text, start = readable(whole), 0
        while start < len(text):
            end = start + PASSAGE_CHARS
            if end < len(text):
                breaks = (found for pattern in BREAKS if (found := pattern.match(text, start, end)))
                end = next((found.end() for found in breaks), end)
            yield Passage(label, text[start:end].strip(), at, source)
            start = end
