"""Every memory in a home. Call none of this within a journal transaction."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from bot.home.encoding import decode_text
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.recall import Recall
from bot.memory import patch
from bot.memory.document import MemoryDocument, located, split
from bot.memory.embedder import Embedder
from bot.memory.history import Announce, Edit, HistoryError, MemoryFile, bounded_file
from bot.memory.importing import Imported, imported
from bot.memory.index import Index
from bot.memory.search import best_passages, keyword_matches
from bot.memory.view import View, bounded
from bot.models.embedding.protocol import Range
from bot.store.journal import Journal
from bot.store.memory import Partition, Passage, Revision, Source
from bot.store.migrate import StoreError
from bot.store.rows import OWNER

log = logging.getLogger(__name__)
TEAM = "team"
TEAM_CHARS = 4000
"""The team file's allowance. It is in every prompt of every persona."""
MATCHES = 5
HITS: dict[Source, int] = {"kept": 10, "retired": 3, "said": 6}
SEARCH_PATIENCE, MESSAGE_PATIENCE = 5.0, 3.0
"""The seconds that a search and an incoming message wait for the embedding model."""
FIRST_UPKEEP_SECONDS, UPKEEP_SECONDS = 60, 600
UPKEEP_REST = 4
"""How many times as long as it has just worked the upkeep rests, so that replies come first."""


def memory_name(home: Home, typed: str) -> str | None:
    """The name of the memory that is meant: a persona's or the team's."""
    persona = home.find(typed)
    if persona:
        return persona.name
    return TEAM if typed.strip().lower() == TEAM else None


