"""Daily and per-chain budgets: a warning at 80%, and at 100% a card that can raise them."""

from dataclasses import asdict, dataclass, replace

from bot.agent import lifecycle
from bot.agent.outcomes import Cause, Failed
from bot.agent.runtime import Runtime, TurnContext
from bot.gate import cards
from bot.gate.cards import Answer
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, clip
from bot.models import cost
from bot.store.journal import Tx
from bot.store.payloads import BudgetPayload, BudgetScope
from bot.store.rows import Card, Chain, Ledger

KIND = "budget"
WARN = 0.8
RECHECK_SECONDS = 60
"""A paused turn looks again this often, and so notices a new day or an edited budget."""


@dataclass(frozen=True)
class Meter:
    """How much of one budget, the day's or a chain's, has been spent."""

    scope: BudgetScope
    dollars: float
    tokens: int  # of calls whose price is unknown
    limit: float | None
    cap: int | None
    ledger: Ledger

    @property
    def allowed(self) -> float:
        return self.ledger.allowed

    @property
    def shares(self) -> tuple[float, float]:
        """Return the share of the dollar limit that is spent, and that of the token cap."""
        return self.dollars / (self.limit or float("inf")), self.tokens / (self.cap or float("inf"))

    @property
    def used(self) -> float:
        """Return the share that is spent of what the owner has allowed, raises included."""
        return max(self.shares) / self.allowed

    def amount(self, budgets: float) -> Phrase | str:
        """Format a multiple of the budget, in whichever unit is running out."""
        if self.shares[1] > self.shares[0]:
            return Phrase("model.tokens", count=f"{budgets * (self.cap or 0):,.0f}")
        return f"${budgets * (self.limit or 0):.2f}"

    def says(self, key: str, chain: Chain) -> Phrase:
        spent, limit = self.amount(max(self.shares)), self.amount(self.allowed)
        return Phrase(
            f"model.{self.scope}_{key}", spent=spent, limit=limit, task=clip(chain.task, 80)
        )


async def daily(tx: Tx, home: Home) -> Meter:
    day, budget = await cost.today(tx, home), home.settings.budget
    ledger = Ledger(**await tx.key_values.get(KIND, {}))
    if ledger.period != day["day"]:
        ledger = Ledger(period=day["day"])
    return Meter("day", day["dollars"], day["tokens"], budget.daily, budget.daily_tokens, ledger)


async def _meters(tx: Tx, home: Home, chain: Chain) -> list[Meter]:
    spend, budget = await tx.usage.of_chain(chain.id), home.settings.budget
    limits, ledger = (budget.chain, budget.chain_tokens), chain.state.budget
    return [await daily(tx, home), Meter("chain", spend.dollars, spend.tokens, *limits, ledger)]


async def _save_ledger(tx: Tx, chain: Chain, meter: Meter, ledger: Ledger) -> None:
    if meter.scope == "day":
        await tx.key_values.set(KIND, asdict(ledger))
    else:
        chain = await tx.chains.get(chain.id)
        await tx.chains.set_state(chain, replace(chain.state, budget=ledger))


async def allows(rt: Runtime, ctx: TurnContext, model: str) -> bool:
    """Whether the next model call may be made. If not, the turn has been paused or ended."""
    meters = await _meters(rt.journal.read, ctx.home, ctx.chain)
    nothing_to_say = all(m.used < (1 if m.ledger.warned == m.allowed else WARN) for m in meters)
    free = cost.is_free(ctx.home.settings, model)
    if (nothing_to_say or free) and not ctx.turn.not_before:
        return True
    async with rt.journal.write() as tx:
        meters = [] if free else await _meters(tx, ctx.home, await tx.chains.get(ctx.chain.id))
        await _withdraw_cards(tx, ctx, meters)
        for meter in meters:
            if meter.used >= 1:
                await _pause(tx, rt, ctx, meter)
                return False
            if meter.used >= WARN and meter.ledger.warned != meter.allowed:
                await _save_ledger(
                    tx, ctx.chain, meter, replace(meter.ledger, warned=meter.allowed)
                )
                text = ctx.home.say(meter.says("warning", ctx.chain))
                await tx.outbox.say(ctx.chain.place, ctx.chain.persona, text, tone="quiet")
    return True


