-- The meaning of each column is given with its row type in schedules.py.
CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    persona TEXT NOT NULL, place TEXT NOT NULL, in_file FLAG INTEGER NOT NULL,
    spec JSON TEXT NOT NULL, zone TEXT NOT NULL, due REAL, paused FLAG INTEGER NOT NULL,
    approved JSON TEXT, chain INTEGER, last REAL, failures INTEGER NOT NULL
);
CREATE INDEX schedules_due ON schedules (due) WHERE NOT paused;
