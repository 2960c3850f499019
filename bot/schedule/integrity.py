"""Looking for damage to the journal that no query has met yet."""

import asyncio

from bot.agent.runtime import Runtime
from bot.store import migrate, restored, witness

CHECK_SECONDS = 86400
FIRST_CHECK_SECONDS = 2
"""The check reads the whole file, so the messages that waited for this start go first."""


async def follow(rt: Runtime) -> None:
    """Check the whole journal after a start, and then once a day."""
    await asyncio.sleep(FIRST_CHECK_SECONDS)
    while True:
        try:
            await asyncio.to_thread(migrate.check, rt.loader.root / "state.db")
        except migrate.StoreError as error:
            rt.journal.report_damage(str(error))
        await asyncio.sleep(CHECK_SECONDS)


async def tick(rt: Runtime) -> None:
    """Record how far the journal has come, and notice one that was overwritten in place."""
    seen = witness.last_chain(rt.loader.root)
    newest = (await restored.as_it_stands(rt.journal.read.session)).chain
    if newest < seen:
        rt.journal.report_damage("it was overwritten with an older copy")
    else:
        witness.record_chain(rt.loader.root, newest)
