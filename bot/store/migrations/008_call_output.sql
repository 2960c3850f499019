ALTER TABLE calls ADD COLUMN output JSON TEXT;

-- Earlier formats kept only the text that was made for display. Work out the value behind it, for
-- scripted calls and for the stages that a run in flight, or a rerun, will still read.
CREATE TEMP TABLE shown (source TEXT, id INTEGER, text TEXT, flaw TEXT);

INSERT INTO shown SELECT 'call', id, result, iif(failed, 'failed', NULL) FROM calls
WHERE use_id = '' AND state = 'done' AND turn IN (SELECT id FROM turns WHERE ended IS NULL);

INSERT INTO shown
SELECT 'stage', id, json_extract(state, '$.output.text'), iif(outcome = 'passed', NULL, 'failed')
FROM conversations
WHERE kind = 'stage' AND json_type(state, '$.output.text') = 'text'
  AND json_type(state, '$.sources') = 'array';  -- only a stage of calls records these

UPDATE shown SET text = ''
WHERE text = '(no output)' OR text GLOB '(no text here; the file has * lines)';

UPDATE shown SET text = substr(text, instr(text, char(10, 10)) + 2)
WHERE text GLOB 'URL: http*' AND instr(text, char(10, 10)) = instr(text, char(10));

UPDATE shown SET flaw = 'cut'
WHERE instr(text, ' lines were cut here]') OR instr(text, '[Cut here: the file has ')
   OR instr(text, ' more characters. To read on, ') OR instr(text, ' bytes of the page were downloaded.]');

CREATE TEMP VIEW outputs AS
SELECT source, id, text, json_patch(json_object('text', text), json_object('flaw', flaw)) AS output
FROM shown;

UPDATE calls SET output = outputs.output FROM outputs
WHERE outputs.source = 'call' AND outputs.id = calls.id;

UPDATE conversations
SET state = json_set(state, '$.output.text', outputs.text, '$.exact', json(outputs.output))
FROM outputs WHERE outputs.source = 'stage' AND outputs.id = conversations.id;

DROP VIEW outputs;
DROP TABLE shown;
