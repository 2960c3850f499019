"""A board task that stalls is not ended. The owner hears of it once, and may cancel it."""

from dataclasses import replace
from functools import partial

from bot.agent.outcomes import Stalled
from bot.agent.policies import StallPolicy
from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.rows import Conversation
from bot.work.board import tasks, waiting


def policy(rt: Runtime) -> StallPolicy:
    return StallPolicy(hours=_hours, is_excused=_is_excused, act=partial(_report, rt))


def _hours(home: Home) -> int:
    return home.settings.board.stall_hours


async def _task_of(tx: Tx, work: Conversation) -> Task | None:
    unfinished = await tx.tasks.unfinished()
    return next((task for task in unfinished if work.id in (task.worker, task.reviewer)), None)


async def _is_excused(tx: Tx, home: Home, work: Conversation) -> bool:
    """Return whether its task has moved, waits for the owner, or was reported since it moved."""
    task = await _task_of(tx, work)
    if task is None or await waiting.waits_for_owner(tx, task):
        return True
    moved = max(task.progress, await tx.tasks.last_sign_of_life(task.own_chain))
    return moved > tx.now() - _hours(home) * 3600 or task.flow.stalled >= moved


async def _report(rt: Runtime, tx: Tx, work: Conversation, _: Stalled) -> None:
    if task := await _task_of(tx, work):
        await tx.tasks.change(task, flow=replace(task.flow, stalled=tx.now()))
        await tasks.tell(tx, rt.home, task, "board.is_stalled", ["cancel"], hours=_hours(rt.home))
