"""Failures, by issue. One that lasts is told to the owner once, and shows in /status."""

import logging

from bot.agent.runtime import Runtime
from bot.home.i18n import Phrase
from bot.store.faults import IN_STATUS, FaultPolicy, Repeat
from bot.store.journal import Tx
from bot.team.notices import notify

log = logging.getLogger(__name__)
PASSING = FaultPolicy(IN_STATUS + "linear:")
LASTING = FaultPolicy(PASSING.prefix, Repeat.WHEN_CHANGED)  # the same faults, once they need a fix
EVERYTHING = "*"
RETRY_SECONDS, LASTING_SECONDS = 60, 15 * 60


class Failures:
    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self.began: dict[str, float] = {}
        self._retries: dict[str, float] = {}

    def is_backing_off(self, name: str) -> bool:
        """Return whether it is too soon to retry after a failure."""
        rest = self._retries.get(name, 0) - self._rt.journal.now()
        return 0 < rest <= RETRY_SECONDS + 1  # longer, if the clock was set back

    async def failed(self, name: str, why: Phrase, *, lasting: bool = False) -> None:
        """Record a failure. Tell the owner if it needs a fix or has lasted for LASTING_SECONDS."""
        home, now = self._rt.home, self._rt.journal.now()
        if name not in self.began:
            log.warning("%s", why)
        age = now - self.began.setdefault(name, now)
        self._retries[name] = now + RETRY_SECONDS
        text = self._rt.journal.redact(home.say(why))

        async def report(tx: Tx) -> None:
            policy = LASTING if lasting else PASSING
            if await policy.record(tx, home, name, text):
                await notify(tx, home, "linear", home.secretary.name, text, urgent=True)

        if lasting or age >= LASTING_SECONDS:
            await self._rt.journal.write_with_retry(report)

    async def clear(self, name: str) -> None:
        """Clear a failure, so that the next one is reported."""
        self.began.pop(name, None)
        if await PASSING.is_open(self._rt.journal.read, name):
            await self._rt.journal.write_with_retry(lambda tx: PASSING.clear(tx, name))

    async def keep_only(self, names: set[str]) -> None:
        """Clear every failure but the named ones."""
        for name in {*self.began, *await PASSING.open(self._rt.journal.read)} - names:
            await self.clear(name)
