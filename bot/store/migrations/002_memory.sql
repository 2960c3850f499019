-- The meaning of each column is given with its row type in memory.py.
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    name TEXT NOT NULL, author TEXT NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL,
    source TEXT NOT NULL, call INTEGER, target INTEGER, retired JSON TEXT NOT NULL
);
CREATE INDEX revisions_by_name ON revisions (name);
CREATE INDEX revisions_by_time ON revisions (at);
CREATE INDEX revisions_by_call ON revisions (call) WHERE call IS NOT NULL;

-- The lines that a revision changed. A file's patches, applied in order, give any version of it.
CREATE TABLE patches (revision INTEGER PRIMARY KEY, patch BLOB NOT NULL);

-- The search index. All of it can be rebuilt from the tables above, letters and messages.
CREATE TABLE shelves (
    id INTEGER PRIMARY KEY, at REAL NOT NULL,
    name TEXT NOT NULL, kind TEXT NOT NULL, reached JSON TEXT NOT NULL, UNIQUE (name, kind)
);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, label TEXT NOT NULL, text TEXT NOT NULL,
    at REAL NOT NULL, source TEXT NOT NULL
);
CREATE VIRTUAL TABLE passage_terms USING fts5 (
    terms, tokenize = 'porter unicode61 remove_diacritics 2', columnsize = 0
);
