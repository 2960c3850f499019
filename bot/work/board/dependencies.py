"""A task that waits for others, and then starts from their results.

The owner and the secretary link whole tasks. Parts wait for what their whole task waits for, and
for the earlier parts that the plan names.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.home.home import Home
from bot.home.i18n import CannotStartError, Phrase
from bot.home.text import clip, visible
from bot.store.board import Task
from bot.store.branches import Branch, BranchStatus
from bot.store.journal import Tx
from bot.store.rows import Button
from bot.tools import workspaces
from bot.work.board import tasks

MAX_NEEDS = 20
NUMBERS = r"[#＃]?\d{1,17}(?:(?:[\s,，、]+(?:and\s+)?)[#＃]?\d{1,17})*"
OPENING = re.compile(rf"after\s+(?:tasks?\s+)?({NUMBERS})\s*(?::(?!\d)|：)", re.IGNORECASE)
"""The colon tells `after 3: deploy` from `after 3 failed logins` and `after 10:30`."""
ALONE = re.compile(rf"after\s+(?:(?:tasks?\s+)?({NUMBERS})|none)", re.IGNORECASE)


class CannotWaitError(Exception):
    """A task cannot wait for the tasks that were named. Nothing has changed."""

    def __init__(self, why: Phrase) -> None:
        super().__init__(why)
        self.why = why


def numbers_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def split_opening(typed: str) -> tuple[list[str], list[int], str]:
    """Split a new task into its labels, the numbers of `after 3, 4:`, and its text."""
    labels, words = tasks.labelled(typed)
    if not (opening := OPENING.match(words)):
        return labels, [], words
    more_labels, words = tasks.labelled(words[opening.end() :])
    return [*labels, *more_labels], numbers_in(opening[1]), words


async def needed(tx: Tx, task: Task) -> list[Task]:
    """Return the tasks whose results a task starts from."""
    inherited = (await tx.tasks.get(task.parent)).needs if task.parent else []
    return [await tx.tasks.get(number) for number in [*inherited, *task.needs]]


async def starting_branch(tx: Tx, home: Home, task: Task) -> int | None:
    """Return the unmerged branch that a task starts from, if any, or raise CannotStartError."""
    own = await tx.results.of_task(task.id)
    if own and (await tx.branches.get(own.branch)).is_open:
        return None  # it goes on from where it was
    project = str(workspaces.of_task(home, task).project)
    unmerged: dict[int, Branch] = {}  # by task
    for whole in await needed(tx, task):
        for other in [whole, *await tasks.parts(tx, whole)]:
            result = await tx.results.of_task(other.id)
            branch = await tx.branches.get(result.branch) if result else None
            if not branch or branch.project != project or not branch.round or other.cancelled:
                continue
            if branch.is_open:
                unmerged[other.id] = branch
            elif branch.status is not BranchStatus.MERGED:
                raise CannotStartError(Phrase("result.needs_discarded", id=other.id))
    included = {number for branch in unmerged.values() for number in await _ancestors(tx, branch)}
    tips = {number: branch for number, branch in unmerged.items() if branch.id not in included}
    if len(tips) > 1:
        raise CannotStartError(Phrase("result.needs_clash", ids=", ".join(map(str, tips))))
    return next((branch.id for branch in tips.values()), None)


async def _ancestors(tx: Tx, branch: Branch) -> list[int]:
    found = []
    while branch.parent:
        branch = await tx.branches.get(branch.parent)
        found.append(branch.id)
    return found


async def checked(tx: Tx, numbers: Sequence[int], waiter: Task | None = None) -> list[int]:
    """Return the numbers, each once, or raise CannotWaitError. A new task has no `waiter` yet."""
    numbers = list(dict.fromkeys(numbers))
    if len(numbers) > MAX_NEEDS:
        raise CannotWaitError(Phrase("waiting.too_many", limit=MAX_NEEDS))
    for number in numbers:
        other = await tx.tasks.find(number) if 0 < number < 1 << 62 else None
        if other is None:
            raise CannotWaitError(Phrase("waiting.no_task", id=number))
        if other.parent:
            raise CannotWaitError(Phrase("waiting.is_part", id=number, whole=other.parent))
        if other.cancelled:
            raise CannotWaitError(Phrase("waiting.was_cancelled", id=number))
        if waiter and (path := await _path(tx, other, waiter)):
            circle = " → ".join(map(str, [waiter.id, *path]))
            raise CannotWaitError(Phrase("waiting.cycle", circle=circle))
    return numbers


async def _path(tx: Tx, start: Task, goal: Task) -> list[int]:
    """Return the tasks through which `start` waits for `goal`, with both, or else none."""
    paths, to_follow = {start.id: [start.id]}, [start]
    while to_follow:
        task = to_follow.pop()
        for number in task.needs:
            if number not in paths:
                paths[number] = [*paths[task.id], number]
                to_follow.append(await tx.tasks.get(number))
    return paths.get(goal.id, [])


async def change(tx: Tx, task: Task, numbers: Sequence[int]) -> Phrase:
    """Replace what a task waits for, and return what the owner is told."""
    if task.parent:
        raise CannotWaitError(Phrase("waiting.is_part", id=task.id, whole=task.parent))
    if task.state == "done" or task.cancelled:
        raise CannotWaitError(Phrase("waiting.over", id=task.id))
    needs = await checked(tx, numbers, task)
    if await _is_under_way(tx, task):
        raise CannotWaitError(Phrase("waiting.has_begun", id=task.id))
    task = await tasks.move(tx, task, needs=needs)
    if task.flow.blocked_by:
        await tasks.retry(tx, task)
    if not needs:
        return Phrase("waiting.for_nothing", id=task.id)
    return Phrase("waiting.starts_after", id=task.id, ids=", ".join(map(str, needs)))


async def _is_under_way(tx: Tx, task: Task) -> bool:
    """Return whether someone is working on a task or one of its parts. Planning does not count."""
    return any(one.worker and one.assignee for one in [task, *await tasks.parts(tx, task)])


async def lost(tx: Tx, task: Task) -> Task | None:
    """Return a blocked or cancelled task that keeps a whole task from starting, if any.

    A paused task is left as it is. Blocking would end its pause, and it could then start unasked.
    """
    if task.parent or not task.needs or task.flow.paused:
        return None
    if task.worker or await _is_under_way(tx, task):
        return None
    parts = await tasks.parts(tx, task)
    if parts and all(part.over for part in parts):
        return None
    return next((other for other in await needed(tx, task) if other.state == "blocked"), None)


async def block(tx: Tx, home: Home, task: Task, other: Task) -> None:
    """Block a task for want of another's result. It reopens when that one does."""
    key = "waiting.need_cancelled" if other.cancelled else "waiting.need_blocked"
    why = Phrase(key, id=task.id, other=other.id, title=clip(other.title, 80))
    task = await tasks.move(tx, task, flow=replace(task.flow, blocked_by=other.id))
    await tasks.block(tx, home, task, why, quietly=True)
    task = await tx.tasks.get(task.id)
    rest = " ".join(str(number) for number in task.needs if number != other.id) or "none"
    without = Button(
        label=home.say("waiting.start_without", other=other.id),
        command=f"/task {task.id} after {rest}",
    )
    text = visible(home.say("board.is_blocked", id=task.id, title=task.title, why=task.reason))
    await tasks.announce(tx, home, task, text, [without, *tasks.buttons(home, task, ["cancel"])])
