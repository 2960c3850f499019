"""How a write-back ends: it is repeated until it succeeds, and divided if it is too large."""

from functools import partial

from bot.agent import capacity, failures, stalls, writeback
from bot.agent.outcomes import Aborted, Cause, Ended, Failed, Truncated
from bot.agent.policies import FailurePolicy, OnTruncation, Retries
from bot.agent.runtime import Kind, Runtime
from bot.agent.writeback import KIND
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import as_data
from bot.store.faults import FaultPolicy, Repeat
from bot.store.journal import Tx
from bot.store.kinds import WriteBackState
from bot.store.rows import OWNER, CallEnding, Conversation, Notice

WAITS = (*(60 * 2**doublings for doublings in range(9)), 6 * 3600)
REFUSED = FaultPolicy("writeback-refused:", Repeat.DAILY)
CUT_OFF = "[Your reply was cut off, and its calls did not run. Save what is left, a few at a time.]"
AGAIN = "[The memory file could not be written before. Save now whatever was not saved.]"


def kind(rt: Runtime) -> Kind:
    retries = Retries(
        applies=_is_worth_repeating,
        waits=WAITS,
        forever=True,
        announce=partial(_warn, rt),
        reminder=_reminder,
    )
    return Kind(
        ending=partial(_finish, rt),
        on_failure=FailurePolicy(retries=retries, give_up=partial(_give_up, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=stalls.end_the_work(rt),
    )


def _is_worth_repeating(aborted: Aborted) -> bool:
    """Return whether a failed write-back should be tried again.

    A model that only ran out of steps has saved what it could, and would run out again.
    """
    return aborted.cause not in (Cause.STEP_LIMIT, Cause.RETIRED) and not _was_too_large(aborted)


def _was_too_large(aborted: Aborted) -> bool:
    return aborted.model_error is not None and aborted.model_error.too_large


def _reminder(aborted: Aborted) -> str | None:
    if isinstance(aborted.outcome, Truncated):
        return CUT_OFF
    return AGAIN if aborted.cause is Cause.UNSAVED else None


async def _give_up(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    if _was_too_large(aborted):
        await _divide(tx, rt.home, aborted.conversation, aborted.why)
    else:
        await _finish(rt, tx, aborted)


async def _finish(rt: Runtime, tx: Tx, ended: Ended | Aborted) -> None:
    """End the write-back, unless the memory file could not be written."""
    work, calls = ended.conversation, await tx.calls.of_turn(ended.turn.id)
    unsaved = any(call.ending is CallEnding.UNWRITABLE for call in calls)
    if unsaved and work.persona in rt.home.personas:
        outcome = Failed(Phrase("memory.unwritable"), Cause.UNSAVED)
        await failures.handle(tx, rt.kind_of(work), Aborted(work, ended.chain, ended.turn, outcome))
    else:
        await tx.conversations.change(work, outcome="done", ended=tx.now())


async def _divide(tx: Tx, home: Home, work: Conversation, why: Phrase) -> None:
    """Replace a write-back that was too large with smaller ones, or give up on one that is tiny."""
    await tx.conversations.change(work, outcome="done", ended=tx.now())
    letter = (await tx.letters.to(work.id, work.own_chain))[0]
    record = letter.text.partition("\n")[2].rpartition("\n")[0]  # without its fence
    window = await tx.windows.latest(work.id)
    if len(record) > capacity.SMALLEST_CHARS:
        fitting = await writeback.chunk_chars(tx, window.model if window else "", record)
        parts = list(writeback.split(record, min(fitting, len(record) * 2 // 3)))
    elif not work.state_as(WriteBackState).divided:
        parts = [record]  # a new window shows less of the memory
    else:
        parts = []
        if await REFUSED.record(tx, home, work.persona):
            await _tell(tx, work, home.say("limits.writeback", persona=work.persona, why=why))
    for part in parts:
        await writeback.begin(
            tx, work, work.setup, as_data("the conversation", part), letter.sources
        )


async def _warn(rt: Runtime, tx: Tx, aborted: Aborted, wait: float) -> None:
    """Tell the owner once for each outage, however many windows close during it."""
    work, home, why = aborted.conversation, rt.home, aborted.why
    owed = [row for row in await tx.conversations.unfinished() if row.kind == KIND]
    if any(row.persona == work.persona and row.state_as(WriteBackState).failures for row in owed):
        return
    await _tell(tx, work, home.say("turn.writeback_owed", persona=work.persona, why=why))


async def _tell(tx: Tx, work: Conversation, text: str) -> None:
    in_chat = work.place != OWNER
    await tx.notices.add(Notice(kind=KIND, persona=work.persona, text=text, sent=in_chat))
    if in_chat:
        await tx.outbox.say(work.place, work.persona, text, tone="quiet")
