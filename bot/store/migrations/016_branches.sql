CREATE TABLE branches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    project TEXT NOT NULL,
    title TEXT NOT NULL,
    persona TEXT NOT NULL,
    parent INTEGER,
    status TEXT NOT NULL,
    name TEXT NOT NULL,
    target TEXT NOT NULL,
    base TEXT NOT NULL,
    head TEXT NOT NULL,
    round INTEGER NOT NULL,
    summary TEXT NOT NULL,
    tested TEXT NOT NULL,
    problem TEXT NOT NULL,
    attempt INTEGER,
    pushed TEXT NOT NULL,
    closed REAL,
    stored FLAG NOT NULL
);
CREATE INDEX branches_by_status ON branches (status);
CREATE INDEX branches_stored ON branches (id) WHERE stored;
