"""Deleting the copies of closed branches, and their commits once those cannot be wanted."""

import asyncio
import logging

from bot.agent.branches import copies, offers
from bot.agent.runtime import Runtime
from bot.store.branches import Branch, BranchStatus
from bot.tools.copies import folders
from bot.tools.copies.git import CopyError
from bot.tools.sealed.sandboxes import remove_folder

log = logging.getLogger(__name__)
DAY = 86400


async def tick(rt: Runtime) -> None:
    locks = rt.branches.locks
    if not any(lock.locked() for lock in locks.values()):  # so no copy is being built
        for folder in folders.leftovers(rt.home.root):
            await asyncio.to_thread(remove_folder, folder)
    for branch in await rt.journal.read.branches.stored():
        if not branch.is_open and not locks[branch.project].locked():
            try:
                await _clear(rt, branch)
            except CopyError as error:
                log.warning("Could not clear up after %s: %s", branch.name, error.why)


def _is_overdue(rt: Runtime, branch: Branch) -> bool:
    if branch.status is not BranchStatus.DISCARDED or branch.closed is None:
        return False
    return rt.journal.now() > branch.closed + rt.home.settings.isolation.keep_discarded_days * DAY


async def _clear(rt: Runtime, branch: Branch) -> None:
    root, read = rt.home.root, rt.journal.read
    if _is_overdue(rt, branch):
        async with rt.journal.write() as tx:
            if _is_overdue(rt, await tx.branches.get(branch.id)):
                await tx.branches.change(branch, status=BranchStatus.EXPIRED)
                await offers.withdraw(tx, branch)
    async with copies.repository_of(rt, branch) as repository:
        branch = await read.branches.get(branch.id)
        if branch.is_open:
            return
        for directory in (folders.of_branch(root, branch.id), folders.for_trial(root, branch.id)):
            if directory.exists():
                await rt.sandboxes.end_in(directory)
                await folders.remove(directory)
        if branch.status is BranchStatus.DISCARDED:
            return
        others = [row for row in await read.branches.stored() if row.id != branch.id]
        if any(row.project == branch.project for row in others):
            await repository.forget(branch.id)
        else:
            await folders.remove(repository.path)
        async with rt.journal.write() as tx:
            await tx.branches.change(branch, stored=False)
