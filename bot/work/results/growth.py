"""Stopping work whose copy grows past the limit on disk use."""

import asyncio
import shutil
from pathlib import Path

from bot.agent import isolation, lifecycle
from bot.agent.branches import copies
from bot.agent.runtime import Runtime
from bot.home.i18n import Phrase
from bot.store.branches import BranchStatus
from bot.store.results import WorkResult
from bot.tools.copies import folders
from bot.work.results import endings

MEASURE_SECONDS = 300
MARGIN = 0.01  # of the limit


class GrowthGuard:
    """Measures the copies while work is under way.

    That is slow, so it is done every few minutes, and as soon as the disk has lost as much free
    space as the copies had left.
    """

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._due = 0.0
        self._free_at_limit = 0.0
        # By branch: its size when it was stopped. Sent back, it may go on if it grows no more.
        self._stopped_at: dict[int, int] = {}

    async def tick(self) -> None:
        rt = self._rt
        storage = folders.storage(rt.home.root)
        working = await rt.journal.read.results.having(BranchStatus.WORKING)
        if not working or not storage.is_dir():
            return
        free = shutil.disk_usage(storage).free
        if rt.journal.now() < self._due and free > self._free_at_limit:
            return
        limit = rt.home.settings.isolation.max_gigabytes * copies.GIGABYTE
        room = await copies.make_room(rt, needed=0)
        self._due = rt.journal.now() + MEASURE_SECONDS
        self._free_at_limit = free - max(room, limit * MARGIN)
        if room < 0:
            await self._stop_oversized(working, limit)

    async def _stop_oversized(self, working: list[WorkResult], limit: float) -> None:
        """Stop the largest copy that takes more than an equal share of the limit."""
        rt, oversized = self._rt, []
        for result in working:
            directories = Path(result.directory), folders.for_trial(rt.home.root, result.branch)
            size = max([await asyncio.to_thread(folders.size, one) for one in directories])
            earlier = self._stopped_at.get(result.branch, 0)
            if size > max(limit / len(working), earlier + limit * MARGIN):
                oversized.append((size, result))
        if oversized:
            _, largest = max(oversized, key=lambda pair: pair[0])
            await self._stop(largest)

    async def _stop(self, result: WorkResult) -> None:
        rt, home, directory = self._rt, self._rt.home, Path(result.directory)
        why = Phrase("result.grew", gigabytes=f"{home.settings.isolation.max_gigabytes:g}")
        async with rt.journal.write() as tx:
            result = await tx.results.get(result.id)
            if (await tx.branches.get(result.branch)).status is not BranchStatus.WORKING:
                return
            await isolation.end_check(tx, home, result)
            for row in await tx.conversations.unfinished():
                if row.setup.directory == result.directory and row.id != result.worker:
                    await lifecycle.end_conversation(tx, home, row, "stopped")
            if (worker := await tx.conversations.get(result.worker)).ended is None:
                await endings.with_error(tx, home, result, worker, why)
        await rt.sandboxes.end_in(directory)
        await rt.sandboxes.end_in(folders.for_trial(home.root, result.branch))
        self._stopped_at[result.branch] = await asyncio.to_thread(folders.size, directory)
