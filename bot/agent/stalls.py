"""The usual policy for a stall: end the work, which its kind then treats like any failure."""

from functools import partial

from bot.agent import checkout, lifecycle
from bot.agent.policies import StallPolicy
from bot.agent.runtime import Runtime, workspace_of
from bot.home.home import Home
from bot.store.journal import Tx
from bot.store.rows import FOREVER, Conversation, Turn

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
        return turn.not_before > tx.now() or await _queue_can_move(tx, home, work, turn)
    calls = await tx.calls.unanswered(turn.id)
    return any(call.scripted and call.state == "started" for call in calls)  # it has a time limit


async def _queue_can_move(tx: Tx, home: Home, work: Conversation, turn: Turn) -> bool:
    """Return False if it is queued behind a chain that is queued too, perhaps behind this one."""
    if not (persona := home.personas.get(work.persona)):
        return False
    other = await checkout.holder_of(tx, home, workspace_of(persona, work), turn.chain)
    return not other or not any(t.not_before for t in await tx.turns.open() if t.chain == other.id)
