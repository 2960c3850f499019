"""Once a day, old detail leaves the journal, and old copies of files go with it."""

import asyncio
import shutil
from pathlib import Path

from bot.agent.runtime import Runtime
from bot.models import media
from bot.schedule import clock
from bot.store import upkeep

DAY = 86400


async def tick(rt: Runtime) -> None:
    if abs(rt.journal.now() - await rt.journal.read.key_values.get("pruned", 0)) >= DAY:
        before = await clock.prune_before(rt.journal.read, rt.home)
        async with rt.journal.write() as tx:
            await upkeep.prune(tx.session, before)
            await tx.key_values.set("pruned", tx.now())
            used = {Path(path).parent.name for path in await upkeep.files_in_use(tx.session)}
        await asyncio.to_thread(_remove_copies, rt.home.root / media.FOLDER, before, used)


def _remove_copies(folder: Path, before: float, used: set[str]) -> None:
    for copy in folder.glob("*"):
        if copy.name not in used and copy.stat().st_mtime < before:
            shutil.rmtree(copy, ignore_errors=True)
