"""The dashboard's sign-in links and sessions. Only a hash of each is stored."""

import hashlib
import re
import secrets
from typing import Literal

from bot.store.messaging import LINK_PREFIX, KeyValues
from bot.store.table import Session

Kind = Literal["link", "session"]
SECONDS: dict[Kind, int] = {"link": 600, "session": 30 * 86400}
KEY_PATTERN = re.compile(r"[\w-]{1,100}", re.ASCII)


class Keys:
    """Issues and checks keys. Each is stored as a mark whose value is its expiry time."""

    def __init__(self, session: Session) -> None:
        self._marks = KeyValues(session)
        self._now = session.now

    async def issue(self, kind: Kind) -> str:
        """Return a new key, and remove the expired ones."""
        for name, expires in (await self._marks.under("key:")).items():
            if expires <= self._now():
                await self._marks.remove(f"key:{name}")
        key = LINK_PREFIX + secrets.token_hex(24)
        await self._marks.set(_mark(kind, key), self._now() + SECONDS[kind])
        return key

    async def holds(self, kind: Kind, key: str) -> bool:
        """Return whether a key was issued and has not expired."""
        expires: float = (
            await self._marks.get(_mark(kind, key), 0) if KEY_PATTERN.fullmatch(key) else 0
        )
        return self._now() < expires

    async def end(self, kind: Kind, key: str) -> None:
        await self._marks.remove(_mark(kind, key))

    async def end_all(self) -> None:
        for name in await self._marks.under("key:"):
            await self._marks.remove(f"key:{name}")


def _mark(kind: Kind, key: str) -> str:
    return f"key:{kind}:{hashlib.sha256(key.encode()).hexdigest()}"
