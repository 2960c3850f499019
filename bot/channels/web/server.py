"""The web application: every page's routes, behind the guard."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator

from aiohttp import web

from bot.agent.runtime import Runtime
from bot.channels.web import guard, live, traffic, view
from bot.channels.web.hosting import CannotListenError
from bot.channels.web.pages import (
    cards,
    chat,
    cost,
    lessons,
    memory,
    results,
    runs,
    search,
    stopping,
    team,
    traces,
    work,
)
from bot.home.i18n import Phrase

MAX_BYTES = 21_000_000
STOP_SECONDS = 0.5


def application(rt: Runtime) -> web.Application:
    app = web.Application(middlewares=[guard.guard], client_max_size=MAX_BYTES)
    app[view.RUNTIME], app[live.LIVE] = rt, live.Live(rt)
    app.on_response_prepare.append(guard.harden)
    for module in (
        guard,
        live,
        traffic,
        team,
        chat,
        cards,
        memory,
        search,
        lessons,
        work,
        results,
        stopping,
        runs,
        traces,
        cost,
    ):
        app.add_routes(module.routes)
    return app


@contextlib.asynccontextmanager
async def listening(rt: Runtime) -> AsyncIterator[str]:
    """Serve the dashboard, and yield the address that it listens at."""
    app, settings = application(rt), rt.home.settings.web
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=STOP_SECONDS)
    await runner.setup()
    following = asyncio.create_task(app[live.LIVE].run())
    try:
        await _bind(runner, settings.host, settings.port)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        yield f"http://{host}:{runner.addresses[0][1]}"
    finally:
        following.cancel()
        app[live.LIVE].close()
        await runner.cleanup()


async def _bind(runner: web.AppRunner, host: str, port: int) -> None:
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        trouble = Phrase("dashboard.cannot_listen", host=host, port=port, error=why)
        raise CannotListenError(trouble) from error
