"""Push: sending a branch to the project's remote, with a draft pull request."""

import asyncio

from bot.agent.branches import copies, offers
from bot.agent.branches.pressing import BranchOperation, Press, current, title_of
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.store.branches import Branch
from bot.store.journal import Tx
from bot.tools import process
from bot.tools.base import Context
from bot.tools.copies.git import CopyError, Git
from bot.tools.copies.remote import Remote

TITLE_CHARS = 200


class Push(BranchOperation):
    name = "push_branch"
    description = "Push a branch, and open a draft pull request."
    label = "branch.button_push"
    refusal = "branch.not_pushed"

    async def act(self, press: Press, context: Context) -> Phrase:
        journal, home, call = context.journal, context.home, context.call
        branch = await journal.read.branches.get(press.branch)
        marker = process.marker(home.root, call.chain, call.id)
        git = Git.as_owner(home, branch.folder)
        remote = await Remote.find(git, branch.target, home.root, marker)
        if branch.attempt == call.id:
            return await self._after_crash(context, branch, remote)
        branch = await current(journal.read, press)
        async with copies.repository_of(self.rt, branch) as repository:
            await copies.files_of(repository, branch)
            await git.fetch(repository.path, branch.head)
        there = await remote.commit_of(branch.name)
        async with journal.write() as tx:
            await tx.branches.change(await current(tx, press), attempt=call.id)
        if there != branch.head:
            await remote.push(branch.head, branch.name, there if there == branch.pushed else "")
        return await self._pushed(context, branch, remote, may_open=True)

    async def _after_crash(self, context: Context, branch: Branch, remote: Remote) -> Phrase:
        """End what the earlier try left running, and report what the remote has."""
        await asyncio.to_thread(process.kill_marked, remote.marker, remote.root)
        try:
            there = await remote.commit_of(branch.name)
        except CopyError as error:
            return Phrase("branch.push_unknown", title=title_of(branch), why=error.why)
        if there != branch.head:
            raise CopyError(Phrase("branch.push_cut_short"))
        return await self._pushed(context, branch, remote, may_open=False)

    async def _pushed(
        self, context: Context, branch: Branch, remote: Remote, may_open: bool
    ) -> Phrase:
        async def record(tx: Tx) -> None:
            await tx.branches.change(branch, pushed=branch.head)

        await context.journal.write_with_retry(record)
        try:
            request = await self._pull_request(branch, remote, may_open)
        except CopyError as error:
            request = Phrase("branch.request_failed", why=error.why)
        else:
            if may_open:  # otherwise Push stays, to try the pull request again
                await context.journal.write_with_retry(lambda tx: _withdraw_push(tx, branch))
        facts = {"name": branch.name, "remote": remote.name, "request": request}
        return Phrase("branch.pushed", title=title_of(branch), **facts)

    async def _pull_request(self, branch: Branch, remote: Remote, may_open: bool) -> Phrase:
        if not await remote.has_gh():
            return Phrase("branch.no_gh")
        if url := await remote.pull_request(branch.name):
            return Phrase("branch.request_exists", url=url)
        if not may_open:
            return Phrase("branch.request_cut_short")
        asked = self.rt.journal.redact(branch.title).replace("\0", "")
        title = clip(" ".join(asked.split()), TITLE_CHARS)
        url = await remote.open_pull_request(
            branch.name, branch.target, title, branch.summary or asked
        )
        return Phrase("branch.request_opened", url=url)


async def _withdraw_push(tx: Tx, pushed: Branch) -> None:
    """Stop offering Push, unless a newer round has been offered meanwhile."""
    if (await tx.branches.get(pushed.id)).round == pushed.round:
        await offers.withdraw(tx, pushed, "push")
