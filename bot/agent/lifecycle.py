"""Beginning and ending turns, conversations and chains. All in the caller's transaction."""

from dataclasses import replace

from bot.agent import answer, failures, receipts, script, window, workspace_lock
from bot.agent.call_results import settle, unfinished
from bot.agent.outcomes import Aborted, Done, Ended, Outcome, Truncated, Unfinished
from bot.agent.runtime import Runtime
from bot.gate import approvals, cards, host_cards
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.store.journal import Tx
from bot.store.kinds import DeferredState
from bot.store.rows import (
    FOREVER,
    CallEnding,
    Chain,
    Conversation,
    ConversationOutcome,
    Letter,
    Turn,
)
from bot.tools import process
from bot.tools.base import Result


async def begin(
    tx: Tx, conversation: Conversation, text: str, sources: list[str] | None = None
) -> Conversation:
    """Start a conversation other than a chat, with its first letter. It names its chain."""
    conversation = await tx.conversations.add(script.for_command(conversation, text))
    letter = Letter(
        conversation=conversation.id, chain=conversation.own_chain, kind="task", text=text
    )
    await tx.letters.add(replace(letter, sources=sources or []))
    return conversation


async def end_turn(tx: Tx, rt: Runtime, turn: Turn, outcome: Outcome) -> None:
    """End a turn. A reply goes to its kind's ending, and anything else to its kind's policies."""
    await _abandon(tx, rt.home, turn)
    conversation = await tx.conversations.get(turn.conversation)
    kind = rt.kind_of(conversation)
    outcome = failures.label_truncated(rt.home, kind, outcome)
    done = isinstance(outcome, Done)
    if not done and not turn.steps:
        # Letters that it never got to read would begin the same failure again, without end.
        for letter in await tx.letters.unread(turn.conversation):
            if letter.chain == turn.chain:
                await tx.letters.change(letter, not_before=FOREVER)
    turn = await tx.turns.change(turn, outcome="done" if done else "failed", ended=tx.now())
    await workspace_lock.wake_waiters(tx)
    chain = await tx.chains.get(turn.chain)
    if isinstance(outcome, Unfinished):
        text = await _partial_text(tx, conversation, turn, outcome)
        await failures.handle(tx, kind, Aborted(conversation, chain, turn, outcome, text))
    elif kind.ending:
        await kind.ending(tx, Ended(conversation, chain, turn, outcome.text))
    if conversation.setup.receipt:
        await receipts.post(tx, rt.home, chain, turn)


async def _partial_text(tx: Tx, work: Conversation, turn: Turn, outcome: Unfinished) -> str:
    if isinstance(outcome, Truncated) and outcome.text.strip() and work.kind in answer.REPORTS:
        return outcome.text
    return answer.before_failure(work.kind, await tx.messages.replies_in(turn))


async def abort(rt: Runtime, tx: Tx, work: Conversation, outcome: Unfinished) -> None:
    """End the turn in progress from outside. Work that is between turns gets one, to record why."""
    turn = await tx.turns.open_in(work.id)
    turn = turn or await tx.turns.add(Turn(conversation=work.id, chain=work.own_chain))
    await end_turn(tx, rt, turn, outcome)
    tx.signal("interrupt", work.id)


async def end_conversation(
    tx: Tx, home: Home, conversation: Conversation, outcome: ConversationOutcome
) -> None:
    """End a conversation, cut short whatever it was doing, and write its window back."""
    if turn := await tx.turns.open_in(conversation.id):
        await _stop_turn(tx, home, turn)
    for child in await tx.conversations.deferred_by(conversation.id):
        await end_conversation(tx, home, child, "stopped")
    for card in await tx.cards.waiting_in(conversation.id):
        await cards.close(tx, card, "stopped", home.say("card.did_stop"))
    for letter in await tx.letters.unread(conversation.id):
        await tx.letters.change(letter, turn=0)
    await tx.conversations.change(conversation, outcome=outcome, ended=tx.now())
    await window.close_latest(tx, home, conversation.id, "ended")


async def stop_chain(tx: Tx, home: Home, chain: Chain) -> None:
    """Stop all of a chain's work, close its cards and kill its commands."""
    await tx.chains.change(chain, stopped=True)
    await tx.letters.drop(chain.id)
    for call in await tx.calls.running():
        if call.chain == chain.id and call.state == "done":
            await tx.calls.change(call, marker=None, effect=unfinished(call))
    for turn in await tx.turns.of_chain(chain.id):
        if turn.ended is None:
            await window.aside(tx, turn.conversation, await _stop_note(tx, turn))
            await _stop_turn(tx, home, turn)
    for card in await tx.cards.of_chain(chain.id):
        if card.choice is None:
            await cards.close(tx, card, "stopped", home.say("card.did_stop"))
    for conversation in await tx.conversations.of_chain(chain.id):
        if conversation.ended is None:
            await end_conversation(tx, home, conversation, "stopped")
    tx.signal("kill", process.marker(home.root, chain.id))


async def _stop_note(tx: Tx, turn: Turn) -> str:
    """Word what a model is told of a turn that the owner stops."""
    if not isinstance((await tx.conversations.get(turn.conversation)).state, DeferredState):
        return "The owner stopped your previous task."
    numbers = ", ".join(str(call.id) for call in await tx.calls.of_turn(turn.id))
    return f"The owner stopped the task of your request {numbers}. No outcome will come."


async def _stop_turn(tx: Tx, home: Home, turn: Turn) -> None:
    await _abandon(tx, home, turn)
    await tx.turns.change(turn, outcome="stopped", ended=tx.now())
    await receipts.post(tx, home, await tx.chains.get(turn.chain), turn)
    tx.signal("interrupt", turn.conversation)


async def _abandon(tx: Tx, home: Home, turn: Turn) -> None:
    """Give each call that is still open its result, and close the cards that asked for them."""
    unanswered = await tx.calls.unanswered(turn.id)
    waiting = [call for call in unanswered if call.state == "approved"]
    await approvals.note_not_run(tx, home, waiting, Phrase("card.because_stopped"))
    for call in unanswered:
        if call.state == "started":
            stopped = Result(
                "Stopped while running; its outcome is unknown.",
                True,
                unfinished(call),
                ending=CallEnding.STOPPED,
            )
            await settle(tx, call, stopped)
            if call.marker:
                tx.signal("kill", call.marker)
        elif host_cards.has_run(call):
            await host_cards.leave_unanswered(tx, call)
        else:
            text = "The task was stopped, so this did not run."
            await settle(tx, call, Result(text, True, ending=CallEnding.STOPPED))
        if call.card and (card := await tx.cards.get(call.card)).choice is None:
            await cards.close(tx, card, "stopped", home.say("card.did_stop"))
