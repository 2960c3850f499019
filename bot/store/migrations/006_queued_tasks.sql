-- A board task that waits for its turn keeps its chain alive, so it can be stopped.
DROP VIEW live_chains;
CREATE VIEW live_chains (chain) AS
    SELECT chain FROM turns WHERE ended IS NULL
    UNION SELECT chain FROM letters INDEXED BY letters_unread WHERE turn IS NULL
    UNION SELECT chain FROM cards INDEXED BY cards_open WHERE choice IS NULL
    UNION SELECT chain FROM calls INDEXED BY calls_running WHERE marker IS NOT NULL
    UNION SELECT chain FROM conversations INDEXED BY conversations_open
        WHERE ended IS NULL AND kind != 'chat'
    UNION SELECT chain FROM tasks INDEXED BY tasks_by_state
        WHERE state IN ('todo', 'doing', 'review') AND chain IS NOT NULL;
