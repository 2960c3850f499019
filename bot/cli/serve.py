"""`retinue run` and `retinue chat`."""

import asyncio
import contextlib
import logging
import signal
import sys
from collections.abc import AsyncIterator
from functools import partial

from bot.app import App, open_app
from bot.channels.terminal import Terminal
from bot.cli.common import existing_home, persona_named
from bot.home import logs
from bot.store import locks

log = logging.getLogger(__name__)


def run() -> None:
    """Serve every persona until stopped."""
    logs.keep(existing_home(), "service")
    # Anthropic's SDK loads aiohttp wherever it is installed, for a transport that is never used.
    sys.modules["anthropic._vendor.httpx_aiohttp"] = None  # type: ignore[assignment]
    asyncio.run(_run())


async def _run() -> None:
    async with open_app(existing_home()) as app:
        home = app.rt.home
        if not any(map(home.token, home.personas.values())):
            if not home.settings.web.enabled:
                log.warning("No bot token is set, so only `retinue chat` reaches the team")
        elif not home.settings.owners:
            log.warning("`owners` is empty, so nobody is heard. Stop, and pair with `retinue init`")
        serving = asyncio.create_task(app.serve())
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        with contextlib.suppress(asyncio.CancelledError):
            await serving


def chat(persona: str | None = None, /) -> None:
    """Talk to a persona in the terminal, whether or not the service is running.

    Parameters
    ----------
    persona
        Its name. Without it, the secretary.
    """
    logging.basicConfig(level=logging.ERROR, format="%(levelname)s %(message)s")
    asyncio.run(_chat(persona))


async def _chat(name: str | None) -> None:
    async with open_app(existing_home()) as app:
        persona = persona_named(app.rt.home, name).name
        print(app.rt.home.say("chat.terminal", persona=persona))
        async with terminal(app, persona) as screen:
            await screen.run()


@contextlib.asynccontextmanager
async def terminal(app: App, persona: str) -> AsyncIterator[Terminal]:
    async with asyncio.TaskGroup() as group:
        standing_in = group.create_task(app.stand_in())
        yield Terminal(app.rt, persona, partial(locks.ring, app.root))
        standing_in.cancel()
