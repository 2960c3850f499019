"""Long polling for one bot: an update is stored before the next poll confirms it."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable

from bot.agent.runtime import Runtime
from bot.channels.telegram import intake, secret_messages, stop_button, topics
from bot.channels.telegram.account import Account, Address
from bot.channels.telegram.api import TelegramError
from bot.home.i18n import Phrase
from bot.store.journal import Tx
from bot.store.migrate import StoreError
from bot.store.rows import Event, Json

log = logging.getLogger(__name__)

POLL_SECONDS = 25
GRACE_SECONDS = 10.0
FIRST_WAIT, LONGEST_WAIT = 1.0, 60.0
PROFILE_SECONDS = 600
CALM_SECONDS = 3600
"""Two pollers take turns at winning, so one good poll does not end a conflict."""

Report = Callable[[str, Phrase | None], Awaitable[None]]
"""Tells the owner of a named trouble, once. None says that it is over."""


class UpdatePoller:
    def __init__(
        self, rt: Runtime, account: Account, report: Report, revived: Callable[[], None]
    ) -> None:
        self._rt = rt
        self._account = account
        self._report = report
        self._revived = revived
        self._offset: int | None = None
        self._has_polled = False
        self._profiled = self._conflicted = -float("inf")
        self.started = asyncio.Event()

    async def run(self) -> None:
        wait = FIRST_WAIT
        while True:
            try:
                await self._poll()
                wait = FIRST_WAIT
                continue
            except TelegramError as error:
                with contextlib.suppress(TelegramError):
                    await self._failed(error)
                pause = max(wait, error.value)
            except StoreError:
                pause = FIRST_WAIT  # nothing was confirmed, so Telegram will send it again
            except Exception:
                log.exception("Polling for %s failed", self._account.persona)
                pause = wait
            self._offset = None  # it may be stale after a long outage, and repeats are harmless
            self.started.set()
            await asyncio.sleep(pause)
            wait = min(wait * 2, LONGEST_WAIT)

    async def _poll(self) -> None:
        account, api = self._account, self._account.api
        if account.dead or time.monotonic() - self._profiled > PROFILE_SECONDS:
            account.me, self._profiled = await api.call("getMe"), time.monotonic()
            account.dead = False
            self._revived()
            await self._report(f"dead:{api.id}", None)
        self.started.set()
        wanted = {"offset": self._offset, "allowed_updates": [*intake.UPDATES, stop_button.UPDATE]}
        # The first poll does not wait, so that doctor and the wizard see at once that it works.
        wait = POLL_SECONDS if self._has_polled else 0
        updates = await api.call("getUpdates", POLL_SECONDS + GRACE_SECONDS, timeout=wait, **wanted)
        self._has_polled = True
        account.polled = self._rt.journal.now()
        if updates:
            await self._store(updates)
        # After an idle week ids may start lower, and an old offset would confirm them unread.
        self._offset = updates[-1]["update_id"] + 1 if updates else None
        if account.polled - self._conflicted > CALM_SECONDS:
            await self._report(f"conflict:{api.id}", None)

    async def _store(self, updates: list[Json]) -> None:
        for update in updates:
            await self._make_ready(intake.message_of(update))
        async with self._rt.journal.write() as tx:
            for update in updates:
                try:
                    event = await self._read(tx, update)
                except (KeyError, TypeError, ValueError, AttributeError, IndexError):
                    log.exception("Update %s cannot be understood", update["update_id"])
                    continue
                if event:
                    await tx.inbox.receive(event)
                    await secret_messages.mark_for_deletion(tx, self._rt.home, event)

    async def _read(self, tx: Tx, update: Json) -> Event | None:
        home, account = self._rt.home, self._account
        if stop_button.UPDATE in update:
            return await stop_button.read(tx, home, account, update)
        message = intake.message_of(update)
        chat = message.get("chat", {}).get("id")
        # A private chat has its user's id. An edit may be no more than a reaction.
        if chat in home.settings.owners and "edited_message" not in update:
            await topics.follow_owner(tx, Address(account.api.id, chat), message)
        return await intake.read(tx, home, account, update)

    async def _make_ready(self, message: Json) -> None:
        number = (
            message.get("chat", {}).get("id") if isinstance(message.get("chat"), dict) else None
        )
        if not isinstance(number, int) or (
            number > 0 and number not in self._rt.home.settings.owners
        ):
            return
        chat = self._account.chat(number)
        if chat.blocked:
            chat.blocked = False
            self._revived()
        if chat.lock.locked() and await self._is_early(number, message):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(2), chat.lock:
                    pass

    async def _is_early(self, chat: int, message: Json) -> bool:
        """Return whether an update may concern a card or a topic that is not yet on record."""
        if intake.replied(message):
            return True
        room, thread = Address(self._account.api.id, chat).room, message.get("message_thread_id")
        return thread is not None and not await topics.resident(self._rt.journal.read, room, thread)

    async def _failed(self, error: TelegramError) -> None:
        account, name = self._account, self._account.persona
        log.warning("Polling for %s: %s", name, error)
        if error.kind == "dead":
            account.dead = True
            variable = self._rt.home.token_variable(name)
            trouble = Phrase("telegram.dead", persona=name, variable=variable)
            await self._report(f"dead:{account.api.id}", trouble)
        elif error.kind == "conflict" and error.says("webhook"):
            await account.api.call("deleteWebhook")
            log.warning("Removed a leftover webhook from the bot of %s", name)
        elif error.kind == "conflict":
            self._conflicted = self._rt.journal.now()
            trouble = Phrase("telegram.conflict", persona=name)
            log.warning("%s", trouble)
            await self._report(f"conflict:{account.api.id}", trouble)
