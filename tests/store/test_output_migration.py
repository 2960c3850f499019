"""Runs from format 6 kept only what was shown. Their values are worked out on upgrade."""

import json
import sqlite3
from contextlib import closing

import pytest

from bot.store import migrate

CUT = "a\n[9 characters in 2 lines were cut here]\nz"


@pytest.mark.parametrize(
    ("shown", "exact"),
    [
        ("95", {"text": "95"}),
        ("(no output)", {"text": ""}),
        ("URL: https://example.com/\n\nA page", {"text": "A page"}),
        (CUT, {"text": CUT, "flaw": "cut"}),
    ],
)
def test_a_stored_stage_gets_its_exact_output(tmp_path, monkeypatch, shown, exact):
    path = tmp_path / "state.db"
    with monkeypatch.context() as patch:
        patch.setattr(migrate, "MIGRATIONS", migrate.MIGRATIONS[:6])
        migrate.migrate(path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "INSERT INTO conversations (at, persona, kind, place, brief, setup, state, outcome) "
            "VALUES (0, 'ops', 'stage', '', 'made', '{}', ?, 'passed')",
            [json.dumps({"sources": [], "output": {"text": shown}})],
        )

    migrate.migrate(path)

    with closing(sqlite3.connect(path)) as db:
        [(state,)] = db.execute("SELECT state FROM conversations")
    assert json.loads(state) == {"sources": [], "output": {"text": exact["text"]}, "exact": exact}
