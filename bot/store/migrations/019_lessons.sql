CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    persona TEXT NOT NULL,
    place TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT UNIQUE,
    said TEXT NOT NULL,
    summary TEXT NOT NULL,
    title TEXT NOT NULL,
    files JSON TEXT NOT NULL,
    status TEXT NOT NULL,
    drafting INTEGER,
    tries INTEGER NOT NULL,
    file TEXT NOT NULL,
    text TEXT NOT NULL,
    outdates TEXT NOT NULL,
    attempt INTEGER,
    revision INTEGER
);
CREATE INDEX lessons_by_status ON lessons (status);
