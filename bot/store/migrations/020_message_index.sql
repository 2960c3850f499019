-- The owner's search of conversations. Both tables can be rebuilt from letters and messages.
-- The meaning of each column is given with its row type in team_search.py.
CREATE TABLE indexed_messages (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, conversation INTEGER NOT NULL,
    is_reply FLAG INTEGER NOT NULL, number INTEGER NOT NULL, UNIQUE (is_reply, number)
);
CREATE INDEX indexed_messages_by_conversation ON indexed_messages (conversation);
CREATE VIRTUAL TABLE message_terms USING fts5 (
    terms, audience, content = '', columnsize = 0,
    tokenize = 'porter unicode61 remove_diacritics 2'
);
