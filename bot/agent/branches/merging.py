"""Merge, and resolving a clash.

Merge is two operations, so that the project is not locked while its tests run. `TryMerge` combines
the branch with the project's newer work and tests that. `ApplyMerge` then takes the lock and moves
the checkout forward.
"""

from dataclasses import dataclass

from bot.agent.branches import copies, offers
from bot.agent.branches.pressing import BranchOperation, Press, current, title_of
from bot.home.i18n import Phrase
from bot.store.branches import Branch, BranchStatus
from bot.store.journal import Tx
from bot.tools import process, project_tests
from bot.tools.base import Context
from bot.tools.copies import checkout, folders
from bot.tools.copies.git import CopyError
from bot.tools.copies.repository import BranchRepository
from bot.tools.sealed.survey import SandboxError
from bot.tools.workspaces import Workspace

OUTPUT_CHARS = 1500
RESOLVE = (
    "The owner tried to merge your work, but the project has moved on. Your copy now holds both "
    "its newer work and yours, and `git diff` shows yours. Keep what both meant to do."
)
CLASHES = "These files clash. Resolve them, and remove every conflict marker: {files}"
FAILURES = "Together they fail the tests. Make them pass. The tests printed:\n{output}"


@dataclass(frozen=True)
class MergePlan:
    """What merging a branch now would give."""

    tip: str  # the project's latest commit
    commit: str  # what would follow it; `tip` itself if the project has the work already
    clashes: list[str]
    is_new: bool = False  # it is a combination that the branch's own tests have not seen


async def propose(repository: BranchRepository, branch: Branch) -> MergePlan:
    """Combine a branch with the project's latest commit, changing neither."""
    await copies.files_of(repository, branch)
    git, tip = repository.git, await checkout.tip(repository.owners, branch.target)
    await repository.take(tip)
    if await git.is_ancestor(branch.head, tip):
        return MergePlan(tip, tip, [])
    if tip == branch.base:
        return MergePlan(tip, branch.head, [])
    combined = await repository.combine(branch.base, branch.head, tip)
    if not combined.clashes and combined.tree == await repository.tree_of(tip):
        return MergePlan(tip, tip, [])
    if await git.is_ancestor(branch.base, tip):
        commit = await repository.commit(combined.tree, [tip, branch.head], f"Merge {branch.name}")
    else:
        message = await git.text("log", "-1", "--format=%B", branch.head)
        commit = await repository.commit(combined.tree, [tip], message.strip())
    return MergePlan(tip, commit, combined.clashes, is_new=True)


async def _propose_if_ready(tx: Tx, repository: BranchRepository, branch: Branch) -> MergePlan:
    """Return the proposal, or raise `CopyError` if something must happen before any merge."""
    await checkout.require_ready(repository.owners, branch.target)
    proposal = await propose(repository, branch)
    parent = await tx.branches.find(branch.parent or 0)
    if (
        parent
        and parent.is_open
        and not await repository.git.is_ancestor(branch.base, proposal.tip)
    ):
        raise CopyError(Phrase("branch.parent_first", parent=title_of(parent)))
    if marked := await repository.with_conflict_markers(branch.base, branch.head):
        raise CopyError(Phrase("branch.markers_left", files=checkout.some(marked)))
    if not proposal.clashes:
        await checkout.require_no_edits(repository, proposal.tip, proposal.commit)
    return proposal


class TryMerge(BranchOperation):
    name = "try_merge"
    description = "Combine a branch with its project, test that, and then merge it."
    label = "branch.button_merge"
    refusal = "branch.not_merged"
    in_project_order = True

    async def act(self, press: Press, context: Context) -> Phrase | None:
        read = context.journal.read
        if ((await read.branches.get(press.branch)).attempt or 0) >= context.call.id:
            return None  # it reached its conclusion before a crash
        branch = await current(read, press)
        async with copies.repository_of(self.rt, branch) as repository:
            proposal = await _propose_if_ready(read, repository, branch)
        problem, why = "", None
        if proposal.clashes:
            why = Phrase("branch.clash", files=checkout.some(proposal.clashes))
        elif proposal.is_new and branch.tested != proposal.tip:
            problem = await self._test(context, branch, proposal)
            why = Phrase("branch.fails_together", output=problem) if problem else None

        async def conclude(tx: Tx) -> None:
            row = await current(tx, press)
            await tx.branches.change(
                row, tested="" if why else proposal.tip, problem=problem, attempt=context.call.id
            )
            if why:
                report = Phrase(self.refusal, title=title_of(row), why=why)
                buttons = [offers.button(context.home, row, to) for to in ("resolve", "discard")]
                await self.tell(tx, context, report, buttons)
            else:
                await self.hand_on(ApplyMerge, tx, context, row)

        await context.journal.write_with_retry(conclude)
        return None

    async def _test(self, context: Context, branch: Branch, proposal: MergePlan) -> str:
        """Run the project's tests on a proposal, sealed. Return their output if they fail."""
        rt, home, chain = self.rt, context.home, context.call.chain
        command = project_tests.command_for(home, branch.folder)
        if command is None:
            return ""
        async with rt.journal.write() as tx:
            place = (await tx.chains.get(chain)).place
            note = home.say("branch.testing", title=title_of(branch))
            await tx.outbox.say(place, context.persona.name, note, tone="quiet")
        trial = Workspace(branch.folder, folders.for_trial(home.root, branch.id))
        marker = process.marker(home.root, chain, context.call.id)
        try:
            async with copies.repository_of(rt, branch) as repository:
                files = proposal.commit
                await copies.build(rt, repository, branch, trial.directory, base=files, files=files)
            done = await project_tests.run(rt.sandboxes, home, chain, trial, command, marker)
        except SandboxError as error:
            raise CopyError(Phrase("branch.cannot_test", error=str(error))) from error
        finally:
            await rt.sandboxes.end(chain)
            await folders.remove(trial.directory)
        if done.status == 0:
            return ""
        if done.status is None:
            raise CopyError(Phrase("branch.tests_too_slow", command=command))
        output = process.capped(done.output, OUTPUT_CHARS, rt.journal.redact)
        return f"$ {rt.journal.redact(command)}\n{output.strip()}"


