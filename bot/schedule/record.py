"""What the team did, from the journal, as text for a model: claims beside what was really run."""

from bot.agent import checks
from bot.gate import grants
from bot.home.home import Home
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.kinds import RunState, StageState
from bot.store.rows import Call, Chain, Conversation, Turn

ROOM = 30_000


async def work(tx: Tx, since: float) -> list[tuple[Chain, Turn]]:
    """Return the turns that are open or ended since a time, each with its chain.

    Housekeeping and the team's watch over itself are left out.
    """
    turns = [*await tx.turns.ended_since(since), *await tx.turns.open()]
    chains = {number: await tx.chains.get(number) for number in {turn.chain for turn in turns}}
    real = {n for n, c in chains.items() if not c.housekeeping and not c.state.watches}
    return [(chains[turn.chain], turn) for turn in turns if turn.chain in real]


async def of_turns(tx: Tx, home: Home, turns: list[tuple[Chain, Turn]], room: int) -> str:
    """Describe the newest turns that fit. A pipeline's run is one entry, whatever its stages."""
    entries: list[str] = []
    told: set[int] = set()
    for number, (chain, turn) in enumerate(reversed(turns)):
        conversation = await tx.conversations.get(turn.conversation)
        if conversation.kind == StageState.kind:
            conversation = await tx.conversations.parent_of(conversation)
        if conversation.kind != RunState.kind:
            entry = await _entry(tx, home, conversation, chain, turn)
        elif conversation.id not in told:
            told.add(conversation.id)
            entry = await _run_entry(tx, home, conversation)
        else:
            continue
        if (room := room - len(entry)) < 0:
            entries.append(f"({len(turns) - number} earlier turns are left out)")
            break
        entries.append(entry)
    return "\n".join(reversed(entries))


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
    if not turns:
        return ""
    sections = {
        "Turns": await of_turns(tx, home, turns, ROOM),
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
        f"{persona.name}: {command or 'any edit in its workspace'}"
        for persona in home.personas.values()
        for given in (
            persona.profile.grants,
            *(timed.grants for timed in persona.profile.schedules),
        )
        for command in grants.listed(given)
    ]


async def _memories(tx: Tx, home: Home, turns: list[tuple[Chain, Turn]]) -> str:
    lines = []
    for name in sorted({chain.persona for chain, _ in turns}):
        dates = [f"{home.local(row.at):%Y-%m-%d}" for row in await tx.revisions.newest(name, 1)]
        lines.append(f"{name}: {''.join(dates) or 'never'}")
    return "\n".join(lines)
