"""Which work the owner has paused. It takes no further step, and keeps no slot or workspace."""

from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.rows import Conversation, Turn

BOARD_KEY = "board:paused"


async def board_is_paused(tx: Tx) -> bool:
    return bool(await tx.key_values.get(BOARD_KEY))


async def task_is_paused(tx: Tx, task: Task) -> bool:
    """Return whether a task is paused: by itself, with its whole task, or with the board."""
    if task.flow.paused or await board_is_paused(tx):
        return True
    return task.parent is not None and (await tx.tasks.get(task.parent)).flow.paused


async def work_is_paused(tx: Tx, work: Conversation) -> bool:
    """Return whether a conversation works, directly or through hand-offs, for a paused task.

    An operation is the owner's own act, and a write-back is owed in any case, so both go on.
    """
    if work.chain is None or work.kind in ("operation", "writeback"):
        return False
    tasks = await tx.tasks.unfinished_in(work.chain)
    paused = [task for task in tasks if await task_is_paused(tx, task)]
    if len(paused) == len(tasks):
        return bool(paused)
    while work.parent:
        work = await tx.conversations.get(work.parent)
    return any(work.id in (task.worker, task.reviewer) for task in paused)


async def holds_turn(tx: Tx, work: Conversation, turn: Turn) -> bool:
    """Return whether a turn must not take its next step.

    A call that a crash interrupted is settled all the same, so that its processes are killed.
    """
    if not await work_is_paused(tx, work):
        return False
    return not any(call.state == "started" for call in await tx.calls.unanswered(turn.id))
