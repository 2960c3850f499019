"""What the team did, from the journal, as text for a model: claims beside what was really run."""

from bot.gate import grants
from bot.home.home import Home
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.rows import Chain, Turn

ROOM = 30_000
HOUSEKEEPING = ("writeback", "digest")


async def work(tx: Tx, since: float) -> list[tuple[Chain, Turn]]:
    """Turns that are open or have ended since then, without the team's watch over itself."""
    turns = [*await tx.turns.ended_since(since), *await tx.turns.open()]
    chains = {number: await tx.chains.get(number) for number in {turn.chain for turn in turns}}
    real = {
        n for n, c in chains.items() if c.origin not in HOUSEKEEPING and not c.state.get("watches")
    }
    return [(chains[turn.chain], turn) for turn in turns if turn.chain in real]


async def of_turns(tx: Tx, home: Home, turns: list[tuple[Chain, Turn]], room: int) -> str:
    """The newest that fit."""
    entries: list[str] = []
    for chain, turn in reversed(turns):
        if (room := room - len(entry := await _entry(tx, home, chain, turn))) < 0:
            entries.append(f"({len(turns) - len(entries)} earlier turns are left out)")
            break
        entries.append(entry)
    return "\n".join(reversed(entries))


async def _entry(tx: Tx, home: Home, chain: Chain, turn: Turn) -> str:
    talk = await tx.conversations.get(turn.conversation)
    task = clip(talk.brief or chain.task, 160)
    lines = [
        f"{home.local(turn.at):%Y-%m-%d %H:%M} {talk.persona}, {turn.outcome or 'going'}: {task}"
    ]
    calls = [call for call in await tx.calls.of_turn(turn.id) if call.effect or call.card]
    for call in calls[-6:]:
        outcome = call.verdict or "waiting for the owner"
        lines.append(f"  call: {clip(call.summary, 100)} ({outcome}{', FAILED' * call.failed})")
    if said := await tx.messages.reply_in(turn):
        lines.append(f"  said: {clip(said, 300)}")
    return "\n".join(lines)


async def of_team(tx: Tx, home: Home, since: float) -> str:
    """Empty if nothing has happened."""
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
