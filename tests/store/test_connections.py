import asyncio
import sqlite3
from contextlib import closing

import pytest

from bot.store import connections
from bot.store.journal import open_journal
from bot.store.migrate import StoreError

COUNT = (
    "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) "
    "SELECT count(*) FROM n"
)


def with_journal(root, check):
    async def run():
        async with open_journal(root) as journal:
            return await check(journal)

    return asyncio.run(run())


async def mark(journal, value):
    async with journal.write() as tx:
        await tx.key_values.set("key", value)


def test_commits_are_durable(tmp_path):
    async def check(journal):
        async with journal.write() as tx:
            return await tx.session.run("PRAGMA synchronous")

    assert with_journal(tmp_path, check)[0][0] == 2


def test_a_long_read_lets_other_tasks_run(tmp_path, monkeypatch):
    monkeypatch.setattr(connections, "QUICK_SECONDS", 0)

    async def check(journal):
        ran = []
        asyncio.get_running_loop().call_soon(ran.append, "meanwhile")
        [(count,)] = await journal.read.session.run(COUNT)
        ran.append(count)
        return ran

    assert with_journal(tmp_path, check) == ["meanwhile", 100_000]


def test_a_write_waits_for_another_process_without_stopping_the_loop(tmp_path):
    async def check(journal):
        with closing(sqlite3.connect(tmp_path / "state.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            writing = asyncio.create_task(mark(journal, 1))
            await asyncio.sleep(0.02)
            assert not writing.done()
        await writing
        return await journal.read.key_values.get("key")

    assert with_journal(tmp_path, check) == 1


def test_a_write_gives_up_on_a_journal_that_stays_locked(tmp_path, monkeypatch):
    monkeypatch.setattr(connections, "BUSY_SECONDS", 0.02)

    async def check(journal):
        with closing(sqlite3.connect(tmp_path / "state.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            await mark(journal, 1)

    with pytest.raises(StoreError, match="locked"):
        with_journal(tmp_path, check)


def test_a_write_cancelled_in_a_long_statement_leaves_nothing(tmp_path):
    async def check(journal):
        async def write():
            async with journal.write() as tx:
                await tx.key_values.set("lost", 1)
                await tx.session.run_long(COUNT)

        writing = asyncio.create_task(write())
        await asyncio.sleep(0)
        writing.cancel()
        await mark(journal, 2)
        return await journal.read.key_values.under("")

    assert with_journal(tmp_path, check) == {"key": 2}
