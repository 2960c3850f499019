"""What a channel is.

A channel adds what owners say to the inbox, as `Event` rows, and sends the posts that `delivery`
hands it. A place is the channel's name, a colon, and the channel's own address for a chat.
"""

import asyncio
from collections.abc import Mapping
from enum import Enum, auto
from typing import ClassVar, Protocol

from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.message_limits import MessageLimits
from bot.store.rows import Post


class SendOutcome(Enum):
    """What came of one attempt to send a post."""

    SENT = auto()  # it arrived; delivery marks it as sent
    RECORDED = auto()  # the channel stored any progress itself; read the queue again at once
    RETRY = auto()  # a passing failure; try again after a growing wait
    UNREACHABLE = auto()  # the chat is closed for now; posts for `OWNER` go elsewhere
    GONE = auto()  # the chat will never open again; all of its posts go elsewhere


class UndeliverableError(Exception):
    """This post can never be sent, although its chat works. The message says why."""


class Channel(Protocol):
    """Shows posts to an owner."""

    name: ClassVar[str]
    limits: ClassVar[MessageLimits]

    def owns(self, place: str) -> bool:
        """Return whether this channel sends the posts for a place."""
        return place.startswith(f"{self.name}:")

    def owner_place(self, persona: str) -> str | None:
        """Return where a persona can reach the first owner here, or None if it cannot now."""

    async def send(self, post: Post, following: list[Post]) -> SendOutcome:
        """Try once to send a post. Raise `UndeliverableError` to give it up.

        `following` are the next posts for the same place, for a channel that can merge them. A post
        that `replaces` another and has no body changes only that one's buttons.
        """


class ServiceChannel(Channel, Protocol):
    """A channel that the service runs, and that reaches an owner who is away.

    When a closed chat may work again, `journal.signal("outbox")` has its posts tried at once.
    """

    started: asyncio.Event  # set by `run`, once `owner_place` and `send` can be used

    def __init__(self, rt: Runtime) -> None: ...

    @staticmethod
    def is_set_up(home: Home) -> bool:
        """Return whether the home's files give this channel an owner to reach."""

    async def run(self) -> None:
        """Receive messages and taps until cancelled."""

    def last_polls(self) -> Mapping[str, float]:
        """Return when each connection last finished a poll, by persona, for the watchdog."""
        return {}
