"""Pausing and resuming a task, or the whole board. `agent/pauses.py` holds the work still."""

from dataclasses import replace

from bot.agent import pauses
from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.rows import Button
from bot.work.board import tasks

WAKE_KEY = "board:resumed"
"""Set until the service has woken the work. The command line cannot wake it by a signal."""


async def pause(tx: Tx, task: Task) -> Phrase:
    """Pause a task with its parts, and return what the owner is told."""
    if task.over:
        return Phrase("waiting.over", id=task.id)
    await tasks.move(tx, task, flow=replace(task.flow, paused=True))
    return Phrase("waiting.did_pause", id=task.id, title=task.title)


async def resume(tx: Tx, task: Task) -> Phrase:
    """Resume a task with its parts, and return what the owner is told."""
    if task.over:
        return Phrase("waiting.over", id=task.id)
    family = [task, *await tasks.parts(tx, task)]
    paused = [one for one in family if one.flow.paused]
    if paused:
        for one in family:
            await tasks.move(tx, one, flow=replace(one.flow, paused=False))
        await tx.key_values.set(WAKE_KEY, True)
    if await pauses.board_is_paused(tx):
        return Phrase("waiting.board_still_paused", id=task.id)
    if task.parent and (await tx.tasks.get(task.parent)).flow.paused:
        return Phrase("waiting.whole_still_paused", id=task.id, whole=task.parent)
    key = "waiting.did_resume" if paused else "waiting.not_paused"
    return Phrase(key, id=task.id, title=task.title)


async def pause_board(tx: Tx) -> Phrase:
    await tx.key_values.set(pauses.BOARD_KEY, True)
    return Phrase("waiting.board_paused")


async def resume_board(tx: Tx) -> Phrase:
    """Resume the board. A task that was paused by itself stays paused."""
    if not await pauses.board_is_paused(tx):
        return Phrase("waiting.board_not_paused")
    await tx.key_values.remove(pauses.BOARD_KEY)
    await tx.key_values.set(WAKE_KEY, True)
    unfinished = await tx.tasks.unfinished()
    for task in unfinished:
        await tasks.move(tx, task)  # the time to a stall counts from now
    if still := [task for task in unfinished if task.flow.paused]:
        return Phrase("waiting.board_resumed_but", ids=tasks.numbers(still))
    return Phrase("waiting.board_resumed")


async def wake_resumed(rt: Runtime) -> None:
    """Wake all work after a resume. What has nothing to do goes back to sleep."""
    if not await rt.journal.read.key_values.get(WAKE_KEY):
        return
    async with rt.journal.write() as tx:
        await tx.key_values.remove(WAKE_KEY)
        for number in await tx.conversations.with_work():
            tx.signal("wake", number)


async def board_notice(tx: Tx, home: Home) -> list[str]:
    """Return the line that says that the board is paused, if it is."""
    return [home.say("waiting.board_paused")] if await pauses.board_is_paused(tx) else []


async def board_buttons(tx: Tx, home: Home) -> list[Button]:
    """Return the button that resumes the board, if it is paused."""
    if not await pauses.board_is_paused(tx):
        return []
    return [Button(label=home.say("waiting.resume_board"), command="/board resume")]
