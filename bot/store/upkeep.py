"""Pruning the journal. What was said, every verdict, all spending and all memory are kept."""

from bot.store.table import Session

SETTLED = "chain NOT IN live_chains"
CLOSED = (
    "SELECT id FROM windows WHERE closed IS NOT NULL AND touched < ?1 "
    "AND conversation NOT IN (SELECT conversation FROM turns WHERE ended IS NULL)"
)
PRUNING = (
    "DELETE FROM inbox WHERE handled AND at < ?1",
    "DELETE FROM outbox WHERE state != 'waiting' AND at < ?1 AND (card IS NULL OR card IN "
    "(SELECT id FROM cards WHERE decided < ?1)) AND id NOT IN "
    "(SELECT replaces FROM outbox WHERE replaces IS NOT NULL AND at >= ?1)",
    "DELETE FROM deliveries WHERE ?1 AND post NOT IN (SELECT id FROM outbox)",
    "DELETE FROM notices WHERE at < ?1",
    "UPDATE cards SET attachment = NULL WHERE decided < ?1 AND attachment IS NOT NULL",
    "UPDATE calls SET result = '', output = NULL, pictures = '[]', effect = '{}', "
    "input = iif(tool = 'shell', input, '{}') "
    f"WHERE at < ?1 AND result != '' AND {SETTLED}",
    "UPDATE messages SET text = '', uses = '[]', results = '[]', raw = '[]' "
    f"WHERE window IN ({CLOSED} AND system != '')",
    f"UPDATE windows SET system = '', tools = '[]', seen = '{{}}' WHERE id IN ({CLOSED} "
    "AND system != '')",
    "UPDATE letters SET text = '' WHERE text != '' AND conversation IN "
    "(SELECT id FROM conversations WHERE kind = 'writeback' AND ended < ?1)",
    "UPDATE conversations SET setup = json_remove(setup, '$.script', '$.system'), "
    "state = json_remove(state, '$.text', '$.refused') "
    "WHERE kind = 'stage' AND ended < ?1 AND json_extract(state, '$.text') IS NOT NULL",
)


async def prune(session: Session, before: float) -> None:
    for statement in PRUNING:
        await session.run_long(statement, before)


async def files_in_use(session: Session) -> list[str]:
    """Return the paths of stored files that have yet to reach a chat or a model."""
    rows = await session.run_long(
        "SELECT json_extract(file, '$.path') FROM outbox WHERE state = 'waiting' "
        "UNION SELECT json_extract(extra, '$.upload.path') FROM inbox WHERE NOT handled "
        "UNION SELECT json_extract(value, '$.path') FROM inbox, "
        "json_each(extra, '$.more_uploads') WHERE NOT handled "
        "UNION SELECT json_extract(value, '$.path') FROM letters, json_each(files) "
        "WHERE turn IS NULL UNION SELECT json_extract(value, '$.path') FROM messages, "
        "json_each(files) WHERE window IN (SELECT id FROM windows WHERE closed IS NULL) "
        "UNION SELECT json_extract(value, '$.path') FROM cards, "
        "json_each(payload, '$.reply.files') WHERE choice IS NULL "
        "UNION SELECT json_extract(value, '$.path') FROM calls, json_each(pictures) "
        "WHERE pictures != '[]' AND message IN (SELECT id FROM messages "
        "WHERE window IN (SELECT id FROM windows WHERE closed IS NULL))"
    )
    return [path for (path,) in rows if path]
