"""The tool with which a persona takes back a call that is still waiting."""

from pydantic import Field

from bot.agent import deferral, lifecycle
from bot.agent.call_results import settle
from bot.gate import approvals, cards, host_cards
from bot.home.i18n import Phrase
from bot.home.tool_traits import Trait
from bot.store.journal import Tx
from bot.store.kinds import DeferredState
from bot.store.rows import CallEnding, Conversation
from bot.tools.base import Args, Context, JournalTool, Result, ToolError

WITHDRAWN = "This was withdrawn after the owner's message, so it did not run."


class WithdrawArgs(Args):
    request: int = Field(gt=0, lt=2**63)
    """The number that the waiting call's result gave."""


class Withdraw(JournalTool[WithdrawArgs]):
    name = "withdraw"
    description = "Take back a waiting request by its number, and close its card."
    args = WithdrawArgs
    traits = Trait.MANAGES_CARDS

    async def apply(self, tx: Tx, args: WithdrawArgs, context: Context) -> Result:
        call = await tx.calls.find(args.request)
        turn = await tx.turns.get(call.turn) if call else None
        holder = await tx.conversations.get(turn.conversation) if turn else None
        if not turn or not holder or not _may_withdraw(context.conversation, holder):
            raise ToolError(f"You have no waiting request {args.request}.")
        held = await deferral.held_calls(tx, turn)
        if not held:
            raise ToolError("Not withdrawn: it no longer waits. Its outcome comes as a message.")
        for number in dict.fromkeys(one.card for one in held if one.card):
            if (card := await tx.cards.get(number)).choice is None:
                verdict = context.home.say("card.did_withdraw", persona=context.persona.name)
                await cards.close(tx, card, "withdrawn", verdict)
        await approvals.note_not_run(tx, context.home, held, Phrase("card.because_stopped"))
        for one in held:
            if host_cards.has_run(one):
                await host_cards.leave_unanswered(tx, one)
            else:
                await settle(tx, one, Result(WITHDRAWN, failed=True, ending=CallEnding.STOPPED))
        if isinstance(holder.state, DeferredState):
            await lifecycle.end_conversation(tx, context.home, holder, "stopped")
        else:
            tx.signal("interrupt", holder.id)
            tx.signal("wake", holder.id)
        numbers = ", ".join(str(one.id) for one in held)
        ran = "Only the first had run." if host_cards.has_run(held[0]) else "None ran."
        return Result(f"Withdrawn, with all that waited in the same reply: {numbers}. {ran}")


def _may_withdraw(caller: Conversation, holder: Conversation) -> bool:
    """Work answers for its own calls, and a chat for its persona's work that cannot answer."""
    if isinstance(holder.state, DeferredState):
        return holder.parent == caller.id
    is_own = caller.kind == "chat" and caller.persona == holder.persona
    return is_own and not deferral.can_defer(holder)
