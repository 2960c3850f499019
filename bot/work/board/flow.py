"""The supervisor. What a task needs next is read from its rows, so a restart is no event."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial

from bot.agent import isolation
from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.i18n import CannotStartError, Phrase
from bot.home.text import as_data
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.kinds import BoardWorkState, RunState
from bot.store.migrate import StoreError
from bot.store.rows import Conversation, Setup
from bot.team.notices import isolate_errors
from bot.tools import workspaces
from bot.work.board import briefs, dependencies, offers, pausing, planning, review, tasks, waiting
from bot.work.pipeline import starting

log = logging.getLogger(__name__)
Step = Callable[[Tx, Home, Task], Awaitable[None]]
WORK = """\
[This is task {id} on the board. Your final reply is your report to the owner. An evaluator will \
check it against the criteria first, so say what you did and saw, and what you could not do.]"""


async def tick(rt: Runtime) -> None:
    """Advance every unfinished task. The write lock is taken only when there is a step."""
    read = rt.journal.read
    await pausing.wake_resumed(rt)
    for number in await read.key_values.under(tasks.UNHEEDED):
        async with isolate_errors(rt, f"comment {number}"), rt.journal.write() as tx:
            await tx.key_values.remove(tasks.UNHEEDED + number)
            await tasks.heed(tx, rt.home, await tx.comments.get(int(number)))
    unfinished = await read.tasks.unfinished()
    busy = await waiting.busy(read, unfinished)
    for task in unfinished:
        async with isolate_errors(rt, f"/task {task.id}"):
            while await _take(rt, task, busy):
                task = await read.tasks.get(task.id)
                busy = await waiting.busy(read, await read.tasks.unfinished())


async def _take(rt: Runtime, task: Task, busy: list[Task]) -> bool:
    """Take a task's next step, and return whether it had one.

    A task that meets a fault is blocked, which frees its slot for the others.
    """
    home = rt.home
    try:
        if not await _next(rt.journal.read, home, task, busy):
            return False
        async with rt.journal.write() as tx:
            task = await tx.tasks.get(task.id)
            if step := await _next(tx, home, task, busy):
                await step(tx, home, task)
            return bool(step)
    except StoreError:
        raise
    except Exception as error:
        log.exception("Task %d cannot go on", task.id)
        async with rt.journal.write() as tx:
            why = Phrase("board.internal", error=f"{type(error).__name__}: {error}"[:300])
            await tasks.block(tx, home, await tx.tasks.get(task.id), why)
        return False


async def _next(tx: Tx, home: Home, task: Task, busy: list[Task]) -> Step | None:
    if task.over:
        return None
    if not task.chain:
        return _take_up
    if (await tx.chains.get(task.chain)).stopped:
        return partial(tasks.block, why=Phrase("board.stopped"), quietly=bool(task.parent))
    if other := await dependencies.lost(tx, task):
        return partial(dependencies.block, other=other)
    if parts := await tasks.parts(tx, task):
        return _with_parts(task, parts)
    if task.assignee and task.assignee not in home.personas:
        return partial(tasks.block, why=Phrase("board.nobody", name=task.assignee))
    if not task.worker:
        return await _when_free(tx, home, task, busy)
    if not task.reviewer and (await tx.conversations.get(task.worker)).ended is not None:
        return _run_ended
    return None


async def _take_up(tx: Tx, home: Home, task: Task) -> None:
    """Give it a chain and, if a label says who does it, an assignee and its offer of grants."""
    if task.parent:
        if not (parent := await tx.tasks.get(task.parent)).chain:
            await _take_up(tx, home, parent)
        await tasks.move(tx, task, chain=(await tx.tasks.get(task.parent)).chain)
        return
    task = await tasks.move(tx, task, chain=(await tx.chains.add(tasks.new_chain(task))).id)
    if (name := planning.target(home, task.labels)) and not task.assignee:
        await _route(tx, home, task, name)
    elif work := [t for t in (task, *await tasks.parts(tx, task)) if t.assignee in home.personas]:
        await offers.ahead(tx, home, task, work, True, [])


async def _route(tx: Tx, home: Home, task: Task, name: str) -> None:
    if route := planning.named(home, name):
        task = await planning.assign(tx, home, task, route)
        await offers.ahead(tx, home, task, [task], True, [])
    else:
        await tasks.block(tx, home, task, Phrase("board.nobody", name=name))


def _with_parts(task: Task, parts: list[Task]) -> Step | None:
    wanted = [part for part in parts if not part.cancelled]
    if wanted and all(part.state == "done" for part in wanted):
        result = "\n\n".join(f"**{part.title}**\n\n{part.result}" for part in wanted)
        return partial(tasks.finish, result=result)
    stuck: dict[int, Task] = {}
    for part in parts:
        if part.state == "blocked" or (part.state == "todo" and stuck.keys() & part.needs):
            stuck[part.id] = part
    if any(part.id not in stuck and not part.over for part in parts):
        return _mark_doing if task.state == "todo" else None
    first = min((part for part in stuck.values() if part.over), key=lambda part: part.cancelled)
    why = Phrase("board.part_blocked", id=first.id, why=first.reason)
    return partial(tasks.block, why=why, quietly=not first.cancelled)  # the part has said so


async def _mark_doing(tx: Tx, home: Home, task: Task) -> None:
    await tasks.move(tx, task, state="doing")


async def _when_free(tx: Tx, home: Home, task: Task, busy: list[Task]) -> Step | None:
    if (size := len(task.text)) > tasks.MAX_CHARS:
        return partial(tasks.block, why=Phrase("board.too_long", size=size, limit=tasks.MAX_CHARS))
    if not task.assignee and (name := planning.target(home, task.labels)):
        return partial(_route, name=name)
    if await waiting.obstacle(tx, home, task, busy):
        return None
    return _begin if task.assignee else planning.begin


async def _begin(tx: Tx, home: Home, task: Task) -> None:
    try:
        after = await dependencies.starting_branch(tx, home, task)
    except CannotStartError as error:
        await tasks.block(tx, home, task, error.why)
        return
    listed = as_data("the board", briefs.numbered(await briefs.criteria(tx, task)))
    text = await briefs.with_history(tx, task)
    if task.pipeline:
        if task.criteria:
            text += f"\n\n[Acceptance criteria:]\n{listed}"
        state = RunState(
            pipeline=task.pipeline,
            text=text,
            request=task.text,
            trusted=task.trusted,
            recipient="board",
        )
        run = Conversation(persona=task.assignee, chain=task.chain, brief=task.title, state=state)
        worker = (await starting.start(tx, home, run, task=task.id, after=after)).id
    else:
        text = f"{WORK.format(id=task.id)}\n\n{text}\n\n[Acceptance criteria:]\n{listed}"
        setup = workspaces.of_task(home, task).assign(Setup())
        worker = await briefs.begin(
            tx, task, task.assignee, setup, BoardWorkState(task=task.id, text=text)
        )
        work = await tx.conversations.get(worker)
        await isolation.isolate(tx, home, work, asked=task.text, task=task.id, after=after)
    await tasks.move(tx, task, state="doing", worker=worker)


async def _run_ended(tx: Tx, home: Home, task: Task) -> None:
    run = await tx.conversations.get(task.worker or 0)
    state = run.state_as(RunState)
    if run.outcome == "done":
        await review.begin(tx, home, task, state.markdown or state.result)
    else:
        why = Phrase("board.pipeline_failed", name=task.pipeline, why=state.result or run.outcome)
        await tasks.block(tx, home, task, why)
