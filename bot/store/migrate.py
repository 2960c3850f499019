"""Numbered migrations. `PRAGMA user_version` is the number of the last one applied.

A migration is an SQL script, or a Python file with a function `upgrade(db)`. The latter imports
nothing from `bot`, so that later changes to the code cannot change what it does.
"""

import json
import os
import runpy
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from bot.home.home import STATE
from bot.store import witness

FOLDER = Path(__file__).parent / "migrations"
MIGRATIONS = sorted([*FOLDER.glob("*.sql"), *FOLDER.glob("*.py")])
SPARE_BYTES = 2**16
FILE_COLUMNS = (
    ("inbox", "extra"),
    ("outbox", "file"),
    ("letters", "files"),
    ("messages", "files"),
    ("messages", "results"),
    ("calls", "pictures"),
)
HAS_COLUMN = "SELECT 1 FROM pragma_table_info(?) WHERE name = ?"


class StoreError(Exception):
    """The journal cannot be opened, read or written."""


JOURNAL_ERRORS = (StoreError, sqlite3.DatabaseError)
"""A read that meets damage raises SQLite's own error."""


def migrate(path: Path) -> None:
    """Bring the database up to date, each migration in one transaction."""
    (path.parent / STATE).mkdir(mode=0o700, exist_ok=True)
    if not path.exists() and witness.rescue_copy(path.parent).exists():
        for suffix in ("-wal", "-shm"):  # they belong to the file that was deleted
            path.with_name(path.name + suffix).unlink(missing_ok=True)
        witness.rescue_copy(path.parent).replace(path)
    if not path.exists():
        path.touch(mode=0o600)
    _reserve_disk_space(path.parent / STATE / "spare")
    try:
        with FileLock(path.parent / STATE / "migrate.lock"), closing(sqlite3.connect(path)) as db:
            _upgrade(db, path)
    except sqlite3.Error as error:
        raise StoreError(f"{path} cannot be opened: {error}") from error


def _reserve_disk_space(spare: Path) -> None:
    """Keep a spare file, and delete it to make room when the disk is nearly full.

    SQLite needs 32 kB to open the journal, and a service that cannot start raises no alarm.
    """
    with suppress(OSError):
        if shutil.disk_usage(spare.parent).free < 4 * SPARE_BYTES:
            spare.unlink()
        elif not spare.exists():
            spare.write_bytes(os.urandom(SPARE_BYTES))  # zeros take no room where files are packed


def _upgrade(db: sqlite3.Connection, path: Path) -> None:
    [version] = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{path} was written by a newer Retinue (format {version}; this one knows "
            f"{len(MIGRATIONS)}). It is untouched. Upgrade Retinue to use it."
        )
    if 0 < version < len(MIGRATIONS):
        copy(path, path.parent / STATE / f"state-format-{version}.db")
    db.execute("PRAGMA journal_mode = WAL")
    for number, file in enumerate(MIGRATIONS[version:], version + 1):
        if file.suffix == ".py":
            db.execute("BEGIN IMMEDIATE")
            runpy.run_path(str(file))["upgrade"](db)
        else:
            db.executescript(f"BEGIN IMMEDIATE; {file.read_text(encoding='utf-8')}")
        db.execute(f"PRAGMA user_version = {number}")
        db.commit()


def copy(path: Path, target: Path) -> None:
    """Copy one consistent state of a database that may be in use."""
    target.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path)) as db, closing(sqlite3.connect(target)) as twin:
            db.backup(twin)
    except sqlite3.Error as error:
        raise StoreError(f"{path} cannot be copied to {target}: {error}") from error


def move_files(path: Path, old: Path, new: Path) -> None:
    """Point a restored database at the folder where its stored files are now."""
    folders = [json.dumps(f"{folder}/", ensure_ascii=False)[:-1] for folder in (old, new)]
    try:
        with closing(sqlite3.connect(path)) as db, db:
            for table, column in FILE_COLUMNS:
                if not db.execute(HAS_COLUMN, (table, column)).fetchone():
                    continue  # the backup was made in an earlier format
                change = f"{column} = replace({column}, ?1, ?2) WHERE instr({column}, ?1)"
                db.execute(f"UPDATE {table} SET {change}", folders)
    except sqlite3.Error as error:
        raise StoreError(str(error)) from error


def check(path: Path) -> int:
    """Return the database's format, or 0 if there is none yet. Raise if it is damaged."""
    if witness.is_deleted(path.parent):
        raise StoreError(f"{path.name} was deleted or emptied")
    if not path.exists():
        return 0
    try:
        with closing(sqlite3.connect(path)) as db:
            [verdict] = db.execute("PRAGMA quick_check(1)").fetchone()
            [version] = db.execute("PRAGMA user_version").fetchone()
    except sqlite3.Error as error:
        raise StoreError(str(error)) from error
    if verdict != "ok":
        raise StoreError(verdict)
    return int(version)
