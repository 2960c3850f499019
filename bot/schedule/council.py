"""The morning council: each persona with something to say adds a few lines, within a deadline."""

from collections import defaultdict

from bot.agent import lifecycle
from bot.agent.answer import NOTHING
from bot.home.home import Home
from bot.home.text import as_data, clip
from bot.home.tool_traits import Trait
from bot.schedule import record
from bot.store.journal import Tx
from bot.store.kinds import CouncilState
from bot.store.rows import Chain, Conversation, Setup, Turn

KIND = "council"
STEPS = 6
ROOM = 6000
SPEECH_CHARS = 500

BRIEF = f"""\
[It is the morning council. In at most three short lines, tell the secretary what the owner should \
know of your work: a decision that you need, a risk, a result. You can only read. If there is \
nothing, reply only {NOTHING}.]"""


async def briefs(tx: Tx, home: Home, since: float) -> dict[str, str]:
    """Return a letter for each persona that was active or has a question.

    The rest get none, and so cost nothing.
    """
    active: dict[str, list[tuple[Chain, Turn]]] = defaultdict(list)
    for chain, turn in await record.without_small_talk(tx, since):
        conversation = await tx.conversations.get(turn.conversation)
        if conversation.setup.memory and not conversation.setup.script:
            active[conversation.persona].append((chain, turn))
    letters = {}
    for name, persona in home.personas.items():
        question = persona.profile.council
        if question or name in active:
            done = await record.of_turns(tx, home, active[name], ROOM)
            parts = BRIEF, question, done and as_data("your work since the last digest", done)
            letters[name] = "\n".join(filter(None, parts))
    return letters


async def convene(tx: Tx, home: Home, digest: Conversation, letters: dict[str, str]) -> None:
    deadline = tx.now() + home.settings.digest.council_seconds
    tools = home.tools_with(Trait.READS_WORKSPACE | Trait.READS_MEMORY)
    setup = Setup(
        tools=tools, steps=STEPS, deadline=deadline, read_only=True, unattended=True, forget=True
    )
    for name, text in letters.items():
        seat = Conversation(
            persona=name, chain=digest.chain, parent=digest.id, setup=setup, state=CouncilState()
        )
        await lifecycle.begin(tx, seat, text)


async def answers(tx: Tx, digest: Conversation) -> tuple[list[str], list[str]]:
    """Return what each persona said, and the names of those who did not answer."""
    seats = [c for c in await tx.conversations.of_chain(digest.own_chain) if c.kind == KIND]
    said = [(seat.persona, seat.state_as(CouncilState).said) for seat in seats]
    absent = [seat.persona for seat in seats if seat.outcome != "done"]
    return [f"• {name}: {clip(text, SPEECH_CHARS)}" for name, text in said if text], absent
