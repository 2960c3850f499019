"""Showing that work is going on: typing, drafts in private chats, and a paced preview in groups.

All of it is best effort. The reply itself goes through the outbox.
"""

import asyncio
import contextlib
import random
import time
from collections.abc import Mapping
from functools import partial

from bot.agent.runtime import Progress, Runtime
from bot.channels.telegram import topics
from bot.channels.telegram.account import PREFIX, Account, Place
from bot.channels.telegram.api import NO_PREVIEW, TelegramError
from bot.channels.telegram.render import render
from bot.home.text import Span
from bot.store.migrate import StoreError
from bot.store.rows import Json

FIRST_SECONDS = 0.3
"""A reply that comes sooner than this is not kept waiting behind a preview."""
DRAFT_SECONDS, EDIT_SECONDS, REFRESH_SECONDS = 0.8, 3.0, 4.5
CALL_SECONDS = 5
FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
TAIL_CHARS = 1900
MARK = "preview:"


class Previews:
    def __init__(self, rt: Runtime, accounts: Mapping[str, Account]) -> None:
        self._rt = rt
        self._accounts = accounts
        self._texts: dict[tuple[str, str], str | None] = {}
        self._tasks: asyncio.TaskGroup | None = None
        rt.journal.listen("progress", self._note)

    async def run(self) -> None:
        left = await self._rt.journal.read.marks.under(MARK)
        async with asyncio.TaskGroup() as self._tasks:
            for place, message in left.values():
                self._tasks.create_task(self._remove(Place.parse(place), message))
            try:
                await asyncio.Future()
            finally:
                self._tasks = None

    def _note(self, progress: Progress) -> None:
        key = progress.place, progress.persona
        if key in self._texts:
            self._texts[key] = progress.text
        elif self._tasks and progress.text is not None and progress.place.startswith(PREFIX):
            self._texts[key] = progress.text
            self._tasks.create_task(self._animate(key))

    async def _animate(self, key: tuple[str, str]) -> None:
        place = Place.parse(key[0])
        draft, message = random.randrange(1, 2**31), None
        shown, shown_at = None, 0.0
        await asyncio.sleep(FIRST_SECONDS)
        while (text := self._texts[key]) is not None or message:
            age = time.monotonic() - shown_at
            if message and not text:
                await self._remove(place, message)
                message = None
            elif age > REFRESH_SECONDS or (text != shown and (not message or age > EDIT_SECONDS)):
                with contextlib.suppress(TelegramError):
                    if account := self._free(place):
                        shown, shown_at = text, time.monotonic()
                        message = await self._show(account, key, draft, message)
            await asyncio.sleep(DRAFT_SECONDS / 2)
        del self._texts[key]

    def _free(self, place: Place) -> Account | None:
        if not (account := self._accounts.get(place.bot)) or account.dead:
            return None
        chat, now = account.chat(place.chat), time.monotonic()
        if chat.lock.locked() or chat.blocked or now < max(chat.next_draft, chat.paused_until):
            return None
        chat.next_draft = now + DRAFT_SECONDS
        return account

    async def _show(
        self, account: Account, key: tuple[str, str], draft: int, message: int | None
    ) -> int | None:
        """Returns a group's preview message. The lock keeps a draft ahead of the reply."""
        journal, place = self._rt.journal, Place.parse(key[0])
        chat = account.chat(place.chat)
        async with chat.lock:
            thread = await topics.ensure(journal, self._rt.home, account, place)
            if (so_far := self._texts[key]) is None:
                return message
            tail = journal.redact(so_far)[-TAIL_CHARS:]
            call = partial(account.call, chat=place.chat, seconds=CALL_SECONDS)
            if not (parts := render([Span("markdown", tail)])):
                await call("sendChatAction", action="typing", message_thread_id=thread)
            elif place.chat > 0:
                await call(
                    "sendMessageDraft",
                    draft_id=draft,
                    message_thread_id=thread,
                    **parts[-1]._asdict(),
                )
            elif not chat.delay():
                await chat.wait_turn()
                text: Json = parts[-1]._asdict() | {"link_preview_options": NO_PREVIEW}
                if message:
                    await call("editMessageText", message_id=message, **text)
                    return message
                sent = await call(
                    "sendMessage", message_thread_id=thread, disable_notification=True, **text
                )
                await self._remember(place, message := sent["message_id"])
        return message

    async def _remember(self, place: Place, message: int) -> None:
        """So that a preview left by a crash is removed at the next start."""
        with contextlib.suppress(StoreError):
            async with self._rt.journal.write() as tx:
                await tx.marks.set(f"{MARK}{place}:{message}", [str(place), message])

    async def _remove(self, place: Place, message: int) -> None:
        wait = FIRST_WAIT
        while account := self._accounts.get(place.bot):
            try:
                await account.call("deleteMessage", place.chat, CALL_SECONDS, message_id=message)
                break
            except TelegramError as error:
                if error.kind not in ("flood", "network"):
                    break
            await asyncio.sleep(wait)
            wait = min(wait * 2, LONGEST_WAIT)
        await self._rt.journal.insist(lambda tx: tx.marks.remove(f"{MARK}{place}:{message}"))
