"""Showing that work is going on: typing, drafts in private chats, and a paced preview in groups.

Android cannot send a message while a draft shows, and only newer apps and Bot API servers have the
Stop button. So a draft soon gives way to a preview message, whose arrival removes it.

All of it is best effort. The reply itself goes through the outbox, and never waits for a preview:
no preview call holds the chat's lock, and a 429 on one pauses only the previews.
"""

import asyncio
import contextlib
import random
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.agent.runtime import Progress, Runtime
from bot.channels.telegram import topics
from bot.channels.telegram.account import PREFIX, Account, Address
from bot.channels.telegram.api import NO_PREVIEW, TelegramError
from bot.channels.telegram.render import MessagePart, render
from bot.home.text import Span
from bot.store.migrate import StoreError
from bot.store.rows import Json

FIRST_SECONDS = 0.3
"""A reply that comes sooner than this is not kept waiting behind a preview."""
DRAFT_SECONDS, EDIT_SECONDS, REFRESH_SECONDS = 0.8, 3.0, 4.5
LONGEST_DRAFT_SECONDS = 4.0
CALL_SECONDS = 5
FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
TAIL_CHARS = 1900
MARK = "preview:"


@dataclass
class ReplyPreview:
    """What one persona is writing at one place, and how much of it the owner has been shown."""

    place: Address
    text: str | None  # empty while work goes on unseen, and None once it has paused
    draft_id: int = field(default_factory=lambda: random.randrange(1, 2**31))
    draft_call: asyncio.Task[None] | None = None
    drafted_at: float | None = None  # when the draft of this text first showed
    as_message: bool = False  # in a group, or once a draft has shown for too long
    message: int | None = None  # the message that stands in for a draft
    shown: str | None = None
    shown_at: float = 0

    def give_up_old_draft(self) -> None:
        """Have the text shown again as a message, if its draft has been up for too long."""
        if self.drafted_at and time.monotonic() - self.drafted_at > LONGEST_DRAFT_SECONDS:
            self.as_message = True
            self.drafted_at = None
            self.shown = None

    def is_due(self) -> bool:
        age = time.monotonic() - self.shown_at
        if self.text == self.shown:
            return age > REFRESH_SECONDS
        return not self.message or age > EDIT_SECONDS