class ApplyMerge(BranchOperation):
    name = "merge"
    description = "Move the owner's checkout forward to hold a branch."
    label = "branch.button_merge"
    refusal = "branch.not_merged"
    in_project_order = True
    takes_lock = True

    async def act(self, press: Press, context: Context) -> Phrase | None:
        journal = context.journal
        branch = await journal.read.branches.get(press.branch)
        if branch.attempt == context.call.id:
            return await self._after_crash(press, context, branch)
        branch = await current(journal.read, press)
        async with copies.repository_of(self.rt, branch) as repository:
            proposal = await _propose_if_ready(journal.read, repository, branch)
            async with journal.write() as tx:
                branch = await current(tx, press)
                if proposal.is_new and branch.tested != proposal.tip:  # it has moved again
                    await self.hand_on(TryMerge, tx, context, branch)
                    return None
                await tx.branches.change(branch, attempt=context.call.id)
            if proposal.commit != proposal.tip:
                await checkout.advance(repository, proposal.commit)
        if proposal.commit == proposal.tip:
            key = "branch.was_there"
        elif proposal.is_new and project_tests.command_for(context.home, branch.folder):
            key = "branch.merged_tested"
        else:
            key = "branch.merged"
        return await self._record(press, context, branch, key, proposal.commit)

    async def _after_crash(self, press: Press, context: Context, branch: Branch) -> Phrase:
        """Look at whether the merge happened, and say so."""
        if branch.status is BranchStatus.MERGED:
            return Phrase("branch.merged_before_restart", title=title_of(branch))
        async with copies.repository_of(self.rt, branch) as repository:
            proposal = await propose(repository, branch)
        if proposal.commit != proposal.tip:
            raise CopyError(Phrase("branch.merge_cut_short"))
        return await self._record(press, context, branch, "branch.merged", proposal.tip)

    async def _record(
        self, press: Press, context: Context, branch: Branch, key: str, commit: str
    ) -> Phrase:
        async def record(tx: Tx) -> None:
            row = await tx.branches.get(branch.id)
            # If the owner sent it back meanwhile, those changes are still to come.
            if row.status is not BranchStatus.WORKING and row.round == press.round:
                await offers.set_status(self.rt, tx, row, BranchStatus.MERGED)

        await context.journal.write_with_retry(record)
        target = branch.target or "HEAD"
        return Phrase(key, title=title_of(branch), target=target, commit=commit[:8])


class Resolve(BranchOperation):
    name = "resolve_clash"
    description = "Put a project's newer work into a branch, for its persona to reconcile."
    label = "branch.button_resolve"
    refusal = "branch.not_sent_back"

    async def act(self, press: Press, context: Context) -> Phrase | None:
        branch = await context.journal.read.branches.get(press.branch)
        resolving = Phrase("branch.resolving", persona=branch.persona, title=title_of(branch))
        if branch.attempt == context.call.id:
            return resolving
        branch = await current(context.journal.read, press)
        send_back = self.rt.branches.send_back
        if send_back is None or branch.persona not in context.home.personas:
            raise CopyError(Phrase("branch.nobody", persona=branch.persona))
        async with copies.repository_of(self.rt, branch) as repository:
            proposal = await propose(repository, branch)
            if not proposal.is_new or not (proposal.clashes or branch.problem):
                raise CopyError(Phrase("branch.nothing_to_resolve"))
            await repository.keep(branch.id, proposal.tip, proposal.commit)
            keeps_history = await repository.git.is_ancestor(branch.base, proposal.tip)
        if proposal.clashes:
            task = CLASHES.format(files=", ".join(proposal.clashes))
        else:
            task = FAILURES.format(output=branch.problem)

        async def reopen(tx: Tx) -> None:
            # The new base makes `copies.make` rebuild the copy, with the conflict markers.
            row = await tx.branches.change(
                await current(tx, press),
                status=BranchStatus.WORKING,
                attempt=context.call.id,
                base=proposal.tip,
                head=branch.head if keeps_history else proposal.tip,
            )
            await offers.withdraw(tx, row)
            await send_back(tx, row, f"{RESOLVE}\n\n{task}")

        await context.journal.write_with_retry(reopen)
        return resolving
