-- How a call ended, which until now only the words of its result said.
ALTER TABLE calls ADD COLUMN ending ENDING;
UPDATE calls SET ending = CASE
    WHEN result LIKE 'Interrupted, outcome unknown:%' THEN 'interrupted'
    WHEN result LIKE 'Not saved, because the file cannot be written%' THEN 'unwritable'
    WHEN result LIKE 'Nothing ran: a file changed after the card was made%' THEN 'stale'
END
WHERE failed AND turn IN (SELECT id FROM turns WHERE ended IS NULL);

-- A delegation counts its tries as other checked work does.
UPDATE conversations
SET state = json_set(json_remove(state, '$.returned'), '$.tries', json_extract(state, '$.returned') + 1)
WHERE kind = 'task' AND json_extract(state, '$.returned') IS NOT NULL;

-- A fault that the owner has been told about is one row, where some were entries in a list.
INSERT OR IGNORE INTO marks
SELECT CASE marks.key
    WHEN 'faults' THEN 'home-fault:' WHEN 'unread' THEN 'unread:' ELSE 'passed-over:'
END || told.value, 'true'
FROM marks, json_each(marks.value) AS told
WHERE marks.key IN ('faults', 'unread', 'mailbox');
DELETE FROM marks WHERE key IN ('faults', 'unread', 'mailbox');
