"""Fetching the files of stored events. The inbox row is the queue, so a restart goes on with it."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from bot.agent.runtime import Runtime
from bot.channels.multipart import is_fetched, uploads
from bot.channels.telegram import content
from bot.channels.telegram.account import PREFIX, Account, Address
from bot.channels.telegram.api import TelegramError
from bot.models import media
from bot.store.journal import Tx
from bot.store.rows import Event, Upload

log = logging.getLogger(__name__)

RETRY_SECONDS = (1, 3, 10, 30)
"""Only tries made while polling works count, so no outage loses a file."""
TELEGRAM_MEGABYTES = 20
AT_ONCE = 4  # in each chat


class Downloads:
    def __init__(self, rt: Runtime, accounts: Mapping[str, Account]) -> None:
        self._rt = rt
        self._accounts = accounts
        self._news = asyncio.Event()
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(AT_ONCE))
        rt.journal.listen("inbox", lambda _: self._news.set())

    async def run(self) -> None:
        running: dict[int, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._news.clear()
                wanted = {e.id: e for e in await self._rt.journal.read.inbox.waiting() if _lacks(e)}
                for number in running.keys() - wanted.keys():  # done, or dropped by `/stop`
                    running.pop(number).cancel()
                for number in sorted(wanted.keys() - running.keys()):
                    running[number] = tasks.create_task(self._fetch(wanted[number]))
                await self._news.wait()

    async def _fetch(self, event: Event) -> None:
        files = [await self._fetched(event, upload.copy()) for upload in uploads([event])]
        await self._rt.journal.write_with_retry(partial(_record, event, files))

    async def _fetched(self, event: Event, upload: Upload) -> Upload:
        """Return the upload with its path, or with the reason why it has none."""
        try:
            async with self._slots[event.place]:
                data = await self._download(Address.parse(event.place), upload)
            file = await asyncio.to_thread(media.keep, self._rt.home.root, upload["name"], data)
            upload["path"] = file["path"]
        except Exception as error:
            log.warning("A file could not be fetched: %s", error)
            if isinstance(error, TelegramError) and error.says("too big"):
                upload["megabytes"] = int(error.value) or TELEGRAM_MEGABYTES
            else:
                upload["error"] = str(error)
        return upload

    async def _download(self, place: Address, upload: Upload) -> bytes:
        tries = 0
        while account := self._accounts.get(place.bot):
            try:
                return await account.api.download(upload["id"], media.MAX_MEGABYTES)
            except TelegramError as error:
                if error.kind == "refused" or tries == len(RETRY_SECONDS):
                    raise
                await asyncio.sleep(max(RETRY_SECONDS[tries], error.value))
                tries += account.is_healthy(self._rt.journal.now())
        raise TelegramError("dead", "its bot is no longer in use")


def _lacks(event: Event) -> bool:
    return event.place.startswith(PREFIX) and not all(map(is_fetched, uploads([event])))


async def _record(event: Event, files: list[Upload], tx: Tx) -> None:
    await tx.inbox.change(event, extra=event.extra | content.as_extra(files))
