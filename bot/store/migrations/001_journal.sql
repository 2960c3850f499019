-- The meaning of each column is given with its row type in rows.py.
CREATE TABLE marks (key TEXT PRIMARY KEY, value JSON TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE inbox (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, key TEXT UNIQUE,
    place TEXT NOT NULL, persona TEXT NOT NULL, sender TEXT NOT NULL, text TEXT NOT NULL,
    extra JSON TEXT NOT NULL, handled FLAG INTEGER NOT NULL
);
CREATE INDEX inbox_waiting ON inbox (id) WHERE NOT handled;

CREATE TABLE chains (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    place TEXT NOT NULL, persona TEXT NOT NULL, origin TEXT NOT NULL, task TEXT NOT NULL,
    stopped FLAG INTEGER NOT NULL, state JSON TEXT NOT NULL
);
CREATE INDEX chains_by_time ON chains (at);

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    persona TEXT NOT NULL, kind TEXT NOT NULL, place TEXT NOT NULL,
    chain INTEGER, parent INTEGER, brief TEXT NOT NULL, setup JSON TEXT NOT NULL,
    state JSON TEXT NOT NULL, outcome TEXT, ended REAL
);
CREATE UNIQUE INDEX chats ON conversations (persona, place) WHERE kind = 'chat';
CREATE INDEX conversations_by_chain ON conversations (chain);
CREATE INDEX conversations_by_kind ON conversations (kind, at);
CREATE INDEX conversations_open ON conversations (parent) WHERE ended IS NULL AND kind != 'chat';

CREATE TABLE letters (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    conversation INTEGER NOT NULL, chain INTEGER NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL,
    sources JSON TEXT NOT NULL, not_before REAL NOT NULL, turn INTEGER
);
CREATE INDEX letters_unread ON letters (conversation) WHERE turn IS NULL;
CREATE INDEX letters_by_turn ON letters (turn) WHERE turn IS NOT NULL;

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    conversation INTEGER NOT NULL, chain INTEGER NOT NULL,
    steps INTEGER NOT NULL, not_before REAL NOT NULL, outcome TEXT, ended REAL
);
CREATE UNIQUE INDEX turns_open ON turns (conversation) WHERE ended IS NULL;
CREATE INDEX turns_parked ON turns (not_before) WHERE ended IS NULL AND not_before > 0;
CREATE INDEX turns_by_chain ON turns (chain);
CREATE INDEX turns_by_end ON turns (ended) WHERE ended IS NOT NULL;

CREATE TABLE windows (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    conversation INTEGER NOT NULL, model TEXT NOT NULL, system TEXT NOT NULL,
    tools JSON TEXT NOT NULL, basis TEXT NOT NULL, seen JSON TEXT NOT NULL,
    touched REAL NOT NULL, tokens INTEGER NOT NULL, closed TEXT
);
CREATE INDEX windows_by_conversation ON windows (conversation);
CREATE INDEX windows_open ON windows (touched) WHERE closed IS NULL;

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    window INTEGER NOT NULL, turn INTEGER NOT NULL, role TEXT NOT NULL,
    text TEXT NOT NULL, said TEXT NOT NULL, uses JSON TEXT NOT NULL, results JSON TEXT NOT NULL,
    raw JSON TEXT NOT NULL, sources JSON TEXT NOT NULL
);
CREATE INDEX messages_by_window ON messages (window);

CREATE TABLE calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    chain INTEGER NOT NULL, turn INTEGER NOT NULL, message INTEGER NOT NULL, persona TEXT NOT NULL,
    use_id TEXT NOT NULL, tool TEXT NOT NULL, input JSON TEXT NOT NULL, state TEXT NOT NULL,
    summary TEXT NOT NULL, fingerprint TEXT NOT NULL, subject TEXT NOT NULL,
    card INTEGER, shown JSON TEXT NOT NULL, binding TEXT NOT NULL,
    verdict TEXT NOT NULL, judge TEXT NOT NULL, reason TEXT NOT NULL, sticks FLAG INTEGER NOT NULL,
    repeatable FLAG INTEGER NOT NULL, marker TEXT, result TEXT NOT NULL,
    failed FLAG INTEGER NOT NULL, effect JSON TEXT NOT NULL, source TEXT NOT NULL
);
CREATE INDEX calls_by_turn ON calls (turn);
CREATE INDEX calls_by_chain ON calls (chain);
CREATE INDEX calls_by_card ON calls (card) WHERE card IS NOT NULL;
CREATE INDEX calls_running ON calls (chain) WHERE marker IS NOT NULL;

CREATE TABLE cards (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    kind TEXT NOT NULL, persona TEXT NOT NULL, chain INTEGER NOT NULL,
    conversation INTEGER NOT NULL, summary TEXT NOT NULL, body SPANS TEXT NOT NULL,
    choices JSON TEXT NOT NULL, attachment JSON TEXT, payload JSON TEXT NOT NULL,
    choice TEXT, verdict TEXT NOT NULL, decided REAL
);
CREATE INDEX cards_open ON cards (conversation) WHERE choice IS NULL;
CREATE INDEX cards_by_chain ON cards (chain);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    place TEXT NOT NULL, persona TEXT NOT NULL, body SPANS TEXT NOT NULL,
    buttons JSON TEXT NOT NULL, attachment JSON TEXT, tone TEXT NOT NULL, card INTEGER,
    replaces INTEGER, roving FLAG INTEGER NOT NULL, parts INTEGER NOT NULL, state TEXT NOT NULL
);
CREATE INDEX outbox_waiting ON outbox (place) WHERE state = 'waiting';
CREATE INDEX outbox_by_card ON outbox (card) WHERE card IS NOT NULL;

-- The id that a channel gave to each part of an outbox row.
CREATE TABLE deliveries (
    chat TEXT NOT NULL, message INTEGER NOT NULL, post INTEGER NOT NULL,
    PRIMARY KEY (chat, message)
) WITHOUT ROWID;
CREATE INDEX deliveries_by_post ON deliveries (post);

CREATE TABLE usage (
    id INTEGER PRIMARY KEY, at REAL NOT NULL,
    persona TEXT NOT NULL, model TEXT NOT NULL, chain INTEGER NOT NULL, turn INTEGER NOT NULL,
    input INTEGER NOT NULL, output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, cost REAL
);
CREATE INDEX usage_by_chain ON usage (chain);
CREATE INDEX usage_by_time ON usage (at);

CREATE TABLE grants (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL,
    chain INTEGER NOT NULL, persona TEXT NOT NULL, workspace TEXT NOT NULL, command TEXT,
    revoked FLAG INTEGER NOT NULL
);
CREATE INDEX grants_by_chain ON grants (chain);

CREATE TABLE notices (
    id INTEGER PRIMARY KEY, at REAL NOT NULL,
    kind TEXT NOT NULL, persona TEXT NOT NULL, text TEXT NOT NULL, sent FLAG INTEGER NOT NULL
);
CREATE INDEX notices_by_time ON notices (at);

-- A chain is live for as long as it has anything unfinished.
CREATE VIEW live_chains (chain) AS
    SELECT chain FROM turns WHERE ended IS NULL
    UNION SELECT chain FROM letters INDEXED BY letters_unread WHERE turn IS NULL
    UNION SELECT chain FROM cards INDEXED BY cards_open WHERE choice IS NULL
    UNION SELECT chain FROM calls INDEXED BY calls_running WHERE marker IS NOT NULL
    UNION SELECT chain FROM conversations INDEXED BY conversations_open
        WHERE ended IS NULL AND kind != 'chat';
