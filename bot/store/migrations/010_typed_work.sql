-- Conversations get typed states (kinds.py). What the presence of a key meant becomes a field.

-- A hand-off that a loop limit refused is a conversation too, kept in its chain's state.
CREATE TEMP TABLE work AS
SELECT 'row' AS source, id, kind, parent, brief, setup || '' AS setup, state || '' AS state
FROM conversations
UNION ALL
SELECT 'refused', id, json_extract(state, '$.refused.kind'), json_extract(state, '$.refused.parent'),
    json_extract(state, '$.refused.brief'), json_extract(state, '$.refused.setup'),
    json_extract(state, '$.refused.state')
FROM chains WHERE json_type(state, '$.refused') = 'object';

-- In a patch, NULL removes a key.
UPDATE work SET setup = json_patch(setup, json_object(
    'memory', json(iif(
        json_type(setup, '$.system') IS NULL OR json_extract(setup, '$.memory'), 'true', 'false')),
    'requesters', json(json_extract(setup, '$.path')),
    'path', NULL));

UPDATE work SET state = json_patch(state, json_object(
    'counted', json(iif(json_type(state, '$.turn') IS NULL, 'false', 'true')),
    'calling_turn', json_extract(state, '$.turn'),
    'files_digest', json_extract(state, '$.files'),
    'turn', NULL, 'files', NULL))
WHERE kind IN ('task', 'oneshot', 'run');

UPDATE work SET state = json_patch(state, json_object(
    'question', json(iif(json_extract(state, '$.waiting') IS NULL, NULL, json_object(
        'text', json_extract(state, '$.question'),
        'to', json_extract(state, '$.waiting'),
        'letter', iif(
            json_extract(state, '$.waiting') = 'requester', json_extract(state, '$.letter'), NULL)))),
    'questions_asked', json_extract(state, '$.asked'),
    'asked', NULL, 'waiting', NULL, 'letter', NULL));

UPDATE work SET state = json_patch(state, json_object(
    'asked_for_grants', json(iif(json_extract(state, '$.questions_asked'), 'true', 'false')),
    'questions_asked', NULL))
WHERE kind = 'board_review';

UPDATE work SET state = json_patch(state, json_object(
    iif(kind = 'run', 'recipient', 'firing'), json_object(
        'schedule', json_extract(state, '$.schedule'),
        'name', coalesce(json_extract(state, '$.name'), brief),
        'repeats', json(iif(json_extract(state, '$.repeats'), 'true', 'false')),
        'late', json_extract(state, '$.late')),
    'schedule', NULL, 'name', NULL, 'repeats', NULL, 'late', NULL))
WHERE json_type(state, '$.schedule') IS NOT NULL;

UPDATE work SET
    state = json_patch(
        json_insert(state, '$.recipient', CASE
            WHEN json_extract(state, '$.silent') THEN 'board'
            WHEN parent IS NOT NULL THEN 'requester'
            ELSE 'owner' END),
        json_object(
            'trusted', json(iif(json_type(state, '$.sources') IS NULL, 'true', 'false')),
            'post', nullif(json_extract(state, '$.post'), 0),
            'silent', NULL)),
    setup = json_remove(setup, '$.script', '$.forget')
WHERE kind = 'run';

UPDATE conversations SET setup = work.setup, state = work.state
FROM work WHERE work.source = 'row' AND work.id = conversations.id;

UPDATE chains SET state = json_set(chains.state,
    '$.refused.setup', json(work.setup), '$.refused.state', json(work.state),
    '$.refused.place', 'owner')
FROM work WHERE work.source = 'refused' AND work.id = chains.id;

DROP TABLE work;

UPDATE conversations SET place = 'owner' WHERE place = '' AND kind != 'chat';

-- A run no longer takes a turn in order to begin. One that has no plan yet begins at start-up.
UPDATE letters SET turn = 0
WHERE turn IS NULL AND conversation IN (SELECT id FROM conversations WHERE kind = 'run');

UPDATE turns SET outcome = 'done', ended = at
WHERE ended IS NULL AND conversation IN (SELECT id FROM conversations WHERE kind = 'run');

-- A card that holds up no conversation has NULL there, where it had 0.
DROP VIEW live_chains;
DROP INDEX cards_open;
ALTER TABLE cards RENAME COLUMN conversation TO conversation_or_zero;
ALTER TABLE cards ADD COLUMN conversation INTEGER;
UPDATE cards SET conversation = nullif(conversation_or_zero, 0);
ALTER TABLE cards DROP COLUMN conversation_or_zero;
CREATE INDEX cards_open ON cards (conversation) WHERE choice IS NULL;

CREATE VIEW live_chains (chain) AS
    SELECT chain FROM turns WHERE ended IS NULL
    UNION SELECT chain FROM letters INDEXED BY letters_unread WHERE turn IS NULL
    UNION SELECT chain FROM cards INDEXED BY cards_open WHERE choice IS NULL
    UNION SELECT chain FROM calls INDEXED BY calls_running WHERE marker IS NOT NULL
    UNION SELECT chain FROM conversations INDEXED BY conversations_open
        WHERE ended IS NULL AND kind != 'chat'
    UNION SELECT chain FROM tasks INDEXED BY tasks_by_state
        WHERE state IN ('todo', 'doing', 'review') AND chain IS NOT NULL;
