"""One memory file and its revisions. The file on disk wins, and the revisions follow it.

The file and the journal cannot change in one step, so a change's intent is stored first. A file
that is found with those bytes and no revision was written by that change, and not by hand.
"""

import asyncio
import errno
import hashlib
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from filelock import AsyncFileLock

from bot.home.files import write_atomically
from bot.home.home import STATE
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.memory import patch
from bot.memory.document import MemoryDocument
from bot.store.journal import Journal
from bot.store.memory import Revision
from bot.store.rows import OWNER, Notice

Edit = Callable[[MemoryDocument], tuple[MemoryDocument, Revision]]
"""Works out a change from the file as it is. It runs in a thread, and may run again."""
Announce = Callable[[Revision], str]
"""Words the digest's line for a revision that has an outside source."""
MAX_BYTES = 20_000_000
TICK_NS = 50_000_000
"""File times are coarse, so a file this fresh could change again and keep its time."""
UNNUMBERED = 1 << 62
"""Stands for a revision's number in a line that is worded before it has one."""


class HistoryError(Exception):
    """Why the owner cannot have the undo, restore or import that they asked for."""

    def __init__(self, key: str, **values: object) -> None:
        self.phrase = Phrase(key, **values)
        super().__init__(str(self.phrase))


class _ConcurrentEditError(Exception):
    """The owner saved the file while a change to it was being worked out."""


def bounded_file(path: Path, size: int | None = None) -> Path:
    """Return the path, or raise OSError if the file is past the limit or would be at `size`.

    It then fails as an unreadable file does.
    """
    if (size or path.stat().st_size) > MAX_BYTES:
        raise OSError(errno.EFBIG, f"past the limit of {MAX_BYTES:,} bytes", str(path))
    return path


class MemoryFile:
    def __init__(self, root: Path, name: str, journal: Journal) -> None:
        self.name = name
        self.path = root / "memory" / f"{name}.md"
        self._journal = journal
        self._lock = asyncio.Lock()
        self._lock_file = root / STATE / f"memory.{name}.lock"
        self._intent = f"memory_intent:{name}"
        self._stamp: tuple[int, ...] | None = None
        self._document = self._recorded = MemoryDocument([])
        self._revision = 0

    async def read(self) -> MemoryDocument:
        """Return the document: the same object for as long as the file holds the same bytes."""
        stamp = self._stat()
        if stamp is None or stamp != self._stamp:
            self._document, self._stamp = await asyncio.to_thread(self._load), stamp
        return self._document

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[None]:
        """Lock the file against other turns, and against a command in another process."""
        async with self._lock, AsyncFileLock(self._lock_file, run_in_executor=False):
            yield

    async def catch_up(self) -> tuple[MemoryDocument, int]:
        """Record any edit by hand; give the file and its revision. The lock must be held."""
        newest = await self._journal.read.revisions.newest(self.name, 1)
        if newest and newest[0].id != self._revision:
            self._recorded, self._revision = await self.version(newest[0].id), newest[0].id
        document = await self.read()
        if document is not self._recorded and document.lines != self._recorded.lines:
            row = Revision(name=self.name, author=OWNER, kind="edited" if newest else "found")
            intent, notice = await self._journal.read.key_values.get(self._intent, {}), ""
            if intent and intent["hash"] == await asyncio.to_thread(_hash, document):
                row, notice = Revision(**intent["revision"]), intent["notice"]
            packed, row = await asyncio.to_thread(self._described, document, row)
            await self._record(document, row, packed, notice, write=False)
        self._recorded = document
        return document, self._revision

    async def change(self, edit: Edit, announce: Announce | None = None) -> Revision | None:
        """Apply an edit to the file as it is now, unless it changes nothing. Needs the lock."""
        while True:
            before, _ = await self.catch_up()
            after, row = await asyncio.to_thread(edit, before)
            if after.lines == before.lines:
                return None
            digest = await asyncio.to_thread(_hash, after)
            bounded_file(self.path, len(after.data))
            packed, row = await asyncio.to_thread(self._described, after, row)
            notice = announce(replace(row, id=UNNUMBERED)) if announce and row.source else ""
            async with self._journal.write() as tx:
                intent = {"hash": digest, "revision": vars(row), "notice": notice}
                await tx.key_values.set(self._intent, intent)
            try:
                return await self._record(after, row, packed, notice, write=True)
            except _ConcurrentEditError:
                self._stamp = None

    async def version(self, revision: int) -> MemoryDocument:
        known, lines = self._revision, self._recorded.lines
        if revision < known:
            known, lines = 0, []
        patches = await self._journal.read.revisions.patches(self.name, known, revision)
        return MemoryDocument(await asyncio.to_thread(patch.replay, lines, patches))

    async def _record(
        self, document: MemoryDocument, row: Revision, packed: bytes, notice: str, *, write: bool
    ) -> Revision:
        async with self._journal.write() as tx:
            row = await tx.revisions.record(row, packed)
            await tx.key_values.remove(self._intent)
            if text := notice.replace(str(UNNUMBERED), str(row.id)):
                await tx.notices.add(Notice(kind="memory", persona=row.author, text=text))
            # Within the transaction, so that a file that cannot be written leaves no revision.
            if write:
                await asyncio.to_thread(self._replace, document)
        self._recorded, self._revision = document, row.id
        if write:
            self._document, self._stamp = document, None
        return row

    def _described(self, document: MemoryDocument, row: Revision) -> tuple[bytes, Revision]:
        hunks = patch.compare(self._recorded.lines, document.lines)
        if not row.summary:
            changes = patch.located_changes(hunks, self._recorded.lines, document.lines)[:40]
            signed = (f"{line[0]} {line[1:].removeprefix('- ')}" for line in changes)
            row = replace(row, summary=" ".join(signed))
        summary = clip(self._journal.redact(row.summary), 300)
        return patch.pack(hunks), replace(row, summary=summary)

    def _replace(self, document: MemoryDocument) -> None:
        if self._bytes() != self._recorded.data:
            raise _ConcurrentEditError
        write_atomically(self.path, document.data)

    def _load(self) -> MemoryDocument:
        known, data = self._document, self._bytes()
        return known if data == known.data else MemoryDocument.of(data)

    def _bytes(self) -> bytes:
        try:
            return bounded_file(self.path).read_bytes()
        except FileNotFoundError:
            return b""

    def _stat(self) -> tuple[int, ...] | None:
        try:
            found = self.path.stat()
        except FileNotFoundError:
            return ()
        if abs(time.time_ns() - found.st_ctime_ns) < TICK_NS:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _hash(document: MemoryDocument) -> str:
    return hashlib.sha256(document.data).hexdigest()
