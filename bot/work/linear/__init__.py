"""Linear as a mirror of the board. It has a task of its own, so that it holds up no tick."""

import asyncio

from bot.agent import engine
from bot.agent.runtime import Runtime
from bot.work.linear.failures import Failures


async def follow(rt: Runtime) -> None:
    """Mirror Linear whenever it is configured, until cancelled.

    Only the holder of the home's lock may run it.
    """
    while True:
        if rt.home.settings.linear:
            from bot.work.linear.poller import run_until_reconfigured

            await run_until_reconfigured(rt)
            continue
        await Failures(rt).keep_only(set())
        while not rt.home.settings.linear:
            await asyncio.sleep(engine.TICK_SECONDS)
