"""Moving the journal's waits when the clock is set back."""

from bot.store.rows import FOREVER
from bot.store.table import Session


async def shift_waits(session: Session, seconds: float) -> None:
    """Bring each waiting turn and letter forward, so that setting the clock back adds no delay."""
    now = session.now()
    for table, unfinished in (("turns", "ended IS NULL"), ("letters", "turn IS NULL")):
        await session.run(
            f"UPDATE {table} SET not_before = max(not_before - ?1, ?2) "
            f"WHERE {unfinished} AND not_before > ?2 AND not_before < ?3",
            *(seconds, now, FOREVER),
        )
    # A turn finds its replies in the windows touched since it began.
    await session.run("UPDATE turns SET at = ?1 WHERE ended IS NULL AND at > ?1", now)
