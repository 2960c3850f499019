"""The mark that says a journal has gone back in time, and which of its rows came back with it."""

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

from bot.store.migrate import StoreError, migrate
from bot.store.table import Session

MARK = "restore-to-hold"
LAST_ROWS = (
    "SELECT (SELECT coalesce(max(id), 0) FROM inbox), (SELECT coalesce(max(id), 0) FROM chains), "
    "(SELECT coalesce(max(id), 0) FROM tasks)"
)


@dataclass(frozen=True)
class Restored:
    """The last row of each table that came back. Later rows are new work."""

    event: int
    chain: int
    task: int
    mail: list[str]  # the mailbox's files, relative to the home


def _mail(root: Path) -> list[str]:
    return sorted(str(path.relative_to(root)) for path in root.glob("mailbox/**/*"))


def mark(root: Path) -> None:
    """Mark the journal of a home that has just been unpacked, and that nothing has open."""
    migrate(root / "state.db")
    try:
        with closing(sqlite3.connect(root / "state.db")) as db, db:
            event, chain, task = db.execute(LAST_ROWS).fetchone()
            value = json.dumps(asdict(Restored(event, chain, task, _mail(root))))
            db.execute("REPLACE INTO marks VALUES (?, ?)", (MARK, value))
    except sqlite3.Error as error:
        raise StoreError(str(error)) from error


async def as_it_stands(session: Session) -> Restored:
    """Treat every row of an open journal as restored, for one that was put back by hand."""
    [(event, chain, task)] = await session.run(LAST_ROWS)
    return Restored(event, chain, task, mail=[])
