"""Applying a kind's policies to a turn that failed, or whose reply was cut off."""

from dataclasses import replace

from bot.agent import revision
from bot.agent.outcomes import Aborted, Done, Outcome, Truncated
from bot.agent.policies import OnTruncation, Retries
from bot.agent.runtime import Kind
from bot.home.home import Home
from bot.store.journal import Tx
from bot.store.kinds import RetryingState

TOO_LONG = "It was cut off before its end. Make it shorter."


def label_truncated(home: Home, kind: Kind, outcome: Outcome) -> Outcome:
    """Turn a truncated reply into one that says so, if the kind passes such replies on."""
    if not isinstance(outcome, Truncated) or kind.on_truncation is not OnTruncation.LABEL:
        return outcome
    if not outcome.text.strip():
        return outcome
    return Done(f"{outcome.text}\n\n{home.say(outcome.why)}")


async def handle(tx: Tx, kind: Kind, aborted: Aborted) -> None:
    """Send the work back, try it again later, or give up on it, as its kind's policies say."""
    truncated = isinstance(aborted.outcome, Truncated)
    wants_shorter = truncated and kind.on_truncation is OnTruncation.SEND_BACK
    if wants_shorter and await revision.send_back(tx, aborted.conversation, [TOO_LONG]):
        return
    retries = kind.on_failure.retries
    if retries and await _retry_later(tx, retries, aborted):
        return
    await kind.on_failure.give_up(tx, aborted)


async def _retry_later(tx: Tx, retries: Retries, aborted: Aborted) -> bool:
    """Arrange another try. Returns False if this failure gets none."""
    work = aborted.conversation
    state = work.state_as(RetryingState)
    used_up = state.failures >= len(retries.waits) and not retries.forever
    if used_up or not retries.applies(aborted):
        return False
    wait = retries.waits[min(state.failures, len(retries.waits) - 1)]
    await retries.announce(tx, aborted, wait)
    await tx.conversations.set_state(work, replace(state, failures=state.failures + 1))
    later = tx.now() + wait
    if reminder := retries.reminder(aborted):
        await tx.letters.send(work, reminder, not_before=later)
    else:
        await tx.turns.change(aborted.turn, outcome=None, ended=None, steps=0, not_before=later)
    return True
