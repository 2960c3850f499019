"""One chain writes to a workspace at a time. It holds it for as long as it has work there."""

from pathlib import Path

from bot.agent.runtime import TurnContext, workspace_of
from bot.home.home import Home
from bot.store.journal import Tx
from bot.store.rows import Chain


async def holder(tx: Tx, ctx: TurnContext) -> Chain | None:
    """The other chain that this job must wait for."""
    return await holder_of(tx, ctx.home, ctx.workspace, ctx.chain.id)


async def holder_of(tx: Tx, home: Home, workspace: Path, asking: int) -> Chain | None:
    number = await tx.marks.get(_key(workspace))
    if number in (None, asking):
        return None
    busy = [c for c in await tx.conversations.of_chain(number) if c.ended is None]
    running = {call.turn for call in await tx.calls.running() if call.chain == number}
    for turn in await tx.turns.of_chain(number):
        if turn.ended is None or turn.id in running:
            busy.append(await tx.conversations.get(turn.conversation))
    for conversation in busy:
        persona = home.personas.get(conversation.persona)
        if persona and workspace_of(persona, conversation).resolve() == workspace.resolve():
            return await tx.chains.get(number)
    return None


async def claim(tx: Tx, ctx: TurnContext) -> bool:
    if await holder(tx, ctx):
        return False
    await tx.marks.set(_key(ctx.workspace), ctx.chain.id)
    return True


def _key(workspace: Path) -> str:
    return f"checkout:{workspace.resolve()}"
