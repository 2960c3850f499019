"""The journal: one SQLite file, one transaction at a time, and signals sent after each commit."""

import asyncio
import logging
import sqlite3
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

from bot.store.actions import Calls, Grants, Usages
from bot.store.board import Comments, Tasks
from bot.store.connections import Reader, Writer, connect
from bot.store.keys import Keys
from bot.store.memory import Revisions, Shelves
from bot.store.migrate import StoreError, migrate
from bot.store.schedules import Schedules
from bot.store.table import Session, Topic
from bot.store.traffic import Cards, Inbox, Marks, Notices, Outbox
from bot.store.work import Chains, Conversations, Letters, Messages, Turns, Windows

log = logging.getLogger(__name__)
T = TypeVar("T")
RETRY_SECONDS = 2


class Tx:
    """Every table, within one transaction or, as `Journal.read`, as last committed."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.now = session.now
        self.marks = Marks(session)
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
        self.usage = Usages(session)
        self.schedules = Schedules(session)
        self.tasks = Tasks(session)
        self.comments = Comments(session)
        self.revisions = Revisions(session)
        self.shelves = Shelves(session)
        self.keys = Keys(session)

    def signal(self, topic: Topic, value: Any = None) -> None:
        self.session.signals.append((topic, value))


class Journal:
    def __init__(
        self, writer: Writer, reader: Reader, now: Callable[[], float], redact: Callable[[str], str]
    ) -> None:
        self.read = Tx(Session(reader, now, redact))
        self.now = now
        self.redact = redact
        self._writer = writer
        self._lock = asyncio.Lock()
        self._listeners: dict[Topic, list[Callable[[Any], None]]] = defaultdict(list)
        self._failing = False

    def listen(self, topic: Topic, listener: Callable[[Any], None]) -> None:
        """A listener must neither block nor raise."""
        self._listeners[topic].append(listener)

    def signal(self, topic: Topic, value: Any = None) -> None:
        for listener in self._listeners[topic]:
            listener(value)

    async def version(self) -> int:
        """A number that changes with each commit, whichever process makes it."""
        [(number,)] = await self.read.session.run("PRAGMA data_version")
        return int(number)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Tx]:
        """One durable transaction. Never nest it, and never wait on the network inside it."""
        session = Session(self._writer, self.now, self.redact)
        async with self._lock:
            try:
                await self._writer.begin()
                yield Tx(session)
                await _uninterrupted(self._commit(session))
            except BaseException as error:
                await _uninterrupted(self._writer.rollback())
                if isinstance(error, sqlite3.OperationalError):
                    self._trouble(error)
                    raise StoreError(str(error)) from error
                raise

    async def insist(self, work: Callable[[Tx], Awaitable[T]]) -> T:
        """Repeat a transaction until it is stored: for news that cannot be fetched again."""
        while True:
            try:
                async with self.write() as tx:
                    return await work(tx)
            except StoreError:
                await asyncio.sleep(RETRY_SECONDS)

    async def _commit(self, session: Session) -> None:
        await self._writer.commit()
        if session.signals:
            self._failing = False
        for topic, value in dict.fromkeys(session.signals):
            self.signal(topic, value)

    def _trouble(self, error: Exception) -> None:
        if not self._failing:
            self._failing = True
            log.error("state.db cannot be written: %s", error)
            self.signal("trouble", str(error))


async def _uninterrupted(step: Awaitable[None]) -> None:
    """A cancelled caller waits for the step, so that no commit goes without its signals."""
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
) -> AsyncIterator[Journal]:
    path = root / "state.db"
    await asyncio.to_thread(migrate, path)
    async with connect(path) as (writer, reader):
        yield Journal(writer, reader, now, redact)
