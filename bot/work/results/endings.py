"""Ending each kind of isolated work once its branch has been checked."""

from bot.agent import lifecycle, reports
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.schedule import jobs
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.kinds import RunState, ScheduledState
from bot.store.results import WorkResult
from bot.store.rows import Conversation
from bot.team import handoffs, questions, result_messages
from bot.work.board import review, tasks
from bot.work.pipeline import flow
from bot.work.pipeline.run import Run


async def with_report(tx: Tx, home: Home, result: WorkResult, worker: Conversation) -> None:
    """End work that changed no file, just as if it had had no copy."""
    if task := await _task(tx, result, worker):
        await review.evaluate(tx, home, task)
    elif isinstance(worker.state, RunState):
        await flow.conclude(await Run.load(tx, home, worker.id), "done", result.report)
    elif isinstance(worker.state, ScheduledState):
        await jobs.finish(tx, home, worker, result.report)
    else:
        await handoffs.deliver(tx, home, worker, result.report)


async def with_error(
    tx: Tx, home: Home, result: WorkResult, worker: Conversation, why: Phrase
) -> None:
    """End work that broke down, as its kind ends any failure."""
    if task := await _task(tx, result, worker):
        await tasks.block(tx, home, task, why)
    elif isinstance(worker.state, RunState):
        await flow.conclude(await Run.load(tx, home, worker.id), "failed", home.say(why))
    elif isinstance(worker.state, ScheduledState):
        await jobs.fail(tx, home, worker, "failed", why)
    else:
        await handoffs.finish(tx, home, worker, "failed", home.say(why))


async def with_branch(tx: Tx, home: Home, result: WorkResult, worker: Conversation) -> None:
    """End work whose result the owner has just been sent, and tell whoever else waits for it."""
    branch, verdict = await tx.branches.get(result.branch), result.verdict
    standing = result_messages.standing(branch, verdict)
    text = f"{home.say(standing)}\n\n{result.report}"
    if task := await _task(tx, result, worker):
        if verdict.failed:
            await tasks.block(tx, home, task, standing, quietly=True)
        else:
            await tasks.finish(tx, home, task, text, verdict.unchecked, quietly=True)
        return
    # A chat that handed it over gets a letter. Any other can still discuss what the owner read.
    awaited = await questions.requester_of(tx, worker) is not None
    if not awaited:
        sources = await questions.sources_of(tx, worker)
        await reports.note(tx, worker.persona, result.place, branch.title, text, sources)
    if isinstance(worker.state, RunState):
        run = await Run.load(tx, home, worker.id)
        await flow.conclude(run, "failed" if verdict.failed else "done", text, quietly=not awaited)
    elif isinstance(worker.state, ScheduledState):
        await jobs.finish(tx, home, worker, text, quietly=True)
    elif awaited:
        await handoffs.finish(tx, home, worker, "failed" if verdict.failed else "done", text)
    else:
        await lifecycle.end_conversation(tx, home, worker, "failed" if verdict.failed else "done")
        await questions.release(tx, worker)


async def note_rejection(
    tx: Tx, home: Home, result: WorkResult, worker: Conversation, reasons: str
) -> None:
    """Show on the board that a task's work has gone back."""
    if not (task := await _task(tx, result, worker)):
        return
    count, limit = result.rejections, home.settings.isolation.rounds
    await tasks.note(
        tx, task, home.say("board.rejected", count=count, limit=limit, reasons=reasons)
    )
    # A run has ended by now. Without a reviewer, the board would hand its work in again at once.
    reviewer = task.reviewer if task.pipeline else None
    await tasks.move(tx, task, state="doing", reviewer=reviewer)


async def _task(tx: Tx, result: WorkResult, worker: Conversation) -> Task | None:
    """Return the board task that a worker is doing, if it is doing one."""
    task = await tx.tasks.find(result.task or 0)
    return task if task and task.worker == worker.id else None
