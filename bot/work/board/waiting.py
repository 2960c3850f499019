"""Why a board task has not begun, and what one that has begun is doing."""

from bot.agent import pauses
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.store.board import Task
from bot.store.journal import Tx
from bot.team import activity
from bot.tools import workspaces
from bot.work.board import dependencies, tasks

REASON_CHARS = 120


async def busy(tx: Tx, unfinished: list[Task]) -> list[Task]:
    """Return the tasks that take up a slot. One that waits for the owner frees its own."""
    return [task for task in unfinished if task.worker and not await waits_for_owner(tx, task)]


async def waits_for_owner(tx: Tx, task: Task) -> bool:
    return await pauses.task_is_paused(tx, task) or await waits_on_card(tx, task)


async def waits_on_card(tx: Tx, task: Task) -> bool:
    work = [*await tasks.family(tx, task.worker), *await tasks.family(tx, task.reviewer)]
    return any([await tx.cards.waiting_in(one.id) for one in work if one.ended is None])


async def obstacle(tx: Tx, home: Home, task: Task, busy: list[Task]) -> Phrase | None:
    """Return what keeps a task from beginning now, if anything.

    Plans have slots of their own, so that a task offers its grants as soon as it is posted.
    """
    if await pauses.task_is_paused(tx, task):
        return Phrase("waiting.paused")
    needed = [other for other in await dependencies.needed(tx, task) if other.state != "done"]
    if task.assignee and needed:
        return Phrase("steer.needs", ids=tasks.numbers(needed))
    alike = [other for other in busy if bool(other.assignee) == bool(task.assignee)]
    if _is_isolated(home, task):
        if len(rivals := _in_same_project(home, task, alike)) >= home.settings.isolation.at_once:
            return Phrase("steer.slot", ids=tasks.numbers(rivals))
    elif task.assignee:
        for rival in alike:
            if rival.assignee == task.assignee:
                return Phrase("steer.assignee_busy", persona=task.assignee, id=rival.id)
    if len(alike) >= home.settings.board.at_once:
        return Phrase("steer.slot", ids=tasks.numbers(alike))
    return None


def _is_isolated(home: Home, task: Task) -> bool:
    """Return whether a task gets a copy of its own, so that its persona can do others meanwhile."""
    persona = home.personas.get(task.assignee)
    return persona is not None and persona.profile.isolate


def _in_same_project(home: Home, task: Task, others: list[Task]) -> list[Task]:
    project = workspaces.of_task(home, task).project
    isolated = [other for other in others if _is_isolated(home, other)]
    return [other for other in isolated if workspaces.of_task(home, other).project == project]


async def doing(tx: Tx, home: Home, task: Task, busy: list[Task]) -> str:
    """Say what a task is doing or waiting for, or why it is blocked. A done one gets nothing."""
    if task.over:
        return clip(task.reason, REASON_CHARS) if task.state == "blocked" else ""
    return activity.joined(home, await activities(tx, home, task, busy))


async def activities(tx: Tx, home: Home, task: Task, busy: list[Task]) -> list[Phrase]:
    """Return what an unfinished task is doing or waiting for."""
    found: list[Phrase | None]
    if await pauses.task_is_paused(tx, task):
        found = [Phrase("waiting.paused")]
    elif parts := await tasks.parts(tx, task):
        left = [part for part in parts if part.state != "done" and not part.cancelled]
        found = [Phrase("steer.needs", ids=tasks.numbers(left))] if left else []
    elif number := task.reviewer or task.worker:
        row, chain = await tx.conversations.get(number), await tx.chains.get(task.own_chain)
        found = [*await activity.of_conversation(tx, home, row, chain)]
        if task.reviewer or not task.assignee:
            key = "steer.reviewing" if task.reviewer else "steer.planning"
            found = [Phrase(key, doing=each) for each in found]
    else:
        found = [await obstacle(tx, home, task, busy)]
    return [each for each in found if each]
