"""Keeping the indexes that a search of the whole team reads up to date.

Nothing is indexed as it is said, so a reply never waits for it. A periodic job works off any large
backlog, and a search first indexes the rest.
"""

import asyncio
import time

from bot.agent.runtime import Runtime
from bot.search import query, wording
from bot.store.journal import Journal
from bot.store.team_search import MessageIndex, StoredMessage

BATCH = 250
BACKLOG = 1000
"""How many new rows the periodic job waits for."""
TICK_SECONDS = 0.5


class BackgroundIndexer:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._indexed = 0  # `rows_written` when nothing was left to index

    async def tick(self) -> None:
        written = await MessageIndex(self._journal.read.session).rows_written()
        if written - self._indexed < BACKLOG:
            return
        deadline = time.monotonic() + TICK_SECONDS
        while await _index_batch(self._journal):
            if time.monotonic() > deadline:
                return
        self._indexed = written


async def index_messages(journal: Journal) -> None:
    while await _index_batch(journal):
        pass


async def index_memories(rt: Runtime, names: list[str]) -> tuple[list[str], list[str]]:
    """Index these memories as they are now. Return those that have a file, then the unreadable."""
    indexed, unreadable = [], []
    for name in names:
        try:
            if rt.memory.file(name).path.exists():
                await rt.memory.refresh(name)
                indexed.append(name)
        except OSError:
            unreadable.append(name)
        await asyncio.sleep(0)
    return indexed, unreadable


def shown_text(journal: Journal, message: StoredMessage) -> str:
    """Return a message as it is indexed and shown, without its secrets."""
    return journal.redact(wording.readable(message))


async def _index_batch(journal: Journal) -> bool:
    """Index the next messages in one short transaction. Return whether there may be more."""
    index = MessageIndex(journal.read.session)
    reached = await index.reached()
    if not (messages := await index.after(reached, BATCH)):
        return False
    terms = await asyncio.to_thread(
        lambda: [query.indexed(shown_text(journal, message)) for message in messages]
    )
    async with journal.write() as tx:
        index = MessageIndex(tx.session)
        if await index.reached() != reached:  # another search got there first
            return True
        await index.put(messages, terms)
    return len(messages) == BATCH
