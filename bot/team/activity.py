"""What a piece of work is doing or waiting for, read from the rows that hold it up."""

from bot.agent import budget, isolation, workspace_lock
from bot.agent.runtime import TurnContext
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.pipeline import Pipeline
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.kinds import HandOffState, RunState
from bot.store.payloads import BudgetPayload, QuestionPayload
from bot.store.rows import FOREVER, Card, Chain, Conversation, Letter, Turn
from bot.team import limits, questions

CHARS = 60


def taker(home: Home, handoff: Conversation) -> str:
    """Name who does a hand-off: a persona, a one-shot agent or a pipeline."""
    named = limits.receiver(handoff)
    return named if isinstance(named, str) else home.say(named)


def name(home: Home, handoff: Conversation) -> str:
    """Name a hand-off by who does it and what it is."""
    return home.say("stop.chain", persona=taker(home, handoff), task=clip(handoff.brief, CHARS))


def joined(home: Home, activities: list[Phrase]) -> str:
    """Put activities on one line, each once."""
    return "; ".join(dict.fromkeys(map(home.say, activities))) or home.say("steer.next_step")


async def of_chain(tx: Tx, home: Home, chain: Chain) -> list[Phrase]:
    """Return the activities at the top of a chain: those of its chat, schedule or run."""
    tops = [row for row in await tx.conversations.of_chain(chain.id) if row.parent is None]
    numbers = {turn.conversation for turn in await tx.turns.of_chain(chain.id)}
    unread = await tx.letters.unread_in_chain(chain.id)  # a chat may not have begun its turn
    numbers.update(letter.conversation for letter in unread)
    others = [await tx.conversations.get(number) for number in sorted(numbers)]
    found = []
    for row in [*tops, *(other for other in others if other.kind == "chat")]:
        found += await of_conversation(tx, home, row, chain)
    loose = [c for c in await tx.cards.of_chain(chain.id) if not c.choice and not c.conversation]
    return [*found, *map(on_card, loose)]


async def of_conversation(tx: Tx, home: Home, row: Conversation, chain: Chain) -> list[Phrase]:
    """Return everything that a conversation is doing or waiting for in one chain."""
    turn = await tx.turns.open_in(row.id)
    unread = [letter for letter in await tx.letters.unread(row.id) if letter.chain == chain.id]
    found = [on_card(card) for card in await tx.cards.waiting_in(row.id) if card.chain == chain.id]
    if turn and turn.chain == chain.id:
        found += await _of_turn(tx, home, row, chain, turn)
    elif turn and unread:
        found.append(Phrase("steer.behind", persona=row.persona, chain=turn.chain))
    elif questions.awaited(row) == "requester" and not found:
        found.append(Phrase("steer.requester", persona=row.setup.requesters[-1]))
    found += await _of_children(tx, home, row, chain)
    found += [
        Phrase("steer.background", command=clip(call.summary, CHARS))
        for call in await tx.calls.in_background(row.id)
        if call.chain == chain.id
    ]
    return found or _of_letters(tx, home, unread)


def on_card(card: Card) -> Phrase:
    key = "steer.question" if isinstance(card.payload, QuestionPayload) else "steer.card"
    return Phrase(key, about=clip(card.summary, CHARS))


async def _of_turn(tx: Tx, home: Home, row: Conversation, chain: Chain, turn: Turn) -> list[Phrase]:
    """Return what an open turn is at. It is empty if only a card holds the turn up."""
    calls = await tx.calls.unanswered(turn.id)
    if started := [call for call in calls if call.state == "started"]:
        return [Phrase("steer.running", action=clip(started[0].summary, CHARS))]
    if turn.not_before == FOREVER or (calls and calls[0].state == "asked"):
        return []
    if calls:
        return [await _workspace_wait(tx, home, row, chain, turn) or Phrase("steer.next_step")]
    if turn.not_before and await isolation.waits_for_slot(tx, home, row):
        return [Phrase("result.slot")]
    park = chain.state.parks.get(turn.id)
    if park and park.until == turn.not_before > tx.now():
        return [Phrase("steer.model_limit", until=_clock(home, park.until))]
    if turn.not_before and await _is_over_budget(tx, home, chain):
        return [Phrase("steer.budget")]
    if turn.not_before > tx.now():
        return [Phrase("steer.until", until=_clock(home, turn.not_before))]
    return [Phrase("steer.next_step" if row.setup.script else "steer.model")]


async def queued(tx: Tx, home: Home, row: Conversation, turn: Turn) -> Phrase | None:
    """Say what a turn is queued for, if anything: its workspace, or a slot in its project."""
    if not turn.not_before:
        return None
    if await tx.calls.unanswered(turn.id):
        return await _workspace_wait(tx, home, row, await tx.chains.get(turn.chain), turn)
    return Phrase("result.slot") if await isolation.waits_for_slot(tx, home, row) else None


async def _workspace_wait(
    tx: Tx, home: Home, row: Conversation, chain: Chain, turn: Turn
) -> Phrase | None:
    """Name the work that holds the workspace which a parked turn wants to write to."""
    persona = home.personas.get(row.persona)
    if not persona or not turn.not_before:
        return None
    holder = await workspace_lock.holder(tx, TurnContext(home, persona, row, chain, turn))
    if not holder:
        return None
    task = holder.writer.brief if holder.writer else ""
    return Phrase(
        "steer.workspace", chain=holder.chain.id, task=clip(task or holder.chain.task, CHARS)
    )


async def _is_over_budget(tx: Tx, home: Home, chain: Chain) -> bool:
    open_cards = [card for card in await tx.cards.of_chain(chain.id) if card.choice is None]
    asked = any(isinstance(card.payload, BudgetPayload) for card in open_cards)
    return asked or (await budget.daily(tx, home)).used >= 1


async def _of_children(tx: Tx, home: Home, row: Conversation, chain: Chain) -> list[Phrase]:
    """Name the hand-offs that it waits for. Its own steps, such as stages, are described."""
    found, takers = [], []
    for child in await tx.conversations.unfinished_under(row.id):
        if child.chain != chain.id:
            continue
        if isinstance(child.state, HandOffState):
            takers.append(taker(home, child))
            continue
        for doing in await of_conversation(tx, home, child, chain):
            if child.kind == "stage":
                plan = Pipeline.model_validate(row.state_as(RunState).plan)
                found.append(Phrase("steer.stage", stage=plan.title_of(child.brief), doing=doing))
            else:
                found.append(doing)
    if takers:
        found.append(Phrase("team.waits_on", others=clip(", ".join(dict.fromkeys(takers)), CHARS)))
    return found


def _of_letters(tx: Tx, home: Home, unread: list[Letter]) -> list[Phrase]:
    """Say when work that has only letters to read goes on."""
    first = min((letter.not_before for letter in unread), default=FOREVER)
    if first == FOREVER:
        return []
    if first > tx.now():
        return [Phrase("steer.until", until=_clock(home, first))]
    return [Phrase("steer.next_step")]


def _clock(home: Home, moment: float) -> str:
    return f"{home.local(moment):%m-%d %H:%M}"
