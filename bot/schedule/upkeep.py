"""Once a day, old detail leaves the journal."""

from bot.agent.runtime import Runtime
from bot.store import upkeep

DAY = 86400


async def tick(rt: Runtime) -> None:
    if rt.journal.now() - await rt.journal.read.marks.get("pruned", 0) >= DAY:
        async with rt.journal.write() as tx:
            await upkeep.prune(tx.session, tx.now() - rt.home.settings.keep_days * DAY)
            await tx.marks.set("pruned", tx.now())
