"""`retinue run` and `retinue chat`."""

import asyncio
import contextlib
import gc
import logging
import resource
import signal
import sys
from collections.abc import AsyncIterator
from functools import partial

from bot import watchdog
from bot.app import App, open_app
from bot.channels.terminal import Terminal
from bot.cli.common import existing_home, persona_named
from bot.home import logs
from bot.home.loader import Loader
from bot.store import locks
from bot.store.migrate import JOURNAL_ERRORS, StoreError

log = logging.getLogger(__name__)
OPEN_FILES = 8192


def run() -> None:
    """Serve every persona until stopped."""
    logs.keep(existing_home(), "service")
    _allow_sockets()
    sys.setswitchinterval(0.001)  # how long a busy thread can keep the event loop waiting
    try:
        asyncio.run(_run())
    except* JOURNAL_ERRORS as errors:
        error: BaseException = errors
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        home = Loader(existing_home(), lenient=True).now
        asyncio.run(watchdog.report_failed_start(home, str(error)))
        raise StoreError(f"The journal, state.db, cannot be used: {error}") from None


def _allow_sockets() -> None:
    """Raise the limit on open files.

    Each bot holds up to three sockets, and a process may begin with a limit as low as 256.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _freeze_heap() -> None:
    """Exclude what is loaded by now from garbage collection.

    It stays in memory anyway. Without it collections are short, so they can be frequent.
    """
    gc.collect(1)
    gc.freeze()
    gc.collect()
    gc.set_threshold(1000)


async def _run() -> None:
    async with open_app(existing_home()) as app:
        home = app.rt.home
        if not any(map(home.token, home.personas.values())):
            if not home.settings.web.enabled:
                log.warning("No bot token is set, so only `retinue chat` reaches the team")
        elif not home.settings.owners:
            log.warning("`owners` is empty, so nobody is heard. Stop, and pair with `retinue init`")
        serving = asyncio.create_task(app.serve(_freeze_heap))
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
