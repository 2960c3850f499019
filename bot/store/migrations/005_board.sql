-- The meaning of each column is given with its row type in board.py.
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    title TEXT NOT NULL, body TEXT NOT NULL, labels JSON TEXT NOT NULL, state TEXT NOT NULL,
    assignee TEXT NOT NULL, pipeline TEXT NOT NULL, criteria JSON TEXT NOT NULL,
    parent INTEGER, needs JSON TEXT NOT NULL, origin TEXT NOT NULL, key TEXT UNIQUE,
    trusted FLAG INTEGER NOT NULL, place TEXT NOT NULL, voice TEXT NOT NULL,
    chain INTEGER, worker INTEGER, reviewer INTEGER, rejections INTEGER NOT NULL,
    result TEXT NOT NULL, reason TEXT NOT NULL, cancelled FLAG INTEGER NOT NULL,
    progress REAL NOT NULL, flow JSON TEXT NOT NULL
);
CREATE INDEX tasks_by_state ON tasks (state, progress);
CREATE INDEX tasks_by_parent ON tasks (parent) WHERE parent IS NOT NULL;

CREATE TABLE comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    task INTEGER NOT NULL, author TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL,
    key TEXT UNIQUE
);
CREATE INDEX comments_by_task ON comments (task);
