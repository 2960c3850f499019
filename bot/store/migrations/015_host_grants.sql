CREATE TABLE host_grants (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    project TEXT NOT NULL, host TEXT NOT NULL, chain INTEGER, command TEXT,
    revoked FLAG INTEGER NOT NULL
);
CREATE INDEX host_grants_by_project ON host_grants (project, chain);
