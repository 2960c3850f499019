"""The usual policy for a stall: end the work, which its kind then treats like any failure."""

from functools import partial

from bot.agent import lifecycle, workspace_lock
from bot.agent.policies import StallPolicy
from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.store.journal import Tx
from bot.store.rows import FOREVER, Conversation

GRACE_SECONDS = 1800


def end_the_work(rt: Runtime) -> StallPolicy:
    """Return the policy that ends work after `delegation.stall_hours` without progress."""
    return StallPolicy(
        hours=lambda home: home.settings.delegation.stall_hours,
        is_excused=is_waiting,
        grace_seconds=GRACE_SECONDS,
        act=partial(lifecycle.abort, rt),
    )


async def is_waiting(tx: Tx, home: Home, work: Conversation) -> bool:
    """Return whether work waits for a sub-task, a command, a set time or its workspace."""
    if await tx.conversations.unfinished_under(work.id) or await tx.calls.in_background(work.id):
        return True
    for letter in await tx.letters.unread(work.id):
        if letter.kind == "result" or tx.now() < letter.not_before < FOREVER:
            return True
    if not (turn := await tx.turns.open_in(work.id)):
        return work.kind == "chat"  # which is idle between its turns
    if turn.not_before:
        return turn.not_before > tx.now() or not await workspace_lock.is_deadlocked(tx, home, turn)
    calls = await tx.calls.unanswered(turn.id)
    return any(call.scripted and call.state == "started" for call in calls)  # it has a time limit
