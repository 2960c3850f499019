"""Where a statement runs. Nearly all take microseconds, far less than a trip to a thread and back.

So they run on the event loop, and whatever waits for the disk or takes long goes to aiosqlite.
"""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Any

import aiosqlite

BUSY_SECONDS = 10
QUICK_SECONDS = 0.01
STEPS_BETWEEN_TIME_CHECKS = 20_000


class Reader:
    """Runs read-only statements.

    Each statement sees the last commit, since none is left open on the loop's connection.
    """

    def __init__(self, db: sqlite3.Connection, thread: aiosqlite.Connection) -> None:
        self._db = db
        self._thread = thread  # a connection of its own
        self._deadline = 0.0
        db.set_progress_handler(
            lambda: time.monotonic() > self._deadline, STEPS_BETWEEN_TIME_CHECKS
        )

    async def run(self, sql: str, values: Sequence[object]) -> list[Any]:
        """Run a statement on the event loop. If it proves slow, start it again in the thread."""
        self._deadline = time.monotonic() + QUICK_SECONDS
        try:
            return self._db.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                raise
        return await self.run_long(sql, values)

    async def run_long(self, sql: str, values: Sequence[object]) -> list[Any]:
        return list(await self._thread.execute_fetchall(sql, values))


class Writer:
    """The one writing connection.

    The holder of the journal's lock uses it, from the loop or from the thread.
    """

    def __init__(self, db: sqlite3.Connection, thread: aiosqlite.Connection) -> None:
        self._db = db
        self._thread = thread
        self.commit = thread.commit
        self.rollback = thread.rollback  # queued behind any statement whose caller was cancelled

    async def begin(self) -> None:
        """Begin a write transaction, retrying while another process holds the database.

        SQLite's own wait for another process would stop the loop.
        """
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._db.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                if not busy or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.002)

    async def run(self, sql: str, values: Sequence[object]) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    async def run_long(self, sql: str, values: Sequence[object]) -> list[Any]:
        return list(await self._thread.execute_fetchall(sql, values))


@asynccontextmanager
async def connect(path: Path) -> AsyncIterator[tuple[Writer, Reader]]:
    writing = _open(path, "synchronous = FULL", "busy_timeout = 0")
    async with _threaded(writing) as commits, _threaded(_open(path, "query_only = ON")) as reads:
        with closing(_open(path, "query_only = ON")) as reading:
            yield Writer(writing, commits), Reader(reading, reads)


def _open(path: Path, *pragmas: str) -> sqlite3.Connection:
    db = sqlite3.connect(
        path,
        timeout=BUSY_SECONDS,
        detect_types=sqlite3.PARSE_DECLTYPES,
        isolation_level=None,
        check_same_thread=False,
    )
    db.row_factory = sqlite3.Row
    for pragma in pragmas:
        db.execute(f"PRAGMA {pragma}")
    return db


def _threaded(db: sqlite3.Connection) -> aiosqlite.Connection:
    return aiosqlite.Connection(lambda: db, iter_chunk_size=64)
