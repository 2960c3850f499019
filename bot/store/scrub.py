"""Taking secrets out of a copy of the journal."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bot.store.migrate import StoreError

PROSE_COLUMNS = {
    *("text", "said", "uses", "results", "raw", "input", "result", "output", "body", "attachment"),
    *("summary", "brief", "task", "title", "reason", "extra", "system", "seen", "effect"),
    "outdates",
}
"""The columns, in any table, that hold what someone wrote. So does a `state` that is JSON."""

STRUCTURE = {"path", "id", "type", "name", "mime", "signature", "after"}
"""Keys in JSON whose values the program needs as they are."""


@dataclass(frozen=True)
class PastCall:
    id: int
    input: Any
    result: str
    approved: bool
    subject: str  # the program or the file that it was about
    before: str | None  # the text that Undo would put back


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path)) as db, db:
            yield db
    except sqlite3.Error as error:
        raise StoreError(f"{path} cannot be cleared of secrets: {error}") from error


def past_calls(path: Path) -> Iterator[PastCall]:
    with _opened(path) as db:
        rows = db.execute("SELECT id, input, result, verdict, subject, effect FROM calls")
        for number, given, result, verdict, subject, effect in rows:
            before = json.loads(effect).get("before")
            yield PastCall(
                number, json.loads(given), result, verdict == "approved", subject, before
            )


def scrub(path: Path, mask: Callable[[str], str], without_undo: list[int]) -> None:
    """Mask all prose, and drop the Undo of the given calls and of any whose text needs masking."""
    with _opened(path) as db:
        db.create_function("mask", 1, lambda text: text and mask(text))
        db.create_function("mask_json", 1, lambda text: text and _mask_json(text, mask))
        db.execute(
            "UPDATE calls SET effect = json_set(effect, '$.before', '', '$.undone', json('true')) "
            "WHERE json_type(effect, '$.before') = 'text' "
            "AND (id IN (SELECT value FROM json_each(?)) "
            "OR mask(json_extract(effect, '$.before')) != json_extract(effect, '$.before'))",
            (json.dumps(without_undo),),
        )
        _drop_search_index(db)
        for table, column, is_json in _prose_columns(db):
            masked = f'{"mask_json" if is_json else "mask"}("{column}")'
            db.execute(f'UPDATE "{table}" SET "{column}" = {masked} WHERE "{column}" != {masked}')
        db.commit()
        db.execute("VACUUM")  # or the old text would stay in free pages


def _drop_search_index(db: sqlite3.Connection) -> None:
    """Empty the search index. The next search rebuilds it."""
    for table in ("shelves", "passages", "passage_terms"):
        db.execute(f"DELETE FROM {table}")
    db.execute("INSERT INTO passage_terms (passage_terms) VALUES ('rebuild')")
    # A journal that is backed up before its first start after an upgrade has no such table yet.
    if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'indexed_messages'").fetchone():
        db.execute("DELETE FROM indexed_messages")
        db.execute("INSERT INTO message_terms (message_terms) VALUES ('delete-all')")


def _prose_columns(db: sqlite3.Connection) -> Iterator[tuple[str, str, bool]]:
    """Yield the table and name of each column that holds prose, and whether it is JSON."""
    columns = db.execute(
        "SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table' AND c.type LIKE '%TEXT'"
    )
    for table, column, kind in columns.fetchall():
        is_json = kind != "TEXT"
        if column in PROSE_COLUMNS or (column == "state" and is_json):
            yield table, column, is_json


def _mask_json(text: str, mask: Callable[[str], str]) -> str:
    value = json.loads(text)
    masked = _mask_strings(value, mask)
    return text if masked == value else json.dumps(masked, ensure_ascii=False)


def _mask_strings(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, list):
        return [_mask_strings(item, mask) for item in value]
    if isinstance(value, dict):
        return {
            key: item if key in STRUCTURE and isinstance(item, str) else _mask_strings(item, mask)
            for key, item in value.items()
        }
    return value
