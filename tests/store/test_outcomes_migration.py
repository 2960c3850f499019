"""Rows from before calls had a typed ending, and faults a row each."""

import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from bot.agent.calls import INTERRUPTED
from bot.store import migrate
from bot.store.journal import open_journal
from bot.store.rows import CallEnding
from bot.store.table import MissingRowError
from bot.tools.files import STALE

RESULTS = {
    INTERRUPTED: CallEnding.INTERRUPTED,
    STALE: CallEnding.STALE,
    "Not saved, because the file cannot be written: memory/ops.md": CallEnding.UNWRITABLE,
    "exit 1": None,
}


def insert(db, table, **values):
    """Add a row, with a blank in each other column that needs a value."""
    for _, name, kind, required, default, _ in db.execute(f"PRAGMA table_info({table})").fetchall():
        if required and default is None:
            values.setdefault(name, "{}" if kind == "JSON" else 0)
    marks = ", ".join("?" * len(values))
    db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", [*values.values()])


def test_endings_tries_and_reported_faults_are_carried_over(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(migrate, "MIGRATIONS", migrate.MIGRATIONS[:11])
        migrate.migrate(tmp_path / "state.db")
    with closing(sqlite3.connect(tmp_path / "state.db")) as db, db:
        insert(db, "conversations", id=1, kind="task", setup="{}", state='{"returned": 2}')
        insert(db, "turns", id=1, conversation=1)
        for result in RESULTS:
            insert(db, "calls", turn=1, failed=1, result=result)
        for key in ("faults", "unread", "mailbox"):
            insert(db, "marks", key=key, value=json.dumps(["a.md"]))

    async def check():
        async with open_journal(tmp_path) as journal:
            read = journal.read
            for call in await read.calls.of_turn(1):
                assert call.ending is RESULTS[call.result]
            assert (await read.conversations.get(1)).state.tries == 3
            told = await read.key_values.under("")
            assert set(told) == {"home-fault:a.md", "unread:a.md", "passed-over:a.md"}
            with pytest.raises(MissingRowError):
                await read.turns.get(2)

    asyncio.run(check())
