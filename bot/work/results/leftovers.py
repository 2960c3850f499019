"""Settling the branch of work that ended without a result.

The work was stopped, or failed, or changed nothing. Whatever it did change is offered as
unfinished, so that nothing is lost, and an untouched branch is closed.
"""

from bot.agent.runtime import Runtime
from bot.home.i18n import Phrase
from bot.store.branches import BranchStatus
from bot.store.journal import Tx
from bot.store.results import CheckVerdict, Evidence, WorkResult
from bot.team import result_messages
from bot.team.notices import isolate_errors
from bot.tools.copies.git import CopyError
from bot.work.results import evidence


async def tick(rt: Runtime) -> None:
    for result in await rt.journal.read.results.having(BranchStatus.WORKING):
        if await _is_abandoned(rt.journal.read, result):
            async with isolate_errors(rt, f"branch {result.branch}"):
                await _settle(rt, result)


async def _is_abandoned(tx: Tx, result: WorkResult) -> bool:
    if (await tx.branches.get(result.branch)).status is not BranchStatus.WORKING:
        return False
    if (task := await tx.tasks.find(result.task or 0)) and not task.over:
        return False
    return all(
        row.setup.directory != result.directory for row in await tx.conversations.unfinished()
    )


async def _settle(rt: Runtime, result: WorkResult) -> None:
    home, branch = rt.home, await rt.journal.read.branches.get(result.branch)
    try:
        found = await evidence.commit(rt, branch) if branch.base else None
    except CopyError as error:
        await _offer_uncommitted(rt, result, error.why)
        return
    async with rt.journal.write() as tx:
        if await tx.results.get(result.id) != result or not await _is_abandoned(tx, result):
            return
        if found and (found.files or found.left_out):
            verdict = result.verdict
            is_as_offered = branch.round and found.commit == branch.head
            if not is_as_offered or verdict.uncommitted:
                verdict = CheckVerdict(
                    failed=True,
                    tests=home.say("result.tests_not_run"),
                    reasons=home.say("result.unfinished"),
                )
            await result_messages.offer(tx, home, result, found, verdict)
            return
        await tx.branches.change(branch, status=BranchStatus.EXPIRED, closed=tx.now())


async def _offer_uncommitted(rt: Runtime, result: WorkResult, why: Phrase) -> None:
    """Offer work that cannot be committed, so that the owner can discard it or send it back."""
    home = rt.home
    verdict = CheckVerdict(
        failed=True,
        uncommitted=True,
        tests=home.say("result.tests_not_run"),
        reasons=home.say("result.uncommitted", why=why, folder=result.directory),
    )
    async with rt.journal.write() as tx:
        if await tx.results.get(result.id) == result and await _is_abandoned(tx, result):
            head = (await tx.branches.get(result.branch)).head
            found = Evidence(commit=head, files=[], diff="", conflicted=[], left_out=[])
            await result_messages.offer(tx, home, result, found, verdict)
