"""Writing the rule that "Always allow" showed into the whitelist, and then approving its card."""

import asyncio

from bot.agent import operations
from bot.agent.runtime import Runtime
from bot.gate import approvals, cards
from bot.gate.cards import Answer
from bot.home.i18n import Phrase
from bot.store.journal import Tx
from bot.store.payloads import ActionPayload
from bot.store.rows import Card
from bot.tools.base import Args, Context, Result


class RuleArgs(Args):
    card: int
    owner: str


class WriteRule(operations.OperationTool[RuleArgs]):
    name = "write_rule"
    description = "Add the rule that a card offered to the whitelist."
    args = RuleArgs
    after_interruption = Phrase("card.rule_interrupted")

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt

    async def run(self, args: RuleArgs, context: Context) -> Result:
        home, journal = context.home, context.journal
        card = await journal.read.cards.get(args.card)
        if card.choice is not None:
            return Result(home.say("card.already", verdict=card.verdict))
        if problem := await asyncio.to_thread(approvals.write_rules, self._rt.loader, card):
            return Result(home.say("card.rule_failed", problem=problem))

        async def approve(tx: Tx) -> Result:
            if (await tx.cards.get(card.id)).choice is not None:
                return Result(home.say("card.rule_only"))
            await approvals.approve(tx, card, args.owner)
            await cards.close(tx, card, "write", home.say("card.did_write"))
            tx.signal("wake", card.own_conversation)
            return Result("")  # the card shows its verdict

        return await journal.write_with_retry(approve)


async def decide(rt: Runtime, tx: Tx, card: Card, answer: Answer) -> Phrase | None:
    """Decide an action's card. "Write this rule" leaves it open until the rule is written."""
    if answer.choice != "write" or not card.payload_as(ActionPayload).shown:
        return await approvals.Approvals(rt.loader).decide(tx, card, answer)
    args = RuleArgs(card=card.id, owner=answer.owner)
    title = f"{rt.home.say('card.write')}: {card.summary}"
    await operations.start(
        tx, WriteRule, args, title=title, persona=card.persona, place=answer.place
    )
    return None
