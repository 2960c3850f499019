"""Ending the sandboxes of tasks that are over, so that nothing outlives its task."""

from bot.agent.runtime import Runtime


async def end_finished(rt: Runtime) -> None:
    # In this order, so that a task which begins in between is not taken for a finished one.
    if not (sealed := rt.sandboxes.chains()):
        return
    live = {chain.id for chain in await rt.journal.read.chains.live()}
    for chain in sealed - live:
        await rt.sandboxes.end(chain)
