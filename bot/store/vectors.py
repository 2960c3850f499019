"""The embedding worker's queries: passages from the journal, and its own cache of vectors."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS vectors "
    "(partition INTEGER, digest BLOB, vector BLOB NOT NULL, PRIMARY KEY (partition, digest))"
)


def passages(journal: Path, after: int, last: int) -> list[tuple[int, str, str]]:
    """Return the id, label and text of the passages in a range of ids."""
    with closing(sqlite3.connect(f"{journal.absolute().as_uri()}?mode=ro", uri=True)) as db:
        sql = "SELECT id, label, text FROM passages WHERE id > ? AND id <= ? ORDER BY id"
        return db.execute(sql, (after, last)).fetchall()


class VectorCache:
    """One model's vectors, by partition and by the digest of their text.

    A file that is lost or damaged starts again empty. Other models' files are deleted.
    """

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self._path = folder / f"{fingerprint}.db"
        for other in folder.glob("*.db*"):
            if not other.name.startswith(fingerprint):
                other.unlink(missing_ok=True)

    def read(self, partition: int) -> dict[bytes, bytes]:
        return dict(self._run("SELECT digest, vector FROM vectors WHERE partition = ?", partition))

    def add(self, partition: int, vectors: Iterable[tuple[bytes, bytes]]) -> None:
        self._run("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", partition, list(vectors))

    def drop(self, partition: int, digests: Iterable[bytes]) -> None:
        rows = [(digest,) for digest in digests]
        self._run("DELETE FROM vectors WHERE partition = ? AND digest = ?", partition, rows)

    def _run(
        self, sql: str, partition: int, rows: Sequence[tuple[bytes, ...]] = ((),)
    ) -> list[Any]:
        try:
            return self._execute(sql, partition, rows)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
        self._path.unlink(missing_ok=True)
        return self._execute(sql, partition, rows)

    def _execute(self, sql: str, partition: int, rows: Sequence[tuple[bytes, ...]]) -> list[Any]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=30)) as db, db:
            db.execute("PRAGMA synchronous = OFF")  # a lost vector is only computed again
            db.execute(SCHEMA)
            return [found for row in rows for found in db.execute(sql, (partition, *row))]
