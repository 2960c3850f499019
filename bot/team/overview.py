"""What each persona is doing, and a chain as a tree."""

from dataclasses import dataclass, field
from typing import Literal

from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.store.actions import Spend
from bot.store.journal import Tx
from bot.store.kinds import DeferredState, HandOffState
from bot.store.rows import Chain
from bot.team import questions
from bot.team.activity import queued, taker


@dataclass(frozen=True)
class Status:
    """What a persona that is awake is doing."""

    activity: Literal["working", "waiting_on_others", "waiting_on_owner"]
    words: Phrase


async def states(tx: Tx, home: Home) -> dict[str, Status]:
    """Return what each persona is doing. Those that are left out are asleep.

    Waiting on the owner outranks everything else, and working outranks being queued.
    """
    found: dict[str, Status] = {}
    awaited: dict[str, dict[str, None]] = {}
    for handoff in await tx.conversations.unfinished():
        if (path := handoff.setup.requesters) and handoff.kind != "stage":
            awaited.setdefault(path[-1], {})[taker(home, handoff)] = None
            if questions.awaited(handoff) == "requester":
                awaited.setdefault(handoff.persona, {})[path[-1]] = None
    for name, others in awaited.items():
        found[name] = Status("waiting_on_others", Phrase("team.waits_on", others=", ".join(others)))
    working = Status("working", Phrase("team.working"))
    busy = [turn for turn in await tx.turns.open() if turn.not_before <= tx.now()]
    for turn in busy:
        row = await tx.conversations.get(turn.conversation)
        wait = await queued(tx, home, row, turn)
        if wait is None:
            found[row.persona] = working
        elif found.get(row.persona) is not working:
            found[row.persona] = Status("waiting_on_others", wait)
    for call in await tx.calls.running():
        found.setdefault(call.persona, working)
    for card in await tx.cards.waiting():
        found[card.persona] = Status("waiting_on_owner", Phrase("team.waits_on_you"))
    return {name: state for name, state in found.items() if name in home.personas}


@dataclass(frozen=True)
class Handoff:
    """An unfinished hand-off, as the dashboard lists it."""

    id: int  # of its conversation
    giver: str
    taker: str
    brief: str
    chain: int
    at: float


async def handoffs(tx: Tx, home: Home) -> list[Handoff]:
    """Return the unfinished hand-offs, oldest first."""
    return [
        Handoff(row.id, path[-1], taker(home, row), row.brief, row.own_chain, row.at)
        for row in sorted(await tx.conversations.unfinished(), key=lambda row: row.id)
        if (path := row.setup.requesters) and isinstance(row.state, HandOffState)
    ]


@dataclass(frozen=True)
class Node:
    """One conversation in a chain's tree."""

    id: int
    is_handoff: bool  # it can be stopped by itself
    persona: str
    kind: str
    brief: str
    outcome: str  # or "going"
    seconds: float
    spend: Spend
    children: list["Node"] = field(default_factory=list)


async def tree(tx: Tx, chain: Chain) -> list[Node]:
    """Return a chain's conversations, each under the one that asked for it."""
    turns = await tx.turns.of_chain(chain.id)
    numbers = {turn.conversation for turn in turns}
    numbers |= {row.id for row in await tx.conversations.of_chain(chain.id)}
    nodes: dict[int, Node] = {}
    roots: list[Node] = []
    for number in sorted(numbers):
        row = await tx.conversations.get(number)
        if isinstance(row.state, DeferredState):
            continue  # its calls are its parent's
        own = [turn for turn in turns if turn.conversation == number]
        spend = await tx.usage.made_by(chain.id, [number])
        first, last = (own[0], own[-1]) if row.kind == "chat" else (row, row)
        seconds = (last.ended or tx.now()) - first.at
        node = Node(
            id=row.id,
            is_handoff=isinstance(row.state, HandOffState) and row.parent is not None,
            persona=row.persona,
            kind=row.kind,
            brief=row.brief or chain.task,
            outcome=last.outcome or "going",
            seconds=seconds,
            spend=spend,
        )
        nodes[number] = node
        if row.parent in nodes:
            nodes[row.parent].children.append(node)
        else:
            roots.append(node)
    return roots
