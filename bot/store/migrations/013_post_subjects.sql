-- A post names the work that it is about, so that a reply to it can reach that work.
ALTER TABLE outbox ADD COLUMN work JSON TEXT NOT NULL DEFAULT '[]';
ALTER TABLE outbox ADD COLUMN task INTEGER;
