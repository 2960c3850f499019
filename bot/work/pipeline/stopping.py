"""Stopping one run."""

from bot.agent import lifecycle
from bot.work.pipeline import flow
from bot.work.pipeline.run import Run


def is_whole_chain(run: Run) -> bool:
    """Return whether a run has its chain to itself.

    One that a persona or the board started may share it with other work.
    """
    return run.state.recipient not in ("requester", "board")


async def stop(run: Run) -> None:
    """End a run and its stages. Whoever started it hears of it, and their other work goes on."""
    tx = run.tx
    if is_whole_chain(run):
        await lifecycle.stop_chain(tx, run.home, run.chain)
        return
    for step in (await tx.conversations.family(run.row, run.chain.id))[1:]:
        if step.ended is None:
            await lifecycle.end_conversation(tx, run.home, step, "stopped")
        for call in await tx.calls.in_background(step.id):
            tx.signal("kill", call.marker)
    run = await Run.load(tx, run.home, run.row.id)
    await flow.finish(run, "failed", "The owner stopped it. Do not start it again.")
