"""One chain writes to a workspace at a time. It holds it for as long as it has work there."""

from bot.agent.runtime import Job, workspace_of
from bot.store.journal import Tx
from bot.store.rows import Chain


async def holder(tx: Tx, job: Job) -> Chain | None:
    """The other chain that this job must wait for."""
    number = await tx.marks.get(_key(job))
    if number in (None, job.chain.id):
        return None
    busy = [c for c in await tx.conversations.of_chain(number) if c.ended is None]
    running = {call.turn for call in await tx.calls.running() if call.chain == number}
    for turn in await tx.turns.of_chain(number):
        if turn.ended is None or turn.id in running:
            busy.append(await tx.conversations.get(turn.conversation))
    for conversation in busy:
        persona = job.home.personas.get(conversation.persona)
        if persona and workspace_of(persona, conversation).resolve() == job.workspace.resolve():
            return await tx.chains.get(number)
    return None


async def claim(tx: Tx, job: Job) -> bool:
    if await holder(tx, job):
        return False
    await tx.marks.set(_key(job), job.chain.id)
    return True


def _key(job: Job) -> str:
    return f"checkout:{job.workspace.resolve()}"
