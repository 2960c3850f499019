"""Format 6 knew a chat by its place, and its letters had no reply address."""

import asyncio
import sqlite3
from contextlib import closing

from bot.store import migrate
from bot.store.journal import open_journal

PRIVATE, GROUP = "telegram:7:1001:", "telegram:7:-5:"


def write_released_journal(path):
    """Two chats: one in mid-turn, and one with an unread message and an unread result."""
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany(
            "INSERT INTO conversations (at, persona, kind, place, brief, setup, state) "
            "VALUES (0, 'ops', 'chat', ?, '', '{}', '{}')",
            [[PRIVATE], [GROUP]],
        )
        db.execute(
            "INSERT INTO turns (at, conversation, chain, steps, not_before) VALUES (0, 1, 1, 1, 0)"
        )
        db.executemany(
            "INSERT INTO letters (at, conversation, chain, kind, text, sources, not_before, turn) "
            "VALUES (0, ?, ?, ?, 'hello', '[]', 0, ?)",
            [(1, 1, "owner", 1), (2, 2, "owner", None), (2, 3, "result", None)],
        )


def test_chats_in_mid_work_keep_their_context_and_their_addresses(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(migrate, "MIGRATIONS", migrate.MIGRATIONS[:6])
        migrate.migrate(tmp_path / "state.db")
    write_released_journal(tmp_path / "state.db")

    asyncio.run(check_upgraded_journal(tmp_path))


async def check_upgraded_journal(tmp_path):
    async with open_journal(tmp_path, str, lambda: 0) as journal, journal.write() as tx:
        assert (await tx.conversations.chat("ops", PRIVATE)).id == 1
        assert (await tx.conversations.chat("ops", GROUP)).id == 2
        assert await tx.letters.reply_places(await tx.turns.open_in(1)) == [PRIVATE]
        assert [letter.reply_to for letter in await tx.letters.unread(2)] == [GROUP, None]