class Memory:
    def __init__(
        self,
        root: Path,
        journal: Journal,
        settings: Callable[[], Recall] = lambda: Recall(model="off"),
    ) -> None:
        self.embedder = Embedder(root, settings)
        self._root = root
        self._checked: set[str] = set()  # the memories whose index is known to be whole
        self._journal = journal
        self._files: dict[str, MemoryFile] = {}
        self._views: dict[str, tuple[MemoryDocument, int, View]] = {}

    def file(self, name: str) -> MemoryFile:
        if name not in self._files:
            self._files[name] = MemoryFile(self._root, name, self._journal)
        return self._files[name]

    async def text(self, name: str) -> str:
        document = await self.file(name).read()
        return await asyncio.to_thread(lambda: self._journal.redact(document.text))

    async def view(self, name: str, limit: int) -> str:
        """The file as the prompt shows it, in at most `limit` characters."""
        try:
            return self._journal.redact((await self._view(name, limit)).text)
        except OSError as error:
            return f"[memory/{name}.md cannot be read: {error.strerror}. Tell the owner.]"

    async def matching(self, persona: str, text: str, limit: int) -> list[str]:
        """A few entries that match a message, of those that `view(persona, limit)` leaves out."""
        try:
            if (shown := (await self._view(persona, limit)).shown) is None:
                return []
            await self._index(persona, talk=False)
            partition = (await self._journal.read.partitions.of(persona)).get("kept")
        except (OSError, StoreError) as error:
            log.warning("memory/%s.md cannot be searched: %s", persona, error)
            return []
        found = await self._ranked([partition] if partition else [], text, MESSAGE_PATIENCE)
        hits = found.get("kept", [])
        left_out = [hit for hit in hits if (hit.label, hit.text) not in shown][:MATCHES]
        return [self._journal.redact(located(hit.text, hit.label)) for hit in left_out]

    async def search(self, name: str, query: str) -> dict[Source, list[Passage]]:
        """The best passages of the file, of its retired entries, and of past conversations."""
        await self._index(name, talk=name != TEAM)
        partitions, redact = await self._journal.read.partitions.of(name), self._journal.redact
        ranked = await self._ranked(list(partitions.values()), query, SEARCH_PATIENCE)
        found: dict[Source, list[Passage]] = {}
        for kind, limit in HITS.items():
            hits = list(dict.fromkeys(ranked.get(kind, [])))[:limit]
            found[kind] = [
                hit._replace(label=redact(hit.label), text=redact(hit.text)) for hit in hits
            ]
        kept = {(hit.label, hit.text) for hit in found["kept"]}
        retired = [hit for hit in found["retired"] if (hit.label, hit.text) not in kept]
        return found | {"retired": retired}

    async def refresh(self, name: str) -> None:
        """Record an edit by hand, and index it."""
        await self._index(name, talk=False)
        await self.embedder.index_soon(await self._ranges_of([name]))

    async def keep_indexed(self, names: Callable[[], Iterable[str]]) -> None:
        """Index files and conversations in the background, until cancelled.

        A search indexes what is missing too, so this only spares it the wait.
        """
        if not self.embedder.is_usable:  # a download or a backlog of vectors should not wait
            await asyncio.sleep(FIRST_UPKEEP_SECONDS)
        while True:
            for name in list(names()):
                began = time.monotonic()
                try:
                    await self._index(name, talk=name != TEAM)
                    await self.embedder.index_soon(await self._ranges_of([name]))
                except Exception as error:  # a damaged journal must not end the service
                    log.warning("memory/%s.md cannot be indexed: %s", name, error)
                await asyncio.sleep((time.monotonic() - began) * UPKEEP_REST)
            await asyncio.sleep(UPKEEP_SECONDS)

    async def embed(self, names: list[str]) -> Phrase | None:
        """Download the model if need be, and embed these memories. Return why it could not."""
        return await self.embedder.index(await self._ranges_of(names), may_download=True)

    async def reindex(self, name: str) -> None:
        async with self.file(name).locked():
            await Index(self._journal, name).clear()
        await self._index(name, talk=name != TEAM)

    async def change(
        self, name: str, edit: Edit, announce: Announce | None = None
    ) -> Revision | None:
        async with self.file(name).locked():
            return await self.file(name).change(edit, announce)

    async def history(self, name: str, limit: int = -1) -> list[Revision]:
        """Record any edit by hand, and return the revisions, newest first."""
        async with self.file(name).locked():
            await self.file(name).catch_up()
        return await self._journal.read.revisions.newest(name, limit)

    async def version(self, name: str, number: int) -> MemoryDocument:
        """The file as a revision left it."""
        return await self.file(name).version((await self._revision(name, number)).id)

    async def difference(self, name: str, number: int) -> list[str]:
        """The lines that a revision removed and added, each with its parents."""
        return (await self.differences(name, [number]))[number]

    async def differences(self, name: str, numbers: list[int]) -> dict[int, list[str]]:
        """As `difference` for several revisions, going through the history only once."""
        lines: list[str] = []

        def advance(patches: list[bytes]) -> list[str]:
            nonlocal lines
            before, hunks = patch.replay(lines, patches[:-1]), patch.unpack(patches[-1])
            lines = before.copy()
            patch.apply(lines, hunks)
            return list(map(self._journal.redact, patch.located_changes(hunks, before, lines)))

        found, reached = {}, 0
        for number in sorted(set(numbers)):
            await self._revision(name, number)
            patches = await self._journal.read.revisions.patches(name, reached, number)
            found[number], reached = await asyncio.to_thread(advance, patches), number
        return found

    async def restore(self, name: str, number: int) -> Revision | None:
        """Put the whole file back as a revision left it. None: it is so already."""
        then = await self.version(name, number)
        row = Revision(name=name, author=OWNER, kind="restored", target=number)
        return await self.change(name, lambda _: (then, row))

    async def undo(self, name: str, number: int) -> Revision:
        """Take back one revision and keep the later ones."""
        revision = await self._revision(name, number)
        hunks, then = await self._hunks(revision), await self.version(name, number)

        def edit(now: MemoryDocument) -> tuple[MemoryDocument, Revision]:
            reverted = patch.revert(hunks, then.lines, now)
            if reverted is None or reverted.lines == now.lines:
                raise HistoryError("memory.overtaken", number=number)
            return reverted, Revision(name=name, author=OWNER, kind="undone", target=number)

        async with self.file(name).locked():
            if await self._journal.read.revisions.undoing(revision):
                raise HistoryError("memory.already_undone", number=number)
            return await self.file(name).change(edit) or revision

    async def import_file(self, name: str, path: Path, day: str) -> Imported:
        """Append a MEMORY.md, CLAUDE.md or AGENTS.md, without secrets or what is there already."""
        try:
            text = decode_text(await asyncio.to_thread(bounded_file(path).read_bytes))
        except UnicodeDecodeError:
            raise HistoryError("memory.not_utf8", file=path) from None
        if "\0" in text:  # UTF-16 without a byte order mark
            raise HistoryError("memory.not_utf8", file=path)
        other, result = MemoryDocument(await asyncio.to_thread(split, text)), Imported(0, 0, [])

        def edit(now: MemoryDocument) -> tuple[MemoryDocument, Revision]:
            nonlocal result
            title = f"Imported from {path.name} on {day}"
            after, result = imported(now, other, title, self._journal.redact)
            return after, Revision(name=name, author=OWNER, kind="imported", summary=path.name)

        await self.change(name, edit)
        return result

    async def _view(self, name: str, limit: int) -> View:
        document = await self.file(name).read()
        if self._views.get(name, ())[:2] != (document, limit):
            # What a persona has seen can be restored, but a full disk must not hide the file.
            with contextlib.suppress(OSError, StoreError):
                await self.history(name, 0)
            self._views[name] = document, limit, await asyncio.to_thread(bounded, document, limit)
        return self._views[name][2]

    async def _ranked(
        self, partitions: list[Partition], query: str, patience: float
    ) -> dict[Source, list[Passage]]:
        """Search partitions by keyword while the embedding worker searches them by meaning."""
        read = self._journal.read.partitions
        question = await self.embedder.ask(await self._ranges(partitions), query, patience)
        matches = [await keyword_matches(read, each, query) for each in partitions]
        closeness = await self.embedder.closeness(question)
        return {
            each.kind: await best_passages(read, each, found, closeness)
            for each, found in zip(partitions, matches, strict=True)
        }

    async def _ranges_of(self, names: list[str]) -> list[Range]:
        read = self._journal.read.partitions
        return await self._ranges([p for name in names for p in (await read.of(name)).values()])

    async def _ranges(self, partitions: list[Partition]) -> list[Range]:
        """Describe to the embedding worker those partitions that hold anything."""
        ranges = []
        for each in partitions:
            top = await self._journal.read.partitions.top(each)
            # Only a file's entries can leave the index.
            version = f"{each.at} {each.reached if each.kind == 'kept' else ''}"
            if top > each.span[0]:
                ranges.append(Range(each.id, each.span[0], top, version, each.kind != "said"))
        return ranges

    async def _index(self, name: str, *, talk: bool) -> None:
        index = Index(self._journal, name)
        async with self.file(name).locked():
            if name not in self._checked:
                await index.repair()
                self._checked.add(name)
            await index.index_file(*await self.file(name).catch_up())
            if talk:
                await index.index_conversations()

    async def _revision(self, name: str, number: int) -> Revision:
        row = await self._journal.read.revisions.find(number) if 0 < number < 1 << 63 else None
        if not row or row.name != name:
            raise HistoryError("memory.no_revision", name=name, number=number)
        return row

    async def _hunks(self, row: Revision) -> list[patch.Hunk]:
        [packed] = await self._journal.read.revisions.patches(row.name, row.id - 1, row.id)
        return await asyncio.to_thread(patch.unpack, packed)
