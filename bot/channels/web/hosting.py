"""Who serves the dashboard, and the link to it. Nothing here needs aiohttp or Jinja."""

import asyncio
import contextlib
import importlib
import logging
from collections.abc import AsyncIterator
from functools import partial

from filelock import FileLock, Timeout

from bot.agent.runtime import Runtime
from bot.home.home import STATE
from bot.home.i18n import Phrase
from bot.store.faults import IN_STATUS, FaultPolicy, Repeat
from bot.store.journal import Tx
from bot.store.keys import SECONDS
from bot.team.notices import notify

log = logging.getLogger(__name__)
ADDRESS = "keep:address"
FAULTS = FaultPolicy(IN_STATUS, Repeat.WHEN_CHANGED)
FAULT_NAME = "keep"
RETRY_SECONDS = 5.0
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class CannotListenError(Exception):
    """The server could not open its port. The argument is the phrase that says why."""


def _lock(rt: Runtime) -> FileLock:
    (folder := rt.loader.root / STATE).mkdir(mode=0o700, exist_ok=True)
    return FileLock(folder / "web.lock", thread_local=False)


def is_served(rt: Runtime) -> bool:
    """Return whether the service or `retinue web` is serving the dashboard."""
    try:
        with _lock(rt).acquire(timeout=0):
            return False
    except Timeout:
        return True


async def link(rt: Runtime) -> str:
    """Issue a sign-in link.

    The key follows a `#`, so it reaches no proxy, access log or link preview.
    """
    async with rt.journal.write() as tx:
        address = rt.home.settings.web.url or await tx.key_values.get(ADDRESS)
        return f"{address}/enter#{await tx.keys.issue('link')}"


async def invitation(rt: Runtime) -> str:
    return rt.home.say("dashboard.link", minutes=SECONDS["link"] // 60, link=await link(rt))


@contextlib.asynccontextmanager
async def serving(rt: Runtime) -> AsyncIterator[None]:
    server = await asyncio.to_thread(importlib.import_module, "bot.channels.web.server")
    async with server.listening(rt) as address:
        await rt.journal.write_with_retry(lambda tx: tx.key_values.set(ADDRESS, address))
        with _lock(rt).acquire(timeout=0.5):  # long enough for `is_served` to let go
            log.info("The dashboard is at %s", address)
            yield


async def follow_settings(rt: Runtime) -> None:
    """Serve the dashboard while `web.enabled` is set. No failure here stops anything else."""
    changed = asyncio.Event()
    rt.journal.listen("home", lambda _: changed.set())
    while True:
        wanted = _wanted(rt)
        try:
            if wanted and is_served(rt):  # by `retinue web`, until that is stopped
                await asyncio.sleep(RETRY_SECONDS)
                continue
            async with serving(rt) if wanted else contextlib.nullcontext():
                await _report(rt, None)
                while _wanted(rt) == wanted:
                    await changed.wait()
                    changed.clear()
        except Exception as error:
            known = isinstance(error, CannotListenError)
            await _report(
                rt, error.args[0] if known else Phrase("dashboard.failed", error=repr(error))
            )
            await asyncio.sleep(RETRY_SECONDS)


def _wanted(rt: Runtime) -> tuple[str, int] | None:
    web = rt.home.settings.web
    return (web.host, web.port) if web.enabled else None


async def _report(rt: Runtime, trouble: Phrase | None) -> None:
    """Tell the owner once why the dashboard is not served. With no `trouble`, clear the fault."""
    if trouble is None:
        if await FAULTS.is_open(rt.journal.read, FAULT_NAME):
            await rt.journal.write_with_retry(lambda tx: FAULTS.clear(tx, FAULT_NAME))
    elif await FAULTS.is_news(rt.journal.read, rt.home, FAULT_NAME, rt.home.say(trouble)):
        await rt.journal.write_with_retry(partial(_record, rt, rt.home.say(trouble)))


async def _record(rt: Runtime, trouble: str, tx: Tx) -> None:
    if await FAULTS.record(tx, rt.home, FAULT_NAME, trouble):
        log.warning("%s", trouble)
        await notify(tx, rt.home, "web", rt.home.secretary.name, trouble, urgent=True)
