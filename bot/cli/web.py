"""`retinue web`."""

import asyncio
import contextlib
import logging
import os
import signal

from bot.app import App, open_app
from bot.channels.web import hosting
from bot.cli.common import Refusal, existing_home
from bot.home.watch import edits
from bot.store import locks
from bot.tools.process import MARKER


def web(*, sign_out: bool = False) -> None:
    """Print a one-time sign-in link to the dashboard, and serve it unless the service does.

    Parameters
    ----------
    sign_out
        End every session and unused link instead.
    """
    if MARKER in os.environ:
        raise Refusal("A sign-in link is for the owner alone, so a persona may not run this.")
    logging.basicConfig(level=logging.ERROR, format="%(levelname)s %(message)s")
    asyncio.run(_web(sign_out))


async def _web(sign_out: bool) -> None:
    async with open_app(existing_home()) as app:
        if sign_out:
            await app.rt.journal.write_with_retry(lambda tx: tx.keys.end_all())
            print(app.rt.home.say("dashboard.ended"))
        elif hosting.is_served(app.rt):
            print(await hosting.invitation(app.rt))
        else:
            await serve(app)


async def serve(app: App) -> None:
    """Serve the dashboard until stopped, and advance turns whenever no service does."""
    try:
        async with hosting.serving(app.rt):
            standing_in = asyncio.create_task(_stand_in(app))
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, standing_in.cancel)
            print(await hosting.invitation(app.rt))
            print(app.rt.home.say("dashboard.serving"), flush=True)
            with contextlib.suppress(asyncio.CancelledError):
                await standing_in
    except hosting.CannotListenError as error:
        raise Refusal(app.rt.home.say(error.args[0])) from None


async def _stand_in(app: App) -> None:
    """Run until cancelled, and end only once every turn has stopped using the journal."""
    async with asyncio.TaskGroup() as group:
        group.create_task(app.stand_in())
        group.create_task(_follow_service(app))


async def _follow_service(app: App) -> None:
    """Reload the home after each edit while the service runs.

    When there is no service, `App.stand_in` does the reloading.
    """
    async for _ in edits(app.root):
        if locks.is_served(app.root):
            await asyncio.to_thread(app.rt.loader.reload)
