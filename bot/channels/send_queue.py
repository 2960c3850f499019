"""One task for each place that has posts waiting, so that a slow chat holds up no other."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from bot.channels.base import SendOutcome
from bot.store.journal import Journal

FIRST_WAIT = 0.5
LONGEST_WAIT = 30.0
PARKED_SECONDS = 300.0
"""How long a closed chat is left alone, unless something suggests that it works again."""


class SendQueues:
    """Decides when each place is tried.

    `send_next` tries a place's first post, and returns None if there is none.
    """

    def __init__(
        self,
        journal: Journal,
        handles: Callable[[str], bool],
        send_next: Callable[[str], Awaitable[SendOutcome | None]],
    ) -> None:
        self._journal = journal
        self._handles = handles
        self._send_next = send_next
        self._tasks: asyncio.TaskGroup | None = None
        self._added: dict[str, asyncio.Event] = {}  # for each place that has a task
        self._retry_now = asyncio.Event()  # replaced each time that it is set
        journal.listen("outbox", self._wake)

    async def run(self) -> None:
        """Keep a task going for each place with posts, until cancelled."""
        async with asyncio.TaskGroup() as self._tasks:
            try:
                while True:
                    retry_now = self._retry_now
                    for place in await self._journal.read.outbox.waiting_places():
                        self._wake(place)
                    await retry_now.wait()
            finally:
                self._tasks = None

    def _wake(self, place: str | None) -> None:
        """Note a new post for a place. With no place, have every queue try at once."""
        if place is None:
            self._retry_now.set()
            self._retry_now = asyncio.Event()
        elif place in self._added:
            self._added[place].set()
        elif self._tasks and self._handles(place):
            self._added[place] = asyncio.Event()
            self._tasks.create_task(self._drain(place))

    async def _drain(self, place: str) -> None:
        """Send a place's posts until none is left, waiting longer after each failure."""
        added = self._added[place]
        backoff = FIRST_WAIT
        try:
            while True:
                added.clear()
                retry_now = self._retry_now
                match await self._send_next(place):
                    case None if not added.is_set():
                        return
                    case SendOutcome.RETRY:
                        await _wait(retry_now, backoff)
                        backoff = min(backoff * 2, LONGEST_WAIT)
                    case SendOutcome.UNREACHABLE | SendOutcome.GONE:
                        await _wait(retry_now, PARKED_SECONDS)
                    case _:
                        backoff = FIRST_WAIT
        finally:
            del self._added[place]


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
