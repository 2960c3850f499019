"""Loop limits. They count hand-offs in the journal, so no wording or restart resets them."""

import unicodedata
from dataclasses import replace

from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import fold
from bot.store.journal import Tx
from bot.store.kinds import HandOffState, RunState
from bot.store.rows import Button, Chain, Conversation, Notice
from bot.team.notices import notify

HOUR = 3600


async def tripped(tx: Tx, home: Home, chain: Chain, handoff: Conversation) -> Phrase | None:
    """Return the limit that this hand-off would exceed, if any.

    Counts start again after the owner's Continue.
    """
    limits, path = home.settings.delegation, handoff.setup.requesters
    floor = chain.state.continued_after
    earlier = [c for c in await tx.conversations.of_chain(chain.id) if _counts(c, floor)]
    first_turn = (await tx.turns.of_chain(chain.id))[0].id
    later = [c for c in (*earlier, handoff) if c.state_as(HandOffState).calling_turn != first_turn]
    if len(later) > limits.per_chain:
        return Phrase("team.limit_chain", limit=limits.per_chain)
    if any(_identity(c) == _identity(handoff) for c in earlier):
        return Phrase("team.limit_repeat", persona=receiver(handoff))
    if handoff.kind != "task":
        return None
    if handoff.persona in path:
        return Phrase("team.limit_path", persona=handoff.persona)
    if len(path) > limits.depth:
        return Phrase("team.limit_depth", limit=limits.depth)
    if sum(_pair(c) == _pair(handoff) for c in earlier) >= limits.per_pair:
        return Phrase("team.limit_pair", limit=limits.per_pair)
    recent = [c for c in await tx.conversations.since("task", tx.now() - HOUR) if _counts(c, floor)]
    if sum(_pair(c) == _pair(handoff) for c in recent) >= limits.per_pair_hourly:
        return Phrase("team.limit_hourly", limit=limits.per_pair_hourly)
    return None


def _counts(conversation: Conversation, floor: int) -> bool:
    state = conversation.state
    return isinstance(state, HandOffState) and state.counted and conversation.id > floor


def _pair(handoff: Conversation) -> set[str]:
    return {handoff.persona, handoff.setup.requesters[-1]}


def _identity(handoff: Conversation) -> tuple[object, ...]:
    """Return the values by which two hand-offs count as the same task.

    The same words for another project, model or pipeline are another task, whoever asks.
    """
    spaced = (" " if unicodedata.category(c).startswith("P") else c for c in fold(handoff.brief))
    words = "".join(spaced).split()
    state = handoff.state_as(HandOffState)
    pipeline = state.pipeline if isinstance(state, RunState) else None
    where = handoff.setup.workspace, handoff.setup.model, pipeline
    return handoff.kind, handoff.persona, where, words, state.files_digest


def receiver(handoff: Conversation) -> Phrase | str:
    if isinstance(handoff.state, RunState):
        return Phrase("pipeline.named", name=handoff.state.pipeline)
    return Phrase("team.oneshot") if handoff.kind == "oneshot" else handoff.persona


async def report(tx: Tx, home: Home, chain: Chain, handoff: Conversation, why: Phrase) -> None:
    """Tell the owner once for each chain, and keep the refused hand-off for their Continue."""
    if chain.state.refused:
        return
    await tx.chains.set_state(chain, replace(chain.state, refused=handoff))
    requester = handoff.setup.requesters[-1]
    text = home.say("team.loop", requester=requester, persona=receiver(handoff), why=why)
    command = f"/continue {chain.id}"
    buttons = [Button(label=home.say("team.continue"), command=command)]
    if chain.origin == "owner":
        await tx.outbox.say(chain.place, chain.persona, text, buttons=buttons)
        await tx.notices.add(Notice(kind="loop", persona=requester, text=text, sent=True))
    else:  # it may wait for the digest, which has no room for its button
        text = f"{text} ({command})"
        await notify(tx, home, "loop", requester, text, urgent=True, buttons=buttons)


async def lift(tx: Tx, chain: Chain) -> Conversation | None:
    """Give a chain a fresh allowance. Returns the hand-off that was refused, if one is waiting."""
    refused = chain.state.refused
    if chain.stopped or not refused:
        return None
    newest = await tx.conversations.newest()
    state = replace(chain.state, refused=None, continued_after=newest, continued_at=tx.now())
    await tx.chains.set_state(chain, state)
    await tx.outbox.withdraw_buttons(f"/continue {chain.id}", since=chain.at)
    return refused
