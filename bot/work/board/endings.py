"""The end of a turn of the secretary's, a worker's or an evaluator's."""

from functools import partial

from bot.agent import revision
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import FailurePolicy, OnTruncation, Retries
from bot.agent.runtime import Kind, Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.kinds import BoardPlanState, BoardState, BoardWorkState
from bot.store.rows import Conversation
from bot.team.handoffs import has_pending_work
from bot.work import answers
from bot.work.board import planning, review, stalls, tasks

WAITS = (5 * 60, 30 * 60, 120 * 60)
AGAIN = "[The model could not be reached for a while. Go on from where you were, with this:]"


def kind(rt: Runtime) -> Kind:
    retries = Retries(
        applies=_may_pass, waits=WAITS, announce=partial(_note_retry, rt), reminder=_reminder
    )
    return Kind(
        ending=partial(_ending, rt),
        on_failure=FailurePolicy(retries=retries, give_up=partial(_block, rt)),
        on_truncation=OnTruncation.SEND_BACK,
        on_stall=stalls.policy(rt),
    )


async def _ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    work, home = ended.conversation, rt.home
    task = await tx.tasks.get(work.state_as(BoardState).task)
    if await has_pending_work(tx, home, work, ended.text):
        await tasks.move(tx, task)
    elif isinstance(work.state, BoardWorkState):
        await tasks.end_work(tx, home, task.reviewer, "dropped")
        await review.begin(tx, home, task, ended.text)
    else:
        await _read(tx, home, task, work, ended.text)


async def _read(tx: Tx, home: Home, task: Task, work: Conversation, reply: str) -> None:
    read = planning.replied if isinstance(work.state, BoardPlanState) else review.replied
    try:
        await read(tx, home, task, work, reply)
    except answers.BadReplyError as error:
        if not await revision.send_back(tx, work, [error]):
            await tasks.block(tx, home, task, Phrase("board.unusable", errors=error))


def _may_pass(aborted: Aborted) -> bool:
    return aborted.model_error is not None and aborted.model_error.kind in ("busy", "quota")


def _reminder(aborted: Aborted) -> str:
    return f"{AGAIN}\n{aborted.conversation.state_as(BoardState).text}"


async def _note_retry(rt: Runtime, tx: Tx, aborted: Aborted, wait: float) -> None:
    task = await _keep_partial_text(tx, rt.home, aborted)
    note = rt.home.say("board.will_retry", minutes=round(wait / 60), why=aborted.why)
    await tasks.note(tx, task, note)


async def _block(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    task = await _keep_partial_text(tx, rt.home, aborted)
    await tasks.block(tx, rt.home, task, aborted.why)


async def _keep_partial_text(tx: Tx, home: Home, aborted: Aborted) -> Task:
    """Note on the work's task whatever it had written, and return that task."""
    task = await tx.tasks.get(aborted.conversation.state_as(BoardState).task)
    if aborted.partial_text:
        await tasks.note(tx, task, home.say("turn.before_failure", text=aborted.partial_text))
    return task
