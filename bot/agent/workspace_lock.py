"""The write lock on a workspace's directory. Nothing releases it: it lapses when the work ends.

- Between chains, the first to write keeps the directory for as long as it has work there.
- Within that chain, a turn that writes keeps it until the turn and its background commands end.
- Work that is paused or only waits on a card keeps nothing, since the owner may be away for days.

A requester ends its turn to wait for a result, so it never holds up the work that it waits for.
Its background commands may outlast the turn, so they do not count against that work.
"""

from dataclasses import dataclass
from pathlib import Path

from bot.agent import pauses
from bot.agent.runtime import TurnContext
from bot.home.home import Home
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.rows import Chain, Conversation, Turn
from bot.tools import workspaces

CHAIN_KEY = "checkout:"  # stored, with the directory, so a new name would take a migration
WRITERS_KEY = "writers:"


@dataclass(frozen=True)
class Holder:
    """Whoever keeps a turn from writing."""

    chain: Chain
    writer: Conversation | None = None  # set when it is in the waiting turn's own chain


async def holder(tx: Tx, ctx: TurnContext) -> Holder | None:
    """Return who this turn must wait for before it writes, if anyone."""
    directory = ctx.workspace.directory.resolve()
    if other := await _other_chain(tx, ctx.home, directory, ctx.chain.id):
        return Holder(other)
    writers = await _writers(tx, directory, ctx.chain.id)
    for turn in writers:
        is_earlier_own = turn.conversation == ctx.conversation.id and turn.ended is not None
        if turn.id == ctx.turn.id or is_earlier_own:
            continue
        writer = await tx.conversations.get(turn.conversation)
        is_current = turn is writers[-1] and turn.ended is None
        if is_current or not await _one_waits_for_other(tx, ctx, writer):
            return Holder(ctx.chain, writer)
    return None


async def claim(tx: Tx, ctx: TurnContext) -> bool:
    """Take the lock for this turn. Returns False if someone else has it."""
    if await holder(tx, ctx):
        return False
    directory = ctx.workspace.directory.resolve()
    writers = [turn.id for turn in await _writers(tx, directory, ctx.chain.id)]
    others = [number for number in writers if number != ctx.turn.id]
    await tx.key_values.set(f"{CHAIN_KEY}{directory}", ctx.chain.id)
    await tx.key_values.set(f"{WRITERS_KEY}{directory}", [*others, ctx.turn.id])
    return True


async def announce_wait(tx: Tx, ctx: TurnContext, holder: Holder) -> None:
    """Tell the owner why a turn waits. Parts of one task take turns without a word."""
    if ctx.chain.state.watches and ctx.conversation.setup.script:
        return  # a watch's check, which nobody is waiting for
    name, chain = ctx.persona.name, holder.chain
    if holder.writer is None:
        text = ctx.home.say(
            "workspace.busy", persona=name, task=clip(chain.task, 80), chain=chain.id
        )
    elif ctx.conversation.kind == "chat":
        text = ctx.home.say("workspace.busy_in_task", persona=name, writer=holder.writer.persona)
    else:
        return
    await tx.outbox.say(ctx.chain.place, name, text, tone="quiet")


async def wake_waiters(tx: Tx) -> None:
    """Have parked turns look at the lock again now, and not at the next tick."""
    for turn in await tx.turns.due():
        tx.signal("wake", turn.conversation)


async def is_deadlocked(tx: Tx, home: Home, waiting: Turn) -> bool:
    """Whether a parked turn waits for a chain that, in the end, waits for the turn's own."""
    parked = [turn for turn in await tx.turns.open() if turn.not_before]
    seen: set[int] = set()
    to_follow = [waiting]
    while to_follow:
        turn = to_follow.pop()
        directory = _directory(home, await tx.conversations.get(turn.conversation))
        other = await _other_chain(tx, home, directory, turn.chain) if directory else None
        if other is None or other.id in seen:
            continue
        if other.id == waiting.chain:
            return True
        seen.add(other.id)
        to_follow += [turn for turn in parked if turn.chain == other.id]
    return False


async def _other_chain(tx: Tx, home: Home, directory: Path, asking: int) -> Chain | None:
    """Return the chain that last wrote to a directory, if it is another and still works there."""
    number = await tx.key_values.get(f"{CHAIN_KEY}{directory}")
    if number in (None, asking) or await _only_waits_on_cards(tx, number):
        return None
    busy = await _active(tx, number)
    running = {call.turn for call in await tx.calls.running()}
    for turn in await tx.turns.of_chain(number):
        if turn.id in running or (turn.ended is None and not await _is_paused(tx, turn)):
            busy.append(await tx.conversations.get(turn.conversation))
    if any(_directory(home, conversation) == directory for conversation in busy):
        return await tx.chains.get(number)
    return None


async def _active(tx: Tx, chain: int) -> list[Conversation]:
    """List a chain's conversations that are neither finished nor paused."""
    unfinished = [row for row in await tx.conversations.of_chain(chain) if row.ended is None]
    return [row for row in unfinished if not await pauses.work_is_paused(tx, row)]


async def _only_waits_on_cards(tx: Tx, chain: int) -> bool:
    """Whether a chain has an open card, and nothing that is running or about to."""
    if all(card.choice is not None for card in await tx.cards.of_chain(chain)):
        return False
    if any(call.chain == chain for call in await tx.calls.running()):
        return False
    for turn in await tx.turns.open():
        if turn.chain == chain and not turn.not_before and not await _waits_for_owner(tx, turn):
            return False
    for row in await _active(tx, chain):
        is_between_turns = not await tx.turns.open_in(row.id)
        if is_between_turns and any(not x.not_before for x in await tx.letters.unread(row.id)):
            return False
    return True


async def _waits_for_owner(tx: Tx, turn: Turn) -> bool:
    calls = await tx.calls.unanswered(turn.id)
    return (bool(calls) and calls[0].state == "asked") or await _is_paused(tx, turn)


async def _is_paused(tx: Tx, turn: Turn) -> bool:
    return await pauses.holds_turn(tx, await tx.conversations.get(turn.conversation), turn)


async def _writers(tx: Tx, directory: Path, chain: int) -> list[Turn]:
    """List a chain's turns that may still be writing to a directory.

    That is the last to claim it, while it is open, and any whose commands are still running.
    """
    numbers: list[int] = await tx.key_values.get(f"{WRITERS_KEY}{directory}", [])
    running = {call.turn for call in await tx.calls.running()}
    writers = []
    for number in numbers:
        turn = await tx.turns.get(number)
        is_last = number == numbers[-1] and turn.ended is None
        is_current = is_last and not await _waits_for_owner(tx, turn)
        if turn.chain == chain and (is_current or number in running):
            writers.append(turn)
    return writers


async def _one_waits_for_other(tx: Tx, ctx: TurnContext, writer: Conversation) -> bool:
    """Whether either of two conversations handed work, directly or not, to the other."""
    for above, below in ((writer, ctx.conversation), (ctx.conversation, writer)):
        if any(row.id == below.id for row in await tx.conversations.family(above, ctx.chain.id)):
            return True
    return False


def _directory(home: Home, conversation: Conversation) -> Path | None:
    persona = home.personas.get(conversation.persona)
    if persona is None:
        return None
    return workspaces.of_conversation(persona, conversation).directory.resolve()
