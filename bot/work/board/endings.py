"""The end of a turn of the secretary's, a worker's or an evaluator's."""

from dataclasses import replace

from bot.agent.runtime import Ended, Runtime
from bot.home.home import Home
from bot.home.words import Phrase
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.kinds import BoardPlanState, BoardState, BoardWorkState
from bot.store.rows import Conversation
from bot.team.handoffs import goes_on
from bot.work import answers
from bot.work.board import planning, review, tasks

TRIES = 3
PASSING = ("turn.model_busy", "turn.model_quota")
RETRY_MINUTES = (5, 30, 120)
AGAIN = "[The model could not be reached for a while. Go on from where you were, with this:]"


async def ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    work, home = ended.conversation, rt.home
    task = await tx.tasks.get(work.state_as(BoardState).task)
    if ended.failure:
        if ended.text:
            await tasks.note(tx, task, home.say("turn.before_failure", text=ended.text))
        await _failed(tx, home, task, work, ended.failure)
    elif await goes_on(tx, home, work, ended.text):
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
    except ValueError as error:
        if not await answers.send_back(tx, work, [str(error)], TRIES):
            await tasks.block(tx, home, task, Phrase("board.unusable", errors=error))


async def _failed(tx: Tx, home: Home, task: Task, work: Conversation, why: Phrase) -> None:
    state = work.state_as(BoardState)
    if why.key not in PASSING or state.failures >= len(RETRY_MINUTES):
        await tasks.block(tx, home, task, why)
        return
    minutes = RETRY_MINUTES[state.failures]
    await tx.conversations.set_state(work, replace(state, failures=state.failures + 1))
    await tasks.note(tx, task, home.say("board.will_retry", minutes=minutes, why=why))
    await tx.letters.send(work, f"{AGAIN}\n{state.text}", not_before=tx.now() + minutes * 60)
