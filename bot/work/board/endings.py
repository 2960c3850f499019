"""The end of a turn of the secretary's, a worker's or an evaluator's."""

from bot.agent.runtime import Ended, Runtime
from bot.home.home import Home
from bot.home.words import Phrase
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.rows import Conversation
from bot.team.tasks import goes_on
from bot.work import answers
from bot.work.board import planning, review, tasks

TRIES = 3
PASSING = ("turn.model_busy", "turn.model_quota")
RETRY_MINUTES = (5, 30, 120)
READERS = {planning.KIND: planning.replied, review.KIND: review.replied}
AGAIN = "[The model could not be reached for a while. Go on from where you were, with this:]"


async def ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    job, home = ended.conversation, rt.home
    task = await tx.tasks.get(job.state["task"])
    if ended.failure:
        if ended.text:
            await tasks.note(tx, task, home.say("turn.before_failure", text=ended.text))
        await _failed(tx, home, task, job, ended.failure)
    elif await goes_on(tx, home, job, ended.text):
        await tasks.move(tx, task)
    elif job.kind == tasks.KIND:
        await tasks.end_work(tx, home, task.reviewer, "dropped")
        await review.begin(tx, home, task, ended.text)
    else:
        await _read(tx, home, task, job, ended.text)


async def _read(tx: Tx, home: Home, task: Task, job: Conversation, reply: str) -> None:
    try:
        await READERS[job.kind](tx, home, task, job, reply)
    except ValueError as error:
        if not await answers.send_back(tx, job, [str(error)], TRIES):
            await tasks.block(tx, home, task, Phrase("board.unusable", errors=error))


async def _failed(tx: Tx, home: Home, task: Task, job: Conversation, why: Phrase) -> None:
    failures = job.state.get("failures", 0)
    if why.key not in PASSING or failures >= len(RETRY_MINUTES):
        await tasks.block(tx, home, task, why)
        return
    minutes = RETRY_MINUTES[failures]
    await tx.conversations.change(job, state=job.state | {"failures": failures + 1})
    await tasks.note(tx, task, home.say("board.will_retry", minutes=minutes, why=why))
    await tx.letters.send(job, f"{AGAIN}\n{job.state['text']}", not_before=tx.now() + minutes * 60)
