"""A second process that speaks when the service cannot. It needs no model and no `state.db`."""

import asyncio
import contextlib
import json
import logging
import os
import shutil
import time
from collections.abc import Callable

import httpx

from bot.channels.telegram.api import Api, TelegramError
from bot.home import heartbeat_file
from bot.home.home import STATE, Home
from bot.home.i18n import Phrase
from bot.home.loader import Loader
from bot.store import locks, migrate, witness

log = logging.getLogger(__name__)

CHECK_SECONDS = 20.0
HUNG_SECONDS = 120
CALL_SECONDS = 10
RECORD_BYTES = 256
REPEAT_SECONDS = 86400


def troubles(home: Home, now: float) -> dict[str, Phrase]:
    """Return what is wrong, each under a name that lasts as long as the outage."""
    if not any((home.root / name).exists() for name in ("config.yaml", "state.db")):
        return {"service": Phrase("accident.home_gone", home=home.root)}
    last_heartbeat, reported = heartbeat_file.last(home.root)
    found = {}
    if (free := shutil.disk_usage(home.root).free // 2**20) < home.settings.watchdog.disk_mb:
        found["disk"] = Phrase("watchdog.disk", free=free)
    if not locks.is_served(home.root):
        try:
            migrate.check(home.root / "state.db")
        except migrate.StoreError:
            found["journal"] = Phrase("watchdog.journal")
        return found | {"service": Phrase("watchdog.dead")}
    if witness.is_deleted(home.root) or witness.rescue_copy(home.root).exists():
        return found | {"journal": Phrase("watchdog.journal")}
    if abs(now - last_heartbeat) > HUNG_SECONDS or ["inbox", ""] in reported:
        return found | {"service": Phrase("watchdog.hung")}
    for kind, _ in reported:
        names = ", ".join(who for other, who in reported if other == kind)
        found[kind] = Phrase(f"watchdog.{kind}", names=names[:500])
    return found


class Watchdog:
    def __init__(self, loader: Loader, now: Callable[[], float] = time.time) -> None:
        self._loader = loader
        self._now = now
        self._record = loader.root / STATE / "watchdog.json"
        self._reported: set[str] = set()
        with contextlib.suppress(OSError, ValueError):
            self._reported = set(json.loads(self._record.read_bytes()))

    async def run(self) -> None:
        """Check for ever.

        A problem must be seen twice in a row, so a restart or a waking laptop raises no alarm.
        """
        suspects: dict[str, Phrase] = {}
        while True:
            try:
                suspects = await self.check(set(suspects))
            except Exception:  # nothing watches the watchdog
                log.exception("The check failed")
            await asyncio.sleep(CHECK_SECONDS)

    async def check(self, suspects: set[str] | None = None) -> dict[str, Phrase]:
        """Tell the owner of problems that began or ended, and return all that there are now.

        With `suspects`, a new problem is reported only if it is among them.
        """
        home = self._loader.reload()
        found = troubles(home, self._now())
        fresh = {
            name for name in found.keys() - self._reported if suspects is None or name in suspects
        }
        over = self._reported - found.keys()
        if "service" in found:  # while it is down, nothing can be said of its parts
            over &= {"disk"}
        phrases = [found[name] for name in sorted(fresh)]
        phrases += [Phrase(f"watchdog.{name}_over") for name in sorted(over)]
        silent = not fresh and home.is_quiet(self._now())  # a recovery is no emergency
        if phrases and await _tell(home, "\n".join(map(home.say, phrases)), silent=silent):
            self._reported = self._reported - over | fresh
        self._save()
        if not found and home.settings.watchdog.ping_url:
            await _ping(home.settings.watchdog.ping_url)
        return found

    def _save(self) -> None:
        """Save which problems were reported, padded and in place, which works on a full disk."""
        data = json.dumps(sorted(self._reported)).encode().ljust(RECORD_BYTES)
        with contextlib.suppress(OSError):
            if not self._record.exists() or self._record.read_bytes() != data:
                descriptor = os.open(self._record, os.O_WRONLY | os.O_CREAT, 0o600)
                with os.fdopen(descriptor, "wb") as file:
                    file.write(data)


async def report_failed_start(home: Home, error: str) -> None:
    """Tell the owner that the journal stopped the service.

    A service manager starts it again and again, so the same error is told once a day.
    """
    stamp = home.root / STATE / "journal-alert"
    with contextlib.suppress(OSError):
        is_recent = abs(time.time() - stamp.stat().st_mtime) < REPEAT_SECONDS
        if is_recent and stamp.read_text(encoding="utf-8") == error:
            return
    if await _tell(home, home.say("accident.journal_damaged", error=error[:300])):
        with contextlib.suppress(OSError):
            stamp.write_text(error, encoding="utf-8")


async def _tell(home: Home, text: str, *, silent: bool = False) -> bool:
    """Send the owner an alert, through the secretary's bot or else any other.

    Return True if it was sent, or if there is no bot to send it.
    """
    log.warning("%s", text)
    tokens = sorted(home.bots, key=lambda token: home.bots[token] != home.secretary.name)
    if not home.settings.owners:
        return not tokens
    for token in tokens:
        api = Api(token, home.settings.telegram.api_url)
        try:
            await api.call(
                "sendMessage",
                CALL_SECONDS,
                chat_id=home.settings.owners[0],
                text=text,
                disable_notification=silent,
            )
            return True
        except TelegramError as error:
            log.warning("The bot of %s could not carry the alert: %s", home.bots[token], error)
            if error.kind == "network":
                break
        finally:
            await api.close()
    return not tokens


async def _ping(url: str) -> None:
    try:
        async with httpx.AsyncClient(timeout=CALL_SECONDS) as client:
            await client.get(url)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        log.warning("The ping failed: %s", type(error).__name__)
