"""Whether the service's own process reaches Telegram. Its network may differ from this shell's."""

import asyncio
import time

from bot.channels.doctor import Diagnosis
from bot.home import heartbeat_file
from bot.home.home import STATE, Home
from bot.home.i18n import Phrase
from bot.store import locks

WAIT_SECONDS = 50.0
"""Time to start, to finish one long poll of 25 seconds, and to say so."""
LOOK_SECONDS = 0.2
STALE_PULSE_SECONDS = 60


async def check_polling(home: Home) -> Diagnosis:
    """Wait until the service reports a finished poll for every bot."""
    deadline = time.monotonic() + WAIT_SECONDS
    while (silent := _not_polling(home)) and time.monotonic() < deadline:
        await asyncio.sleep(LOOK_SECONDS)
    logs = home.root / STATE / "logs"
    if not silent:
        return Diagnosis("✓", Phrase("live.polling"))
    if not locks.is_served(home.root):
        return Diagnosis("✗", Phrase("live.not_started", logs=logs))
    return Diagnosis("✗", Phrase("live.not_polling", personas=", ".join(silent), logs=logs))


def _not_polling(home: Home) -> list[str]:
    beaten, _ = heartbeat_file.last(home.root)
    alive = locks.is_served(home.root) and time.time() - beaten < STALE_PULSE_SECONDS
    polling = heartbeat_file.polling(home.root) if alive else []
    return sorted(set(home.bots.values()) - set(polling))