class Previews:
    def __init__(self, rt: Runtime, accounts: Mapping[str, Account]) -> None:
        self._rt = rt
        self._accounts = accounts
        self._previews: dict[tuple[str, str], ReplyPreview] = {}  # by place and persona
        self._tasks: asyncio.TaskGroup | None = None
        rt.journal.listen("progress", self._note)

    async def run(self) -> None:
        left = await self._rt.journal.read.key_values.under(MARK)
        async with asyncio.TaskGroup() as self._tasks:
            for place, message in left.values():
                self._tasks.create_task(self._remove(Address.parse(place), message))
            try:
                await asyncio.Future()
            finally:
                self._tasks = None

    def _note(self, progress: Progress) -> None:
        key = progress.place, progress.persona
        if preview := self._previews.get(key):
            preview.text = progress.text
            if not progress.text:
                preview.drafted_at = None
            if preview.draft_call and not progress.text:
                preview.draft_call.cancel()  # arriving after the reply, it would show as a copy
        elif self._tasks and progress.text is not None and progress.place.startswith(PREFIX):
            place = Address.parse(progress.place)
            self._previews[key] = ReplyPreview(place, progress.text, as_message=place.chat < 0)
            self._tasks.create_task(self._animate(key))

    async def _animate(self, key: tuple[str, str]) -> None:
        preview = self._previews[key]
        place = preview.place
        await asyncio.sleep(FIRST_SECONDS)
        while preview.text is not None or preview.message:
            preview.give_up_old_draft()
            if preview.message and not preview.text:
                await self._remove(place, preview.message)
                preview.message = None
            elif preview.is_due() and (account := self._take_slot(place)):
                try:
                    await self._show(account, preview)
                except TelegramError as error:
                    if error.kind == "flood":
                        preview.shown = None  # try again once the pause is over
            await asyncio.sleep(DRAFT_SECONDS / 2)
        del self._previews[key]
        if account := self._accounts.get(place.bot):
            account.chat(place.chat).drafts.pop(preview.draft_id, None)

    def _take_slot(self, place: Address) -> Account | None:
        """Return the bot, if it may make a preview call in this chat now."""
        if not (account := self._accounts.get(place.bot)) or account.dead:
            return None
        chat, now = account.chat(place.chat), time.monotonic()
        if chat.lock.locked() or chat.blocked or now < max(chat.next_preview, chat.paused_until):
            return None
        chat.next_preview = now + DRAFT_SECONDS
        return account

    async def _show(self, account: Account, preview: ReplyPreview) -> None:
        """Show the new text, or else "typing". Text that has not grown is not sent again."""
        place = preview.place
        chat = account.chat(place.chat)
        thread = await self._thread(account, place)
        if (text := preview.text) is None:
            return
        parts = []
        if text != preview.shown:
            parts = render([Span("markdown", self._rt.journal.redact(text)[-TAIL_CHARS:])])
        if parts and preview.as_message and not chat.is_rested():
            return  # a preview message counts against the same limit as replies
        preview.shown, preview.shown_at = text, time.monotonic()
        if not parts:
            await account.preview(
                "sendChatAction",
                place.chat,
                CALL_SECONDS,
                action="typing",
                message_thread_id=thread,
            )
        elif not preview.as_message:
            preview.drafted_at = preview.drafted_at or time.monotonic()
            chat.drafts[preview.draft_id] = place
            # The group absorbs the call's cancellation, and passes on this task's own.
            async with asyncio.TaskGroup() as call:
                preview.draft_call = call.create_task(_draft(account, preview, thread, parts[-1]))
        else:
            await chat.wait_turn()
            await self._post(account, preview, thread, parts[-1])

    async def _thread(self, account: Account, place: Address) -> int | None:
        """Return the thread that the reply will go to, made now if it is a persona's first."""
        journal = self._rt.journal
        thread = await topics.known(journal.read, place)
        if thread or not place.resident:
            return thread
        async with account.chat(place.chat).lock:
            return await topics.ensure(journal, self._rt.home, account, place)

    async def _post(
        self, account: Account, preview: ReplyPreview, thread: int | None, part: MessagePart
    ) -> None:
        """Send or update the preview message."""
        chat = preview.place.chat
        text: Json = part._asdict() | {"link_preview_options": NO_PREVIEW}
        if preview.message:
            await account.preview(
                "editMessageText", chat, CALL_SECONDS, message_id=preview.message, **text
            )
            return
        # With the usual, longer deadline: a message whose id never comes cannot be deleted.
        sent = await account.preview(
            "sendMessage", chat, message_thread_id=thread, disable_notification=True, **text
        )
        preview.message = sent["message_id"]
        await self._remember(preview.place, sent["message_id"])

    async def _remember(self, place: Address, message: int) -> None:
        """Record a preview message, so that one left by a crash is removed at the next start."""
        with contextlib.suppress(StoreError):
            async with self._rt.journal.write() as tx:
                await tx.key_values.set(f"{MARK}{place}:{message}", [str(place), message])

    async def _remove(self, place: Address, message: int) -> None:
        wait = FIRST_WAIT
        while account := self._accounts.get(place.bot):
            try:
                await account.preview("deleteMessage", place.chat, CALL_SECONDS, message_id=message)
                break
            except TelegramError as error:
                if error.kind not in ("flood", "network"):
                    break
                await asyncio.sleep(max(wait, error.value))
            wait = min(wait * 2, LONGEST_WAIT)
        await self._rt.journal.write_with_retry(
            lambda tx: tx.key_values.remove(f"{MARK}{place}:{message}")
        )


async def _draft(
    account: Account, preview: ReplyPreview, thread: int | None, part: MessagePart
) -> None:
    """Show a draft, with a Stop button. One that fails is overtaken by the next, or the reply."""
    with contextlib.suppress(TelegramError):
        await account.preview(
            "sendMessageDraft",
            preview.place.chat,
            CALL_SECONDS,
            draft_id=preview.draft_id,
            message_thread_id=thread,
            can_stop=True,
            **part._asdict(),
        )
