"""`retinue watchdog`."""

import asyncio
import sys

from bot.cli.common import existing_home
from bot.home import logs
from bot.home.loader import Loader
from bot.watchdog import Watchdog


def watchdog(*, once: bool = False) -> None:
    """Tell the owner when the service is dead, hung or stuck, and again when it recovers.

    Parameters
    ----------
    once
        Check once, and exit non-zero unless all is well.
    """
    loader = Loader(existing_home(), lenient=True)
    logs.keep(loader.root, "watchdog")
    with logs.redacting(loader.redact):
        dog = Watchdog(loader)
        found = asyncio.run(dog.check() if once else dog.run()) or {}
    print("\n".join(map(loader.now.say, found.values())) or "The service is healthy.")
    sys.exit(bool(found))
