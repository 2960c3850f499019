"""Reporting a fault once: the record of which faults the owner has already been told about.

Record a fault in the transaction that tells of it, so that a crash neither loses nor repeats it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from bot.home.home import Home
from bot.store.journal import Tx

IN_STATUS = "trouble:"
"""While a fault lasts, `/status` shows its text if its policy's prefix begins with this."""


class Repeat(Enum):
    """When a fault that has not been cleared is reported again."""

    NEVER = auto()
    WHEN_CHANGED = auto()
    DAILY = auto()


@dataclass(frozen=True)
class FaultPolicy:
    """One family of faults, such as servers that are down. Each fault in it has a name."""

    prefix: str  # of the keys that it is stored under
    repeat: Repeat = Repeat.NEVER

    async def is_news(self, tx: Tx, home: Home, name: str, detail: object = True) -> bool:
        """Return whether the owner should be told of this fault now. It writes nothing."""
        known = await tx.key_values.get(self.prefix + name)
        if known is None:
            return True
        return self.repeat is not Repeat.NEVER and known != self._stamp(tx, home, detail)

    async def record(self, tx: Tx, home: Home, name: str, detail: object = True) -> bool:
        """Record a fault, and return whether the caller should tell the owner of it."""
        if not await self.is_news(tx, home, name, detail):
            return False
        await tx.key_values.set(self.prefix + name, self._stamp(tx, home, detail))
        return True

    async def clear(self, tx: Tx, name: str) -> None:
        """Record that a fault is over, so that it is reported if it comes back."""
        await tx.key_values.remove(self.prefix + name)

    async def is_open(self, tx: Tx, name: str) -> bool:
        return await tx.key_values.get(self.prefix + name) is not None

    async def open(self, tx: Tx) -> dict[str, Any]:
        """Return the detail of each fault that was reported and is not over, by name."""
        return await tx.key_values.under(self.prefix)

    async def record_all(self, tx: Tx, home: Home, names: Iterable[str]) -> list[str]:
        """Record every fault that a scan found and clear the rest. Return those to tell of."""
        found = dict.fromkeys(names)
        for name in (await self.open(tx)).keys() - found.keys():
            await self.clear(tx, name)
        return [name for name in found if await self.record(tx, home, name)]

    def _stamp(self, tx: Tx, home: Home, detail: object) -> object:
        if self.repeat is Repeat.DAILY:
            return home.local(tx.now()).date().isoformat()
        return detail
