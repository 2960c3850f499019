CREATE TABLE results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    branch INTEGER NOT NULL UNIQUE,
    directory TEXT NOT NULL,
    task INTEGER,
    place TEXT NOT NULL,
    asked TEXT NOT NULL,
    criteria JSON TEXT NOT NULL,
    workers JSON TEXT NOT NULL,
    admitted FLAG INTEGER NOT NULL,
    checking INTEGER,
    rejections INTEGER NOT NULL,
    report TEXT NOT NULL,
    verdict JSON TEXT NOT NULL
);
CREATE INDEX results_by_directory ON results (directory);
CREATE INDEX results_by_task ON results (task) WHERE task IS NOT NULL;
