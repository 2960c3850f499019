"""Moving a branch between its persona and the owner, inside a transaction."""

from bot.agent.branches.copies import Changes
from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.store.branches import Branch, BranchStatus
from bot.store.journal import Tx
from bot.store.rows import Button


async def offer(tx: Tx, branch: Branch, changes: Changes, summary: str = "") -> Branch:
    """Begin a new round, in which the buttons act on exactly these changes."""
    branch = await tx.branches.get(branch.id)
    await withdraw(tx, branch)
    return await tx.branches.change(
        branch,
        status=BranchStatus.READY,
        head=changes.commit,
        round=branch.round + 1,
        summary=tx.session.redact(summary),
        tested="",
        problem="",
    )


async def reopen(tx: Tx, branch: Branch) -> Branch | None:
    """Take a branch back for changes, which retires its buttons. None if it is closed."""
    branch = await tx.branches.get(branch.id)
    if not branch.is_open:
        return None
    await withdraw(tx, branch)
    return await tx.branches.change(branch, status=BranchStatus.WORKING)


async def set_status(rt: Runtime, tx: Tx, branch: Branch, status: BranchStatus) -> Branch:
    """Mark a branch as merged, discarded or ready again, and tell the features that listen."""
    closed = None if status is BranchStatus.READY else tx.now()
    branch = await tx.branches.change(branch, status=status, closed=closed)
    await withdraw(tx, branch)
    for listener in rt.branches.changed:
        await listener(tx, branch)
    return branch


async def withdraw(tx: Tx, branch: Branch, action: str = "*") -> None:
    """Take a branch's buttons, or the one for an action, off every message that has them."""
    await tx.outbox.withdraw_buttons(f"/branch {action} {branch.id} *", since=branch.at)


def button(home: Home, branch: Branch, action: str) -> Button:
    command = f"/branch {action} {branch.id} {branch.round}"
    return Button(label=home.say(f"branch.button_{action}"), command=command)


def buttons(home: Home, branch: Branch) -> list[Button]:
    """Return Merge, Push and Discard for the branch's current round."""
    return [button(home, branch, action) for action in ("merge", "push", "discard")]