async def _withdraw_cards(tx: Tx, ctx: TurnContext, meters: list[Meter]) -> None:
    spent = [meter.scope for meter in meters if meter.used >= 1]
    for card in await tx.cards.waiting_in(ctx.conversation.id):
        if isinstance(card.payload, BudgetPayload) and card.payload.scope not in spent:
            await cards.close(tx, card, "superseded", ctx.home.say("model.room_again"))


async def _pause(tx: Tx, rt: Runtime, ctx: TurnContext, meter: Meter) -> None:
    """Hold a turn whose budget is spent, and ask the owner, or fail it if it has a deadline.

    One card serves all the work that a budget holds up.
    """
    chain, why = ctx.chain, meter.says("spent", ctx.chain)
    if ctx.conversation.setup.deadline:
        await lifecycle.end_turn(tx, rt, ctx.turn, Failed(why, Cause.BUDGET))
        return
    await tx.turns.change(ctx.turn, not_before=tx.now() + RECHECK_SECONDS)
    card = await tx.cards.find(meter.ledger.card) if meter.ledger.card else None
    asked = chain.origin == "owner"
    if card and card.choice is None:
        places = {copy.place for copy in await tx.outbox.copies(card.id)}
        if asked and chain.place not in places:
            await cards.show(tx, card, chain.place)
    elif await _worth_asking(tx, ctx, meter.ledger.declined):
        card = await cards.raise_card(tx, _card(ctx, meter, why))
        await _save_ledger(tx, chain, meter, replace(meter.ledger, card=card.id))


async def _worth_asking(tx: Tx, ctx: TurnContext, declined: float | None) -> bool:
    """Return whether to raise a budget card.

    An owner who chose to wait is asked again only if they have written since.
    """
    if declined is None:
        return ctx.chain.origin != "writeback"
    letters = await tx.letters.unread(ctx.conversation.id)
    return any(letter.kind == "owner" and letter.at > declined for letter in letters)


def _card(ctx: TurnContext, meter: Meter, why: Phrase) -> Card:
    home = ctx.home
    refusal = "wait" if meter.scope == "day" else "stop"
    more = home.say("model.raise", amount=meter.amount(1))
    return Card(
        persona=ctx.persona.name,
        chain=ctx.chain.id,
        conversation=ctx.conversation.id,
        summary=home.say(why),
        body=[Span("plain", home.say(why))],
        choices={"raise": more, refusal: home.say(f"model.{refusal}")},
        payload=BudgetPayload(scope=meter.scope),
    )


async def decide(rt: Runtime, tx: Tx, card: Card, answer: Answer) -> Phrase | None:
    if answer.choice not in card.choices:
        return None
    chain = await tx.chains.get(card.chain)
    scope = card.payload_as(BudgetPayload).scope
    [meter] = [m for m in await _meters(tx, rt.home, chain) if m.scope == scope]
    if answer.choice == "stop":
        await lifecycle.stop_chain(tx, rt.home, chain)
    elif answer.choice == "wait":
        await _save_ledger(tx, chain, meter, replace(meter.ledger, declined=tx.now()))
    else:
        await _save_ledger(
            tx, chain, meter, replace(meter.ledger, allowed=max(*meter.shares, meter.allowed) + 1)
        )
        for turn in await tx.turns.open():
            if 0 < turn.not_before <= tx.now() + RECHECK_SECONDS:
                await tx.turns.change(turn, not_before=tx.now())
                tx.signal("wake", turn.conversation)
    return Phrase(f"model.did_{answer.choice}")
