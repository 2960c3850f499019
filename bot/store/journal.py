"""The journal: one SQLite file, one transaction at a time, and signals sent after each commit."""

import asyncio
import logging
import sqlite3
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from bot.home.home import STATE
from bot.home.i18n import Phrase
from bot.store import witness
from bot.store.actions import Calls, Grants, HostGrants, Usages
from bot.store.board import Comments, Tasks
from bot.store.branches import Branches
from bot.store.connections import Reader, Writer, connect
from bot.store.conversations import Chains, Conversations, Letters, Messages, Turns, Windows
from bot.store.keys import Keys
from bot.store.lessons import Lessons
from bot.store.memory import Partitions, Revisions
from bot.store.messaging import Cards, Inbox, KeyValues, Notices, Outbox
from bot.store.migrate import StoreError, migrate
from bot.store.results import Results
from bot.store.schedules import Schedules
from bot.store.table import Session, Topic
from bot.store.typed_secrets import TypedSecrets

log = logging.getLogger(__name__)
T = TypeVar("T")
RETRY_SECONDS = 2


class Tx:
    """Every table, within one transaction or, as `Journal.read`, as last committed."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.now = session.now
        self.key_values = KeyValues(session)
        self.inbox = Inbox(session)
        self.cards = Cards(session)
        self.outbox = Outbox(session)
        self.notices = Notices(session)
        self.chains = Chains(session)
        self.conversations = Conversations(session)
        self.letters = Letters(session)
        self.turns = Turns(session)
        self.windows = Windows(session)
        self.messages = Messages(session)
        self.calls = Calls(session)
        self.grants = Grants(session)
        self.hosts = HostGrants(session)
        self.usage = Usages(session)
        self.schedules = Schedules(session)
        self.tasks = Tasks(session)
        self.comments = Comments(session)
        self.branches = Branches(session)
        self.results = Results(session)
        self.lessons = Lessons(session)
        self.revisions = Revisions(session)
        self.partitions = Partitions(session)
        self.keys = Keys(session)

    def signal(self, topic: Topic, value: Any = None) -> None:
        self.session.signals.append((topic, value))


class Journal:
    def __init__(
        self,
        path: Path,
        writer: Writer,
        reader: Reader,
        now: Callable[[], float],
        redact: Callable[[str], str],
        first_owner: Callable[[], int | None],
    ) -> None:
        # Counts the seconds that pass, whatever is done to the clock.
        self.steady: Callable[[], float] = time.monotonic
        self.damaged = False
        self.latest_write = 0.0  # the latest time on the clock at any commit
        self._path = path
        self._inode = _inode(path)
        self._missing = False
        self.typed_secrets = TypedSecrets(path.parent)
        self.read = Tx(Session(reader, now, redact, first_owner, self.typed_secrets))
        self.now = now
        self.redact = redact
        self._first_owner = first_owner
        self._writer = writer
        self._lock = asyncio.Lock()
        self._listeners: dict[Topic, list[Callable[[Any], None]]] = defaultdict(list)
        self._failing = False

    def listen(self, topic: Topic, listener: Callable[[Any], None]) -> None:
        """Register a listener for a topic's signals. It must neither block nor raise."""
        self._listeners[topic].append(listener)

    def signal(self, topic: Topic, value: Any = None) -> None:
        for listener in self._listeners[topic]:
            listener(value)

    async def version(self) -> int:
        """Return a number that changes with each commit, whichever process makes it."""
        [(number,)] = await self.read.session.run("PRAGMA data_version")
        return int(number)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Tx]:
        """Open one durable transaction. Never nest it, and never wait on the network inside it."""
        session = Session(
            self._writer, self.now, self.redact, self._first_owner, self.typed_secrets
        )
        async with self._lock:
            await self._require_file()
            try:
                await self._writer.begin()
                yield Tx(session)
                await _uninterrupted(self._commit(session))
            except BaseException as error:
                await _uninterrupted(self._writer.rollback())
                if isinstance(error, sqlite3.OperationalError):
                    self._report_write_failure(error)
                    raise StoreError(str(error)) from error
                if is_damage(error):
                    self.report_damage(str(error))
                    raise StoreError(str(error)) from error
                raise

    async def in_place(self) -> bool:
        """Return whether the open file is still the home's. If it is not, alert the owner."""
        if not self._missing and _inode(self._path) == self._inode:
            return True
        async with self._lock:
            try:
                await self._require_file()
            except StoreError:
                return False
        return True

    async def _require_file(self) -> None:
        """Refuse to write to a file that the next start would not find.

        A call is recorded before it runs, so this also stops every tool while the home is away.
        """
        root, was_missing = self._path.parent, self._missing
        self._missing = _inode(self._path) != self._inode
        if not self._missing:
            if was_missing:
                witness.rescue_copy(root).unlink(missing_ok=True)
            return
        if not was_missing:
            log.error("%s was deleted, moved or replaced", self._path)
            if (root / STATE).is_dir():
                await _uninterrupted(self._rescue())
                self.signal("accident", Phrase("accident.journal_gone"))
            else:
                self.signal("accident", Phrase("accident.home_gone", home=root))
        raise StoreError(f"{self._path} was deleted, moved or replaced")

    async def _rescue(self) -> None:
        """Save a copy of a deleted journal, which can be read for as long as it is open."""
        target = witness.rescue_copy(self._path.parent)
        draft = target.with_suffix(".tmp")
        with suppress(OSError, sqlite3.Error):
            draft.unlink(missing_ok=True)
            draft.touch(mode=0o600)
            await self._writer.run_long("VACUUM INTO ?", [str(draft)])
            draft.replace(target)

    def report_damage(self, error: str) -> None:
        """Alert the owner, once, that the journal is damaged."""
        if not self.damaged:
            self.damaged = True
            log.error("state.db is damaged: %s", error)
            self.signal("accident", Phrase("accident.journal_damaged", error=error[:200]))

    async def write_with_retry(self, work: Callable[[Tx], Awaitable[T]]) -> T:
        """Repeat a transaction until it is stored. Use it for data that cannot be fetched again."""
        while True:
            try:
                async with self.write() as tx:
                    return await work(tx)
            except StoreError:
                await asyncio.sleep(RETRY_SECONDS)

    async def _commit(self, session: Session) -> None:
        self.latest_write = max(self.latest_write, self.now())
        await self._writer.commit()
        if session.signals:
            self._failing = False
        for topic, value in dict.fromkeys(session.signals):
            self.signal(topic, value)

    def _report_write_failure(self, error: Exception) -> None:
        if not self._failing:
            self._failing = True
            log.error("state.db cannot be written: %s", error)
            self.signal("trouble", str(error))


def is_damage(error: BaseException) -> bool:
    """Whether SQLite found the file corrupt, or not a database at all."""
    name = getattr(error, "sqlite_errorname", "")
    return name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _inode(path: Path) -> tuple[int, int] | None:
    try:
        about = path.stat()
    except OSError:
        return None
    return about.st_dev, about.st_ino


async def _uninterrupted(step: Awaitable[None]) -> None:
    """Finish a step even if the caller is cancelled, so that no commit goes without its signals."""
    task = asyncio.ensure_future(step)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task])
        raise


@asynccontextmanager
async def open_journal(
    root: Path,
    redact: Callable[[str], str] = str,
    now: Callable[[], float] = time.time,
    first_owner: Callable[[], int | None] = lambda: None,
) -> AsyncIterator[Journal]:
    path = root / "state.db"
    await asyncio.to_thread(migrate, path)
    async with connect(path) as (writer, reader):
        yield Journal(path, writer, reader, now, redact, first_owner)
