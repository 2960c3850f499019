-- A chat is a persona and a thread, and an owner's letter names the place for its answer.
ALTER TABLE conversations ADD COLUMN thread TEXT;
UPDATE conversations SET thread = place WHERE kind = 'chat';
DROP INDEX chats;
CREATE UNIQUE INDEX chats ON conversations (persona, thread) WHERE kind = 'chat';

ALTER TABLE letters ADD COLUMN reply_to TEXT;
UPDATE letters
SET reply_to = (SELECT place FROM conversations WHERE id = letters.conversation AND kind = 'chat')
WHERE kind = 'owner';
