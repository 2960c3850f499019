"""What the operations on a branch share: each acts only on the round that its button showed."""

from bot.agent import operations
from bot.agent.operations import OperationTool
from bot.agent.runtime import Runtime
from bot.home.i18n import Phrase
from bot.home.text import clip, visible
from bot.store.branches import Branch, BranchStatus
from bot.store.journal import Tx
from bot.store.rows import Button
from bot.tools.base import Args, Context, Result
from bot.tools.copies.git import CopyError
from bot.tools.workspaces import Workspace

WHY_NOT_READY = {
    BranchStatus.WORKING: "branch.being_changed",
    BranchStatus.MERGED: "branch.already_merged",
    BranchStatus.DISCARDED: "branch.already_discarded",
    BranchStatus.EXPIRED: "branch.expired",
}


class Press(Args):
    branch: int
    round: int


def why_stale(branch: Branch, round_: int) -> Phrase | None:
    """Say why a button of this round may no longer act, if it may not."""
    if branch.status is not BranchStatus.READY:
        return Phrase(WHY_NOT_READY[branch.status])
    if branch.round != round_:
        return Phrase("branch.older_round")
    return None


async def current(tx: Tx, press: Press) -> Branch:
    """Return the branch that a button is for, or raise `CopyError` if that has moved on."""
    branch = await tx.branches.get(press.branch)
    if why := why_stale(branch, press.round):
        raise CopyError(why)
    return branch


def title_of(branch: Branch) -> str:
    return visible(clip(branch.title, 100))


class BranchOperation(OperationTool[Press]):
    """A button's work on a branch.

    It is run again after a crash. One with an outside effect first records its call as the
    branch's `attempt`, and on finding that record only looks at what happened and reports it.
    """

    args = Press
    repeatable = True
    after_interruption = Phrase("branch.interrupted")
    label: str  # the catalogue key of its button
    refusal: str  # the catalogue key of the message that says why it did not happen
    in_project_order = False  # it waits for earlier ones on the project's other branches too

    def __init__(self, rt: Runtime) -> None:
        self.rt = rt

    @classmethod
    async def start(
        cls, rt: Runtime, tx: Tx, branch: Branch, *, persona: str, place: str, at_once: bool = False
    ) -> bool:
        """Record the operation for the branch's round. False if it is already under way."""
        queues = [f"branch {branch.id}"]
        if cls.in_project_order:
            queues.append(f"project {branch.project}")
        return await operations.start(
            tx,
            cls,
            Press(branch=branch.id, round=branch.round),
            title=f"{rt.home.say(cls.label)}: {title_of(branch)}",
            persona=persona,
            place=place,
            workspace=Workspace(branch.folder, branch.folder),
            queues=queues,
            at_once=at_once,
        )

    async def run(self, args: Press, context: Context) -> Result:
        try:
            report = await self.act(args, context)
        except CopyError as error:
            branch = await context.journal.read.branches.get(args.branch)
            if branch.status is BranchStatus.MERGED:
                report = Phrase("branch.already_merged")
            else:
                report = Phrase(self.refusal, title=title_of(branch), why=error.why)
        return Result(self.worded(report) if report else "")

    async def act(self, press: Press, context: Context) -> Phrase | None:
        """Do the work and return what to tell the owner, or raise `CopyError`."""
        raise NotImplementedError

    def worded(self, report: Phrase) -> str:
        return visible(self.rt.journal.redact(self.rt.home.say(report)))

    async def tell(self, tx: Tx, context: Context, report: Phrase, buttons: list[Button]) -> None:
        chain = await tx.chains.get(context.call.chain)
        await tx.outbox.say(chain.place, chain.persona, self.worded(report), buttons=buttons)

    async def hand_on(
        self, to: type["BranchOperation"], tx: Tx, context: Context, branch: Branch
    ) -> None:
        """Start another operation, ahead of any that wait behind this one."""
        chain = await tx.chains.get(context.call.chain)
        await to.start(self.rt, tx, branch, persona=chain.persona, place=chain.place, at_once=True)
