"""What the team did, from the journal, as text for a model: claims beside what was really run."""

from collections.abc import Sequence

from bot.agent import checks
from bot.gate import grants
from bot.home.home import Home
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.kinds import RunState, StageState
from bot.store.rows import Call, Chain, Conversation, Turn

ROOM = 30_000
LONGEST_RUN = 30 * 86400
TALKING = ("remember", "recall", "ask")
"""Tools that a persona uses in the course of mere conversation."""


async def work(tx: Tx, since: float) -> list[tuple[Chain, Turn]]:
    """Return the turns that are open or ended since a time, each with its chain.

    Housekeeping and the team's watch over itself are left out.
    """
    turns = [*await tx.turns.ended_since(since), *await tx.turns.open()]
    chains = {number: await tx.chains.get(number) for number in {turn.chain for turn in turns}}
    real = {n for n, c in chains.items() if not c.housekeeping and not c.state.watches}
    return [(chains[turn.chain], turn) for turn in turns if turn.chain in real]


async def without_small_talk(tx: Tx, since: float) -> list[tuple[Chain, Turn]]:
    """Return `work`, less the chats' turns that only talked and did not fail."""
    turns = await work(tx, since)
    return [(chain, turn) for chain, turn in turns if not await _only_talked(tx, chain, turn)]


async def _only_talked(tx: Tx, chain: Chain, turn: Turn) -> bool:
    if turn.outcome == "failed" or (await tx.conversations.get(turn.conversation)).kind != "chat":
        return False
    return all(call.tool in TALKING for call in await tx.calls.of_chain(chain.id))


async def runs(tx: Tx, since: float) -> list[Conversation]:
    """Return the runs that are under way or ended since a time. Some take no turn at all."""
    return [
        run
        for run in await tx.conversations.since(RunState.kind, since - LONGEST_RUN)
        if (run.ended is None or run.ended > since)
        and not (await tx.chains.get(run.own_chain)).state.watches
    ]


async def of_turns(
    tx: Tx,
    home: Home,
    turns: list[tuple[Chain, Turn]],
    room: int,
    more_runs: Sequence[Conversation] = (),
) -> str:
    """Describe the newest work that fits. A pipeline's run is one entry, whatever its stages."""
    found = {run.id: run for run in more_runs}
    items: list[Conversation | tuple[Conversation, Chain, Turn]] = []
    for chain, turn in turns:
        conversation = await tx.conversations.get(turn.conversation)
        if conversation.kind == StageState.kind:
            run = await tx.conversations.parent_of(conversation)
            found[run.id] = run
        else:
            items.append((conversation, chain, turn))
    items += found.values()
    items.sort(key=lambda item: _last_moved(item[2] if isinstance(item, tuple) else item, tx.now()))
    entries: list[str] = []
    for number, item in enumerate(reversed(items)):
        if isinstance(item, tuple):
            entry = await _entry(tx, home, *item)
        else:
            entry = await _run_entry(tx, home, item)
        if (room := room - len(entry)) < 0:
            entries.append(f"({len(items) - number} earlier turns are left out)")
            break
        entries.append(entry)
    return "\n".join(reversed(entries))


def _last_moved(work: Turn | Conversation, now: float) -> float:
    return work.ended or now


async def _entry(tx: Tx, home: Home, conversation: Conversation, chain: Chain, turn: Turn) -> str:
    head = _head(home, turn, conversation.persona, conversation.brief or chain.task)
    return _lines(head, await tx.calls.of_turn(turn.id), await tx.messages.reply_in(turn))


async def _run_entry(tx: Tx, home: Home, run: Conversation) -> str:
    state = run.state_as(RunState)
    head = _head(home, run, run.persona, f"pipeline {state.pipeline}: {run.brief}")
    return _lines(head, await checks.of_work(tx, run), state.result)


def _head(home: Home, work: Turn | Conversation, persona: str, task: str) -> str:
    when = f"{home.local(work.at):%Y-%m-%d %H:%M}"
    return f"{when} {persona}, {work.outcome or 'going'}: {clip(task, 160)}"


def _lines(head: str, calls: list[Call], said: str) -> str:
    lines = [head]
    for call in [call for call in calls if call.effect or call.card][-6:]:
        outcome = call.verdict or "waiting for the owner"
        lines.append(
            f"  call: {clip(call.summary, 100)} ({outcome}{', FAILED' if call.failed else ''})"
        )
    if said:
        lines.append(f"  said: {clip(said, 300)}")
    return "\n".join(lines)


async def of_team(tx: Tx, home: Home, since: float) -> str:
    """Describe the team's work since a time. The text is empty if nothing has happened."""
    turns = [(chain, turn) for chain, turn in await work(tx, since) if turn.ended]
    moved = [run for run in await runs(tx, since) if run.ended or run.at > since]
    if not turns and not moved:
        return ""
    sections = {
        "Turns": await of_turns(tx, home, turns, ROOM, moved),
        "Notices": "\n".join(clip(n.text, 200) for n in (await tx.notices.since(since))[-30:]),
        "Failing schedules": "\n".join(
            f"{row.persona}, {row.timed.name}: {row.failures} failures in a row"
            for row in await tx.schedules.all()
            if row.failures
        ),
        "Standing grants": "\n".join(_grants(home)),
        "The last change to each active persona's memory": await _memories(tx, home, turns),
    }
    return "\n\n".join(f"# {title}\n{text[:ROOM]}" for title, text in sections.items() if text)


def _grants(home: Home) -> list[str]:
    return [
        f"{persona.name}: {what}"
        for persona in home.personas.values()
        for given in (
            persona.profile.grants,
            *(timed.grants for timed in persona.profile.schedules),
        )
        for what in grants.worded(home, given)
    ]


async def _memories(tx: Tx, home: Home, turns: list[tuple[Chain, Turn]]) -> str:
    lines = []
    for name in sorted({chain.persona for chain, _ in turns}):
        dates = [f"{home.local(row.at):%Y-%m-%d}" for row in await tx.revisions.newest(name, 1)]
        lines.append(f"{name}: {''.join(dates) or 'never'}")
    return "\n".join(lines)
