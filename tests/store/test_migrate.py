import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.store import migrate


def test_migrations_are_numbered_without_a_gap():
    numbers = [int(file.name[:3]) for file in migrate.MIGRATIONS]
    assert numbers == list(range(1, len(numbers) + 1))


def test_an_older_database_is_upgraded_with_its_rows(tmp_path, monkeypatch):
    path = tmp_path / "state.db"
    with monkeypatch.context() as patch:
        patch.setattr(migrate, "MIGRATIONS", migrate.MIGRATIONS[:1])
        migrate.migrate(path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO marks VALUES ('kept', '1')")
    migrate.migrate(path)
    assert migrate.check(path) == len(migrate.MIGRATIONS)
    assert migrate.check(tmp_path / ".state/state-format-1.db") == 1
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT key FROM marks").fetchall() == [("kept",)]


def test_a_failed_migration_leaves_the_database_as_it_was(tmp_path, monkeypatch):
    migrate.migrate(path := tmp_path / "state.db")
    version = migrate.check(path)
    (broken := tmp_path / "999_broken.sql").write_text("DROP TABLE marks; NONSENSE;")
    monkeypatch.setattr(migrate, "MIGRATIONS", [*migrate.MIGRATIONS, broken])
    with pytest.raises(migrate.StoreError):
        migrate.migrate(path)
    with closing(sqlite3.connect(path)) as db:
        assert migrate.check(path) == version and db.execute("SELECT * FROM marks")


def test_a_newer_database_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "state.db")) as db:
        db.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    with pytest.raises(migrate.StoreError, match="newer Retinue"):
        migrate.migrate(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("version", [6, len(migrate.MIGRATIONS)])
def test_a_restored_database_finds_the_pictures_in_its_results(tmp_path, monkeypatch, version):
    monkeypatch.setattr(migrate, "MIGRATIONS", migrate.MIGRATIONS[:version])
    migrate.migrate(path := tmp_path / "state.db")
    names = "at", "window", "turn", "role", "text", "said", "uses", "results", "raw", "sources"
    values = 0, 1, 1, "user", "", "", "[]", '[{"pictures": [{"path": "/old/a.png"}]}]', "[]", "[]"
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"INSERT INTO messages {names} VALUES {values}")

    migrate.move_files(path, Path("/old"), Path("/new"))

    with closing(sqlite3.connect(path)) as db:
        assert "/new/a.png" in db.execute("SELECT results FROM messages").fetchone()[0]
