"""Sending one outbox row, part by part, recording each so that a crash repeats one at most."""

import asyncio
import contextlib
from collections.abc import Coroutine
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bot.agent.runtime import Runtime
from bot.channels.telegram import topics
from bot.channels.telegram.account import Account, Address, has_own_bot
from bot.channels.telegram.api import NO_PREVIEW, TelegramError, upload
from bot.channels.telegram.render import MAX_UNITS, render
from bot.home.home import Home
from bot.home.secrets import MARK
from bot.home.text import Span, flatten, units
from bot.store.journal import Tx
from bot.store.rows import Button, File, Json, Post

MAX_PARTS = 8
STOP_SECONDS = 2
INLINE_CHARS = 5000
UPLOAD_SECONDS = 180.0
PHOTOS, PHOTO_BYTES = ("image/jpeg", "image/png"), 10_000_000
STYLES = {"approve": "success", "deny": "danger"}


class ApiCall(NamedTuple):
    method: str
    parameters: Json


class Sender:
    def __init__(self, rt: Runtime, account: Account, place: Address) -> None:
        self._rt = rt
        self._account = account
        self._place = place
        self._chat = account.chat(place.chat)

    async def send(self, post: Post, merged: list[Post]) -> None:
        """Send a post, whose text includes that of the `merged` ones. Raise `TelegramError`."""
        if post.replaces:
            await self._edit(post)
            return
        async with self._chat.lock:
            thread = await topics.ensure(
                self._rt.journal, self._rt.home, self._account, self._place
            )
        post = self._signed(post, thread)
        short = not post.file and len(flatten(post.body)) < INLINE_CHARS
        calls = (
            _api_calls(self._rt.home, post)
            if short
            else await asyncio.to_thread(_api_calls, self._rt.home, post)
        )
        for number, call in enumerate(calls[post.parts :], post.parts + 1):
            await self._chat.wait_turn()
            async with self._chat.lock:
                last = number == len(calls)
                await _with_grace_period(self._part(post, merged if last else None, number, call))
        if post.parts >= len(calls):
            await self._record(post, merged, post.parts, None)

    async def _part(
        self, post: Post, merged: list[Post] | None, number: int, call: ApiCall
    ) -> None:
        """Send one part and record it. `merged` is None for every part but the last."""
        message = await self._call(call, self._silent(post) or merged is None)
        await self._record(post, merged, number, message)

    async def _record(
        self, post: Post, merged: list[Post] | None, parts: int, message: Json | None
    ) -> None:
        async def record(tx: Tx) -> None:
            await tx.outbox.change(post, parts=parts, state="waiting" if merged is None else "sent")
            if merged:  # a reply to this message may be about any of its lines
                await tx.outbox.change(post, work=post.work)
            for absorbed in merged or []:
                await tx.outbox.change(absorbed, state="sent")
            if message:
                await tx.outbox.delivered(post, self._place.room, message["message_id"])

        await self._rt.journal.write_with_retry(record)

    async def _call(self, call: ApiCall, silent: bool) -> Json:
        """Make a call in the right thread.

        A lost topic is made again, and formatting that Telegram refuses is dropped.
        """
        journal, place = self._rt.journal, self._place
        thread = await topics.known(journal.read, place)
        parameters = call.parameters | {"disable_notification": silent or None}
        try:
            return await self._call_or_simplify(
                call.method, parameters | {"message_thread_id": thread}
            )
        except TelegramError as error:
            if not (thread and error.says("thread not found", "topic_closed", "topic_deleted")):
                raise
            await topics.forget(journal, place, thread)
        thread = None
        if place.resident:
            thread = await topics.ensure(journal, self._rt.home, self._account, place)
        return await self._call_or_simplify(call.method, parameters | {"message_thread_id": thread})

    async def _call_or_simplify(self, method: str, parameters: Json) -> Json:
        """Make a call.

        If Telegram refuses it, try again without formatting, or a photo as a file.
        """
        seconds = UPLOAD_SECONDS if method in ("sendDocument", "sendPhoto") else None
        call = partial(self._account.call, method, self._place.chat, seconds)
        try:
            sent: Json = await call(**parameters)
        except TelegramError as error:
            if error.kind != "refused" or error.says("thread", "topic", "modified", "to edit"):
                raise
            if photo := parameters.get("photo"):  # such as one that is very tall
                as_file = parameters | {"photo": None, "document": photo}
                return await self._call_or_simplify("sendDocument", as_file)
            sent = await call(**_plain(parameters))
        return sent

    async def _edit(self, post: Post) -> None:
        message = await self._rt.journal.read.outbox.last_message(post.replaces or 0)
        parts = render(post.body)
        parameters: Json = {"message_id": message, "reply_markup": keyboard(post.buttons)}
        if parts:
            parameters |= parts[-1]._asdict() | {"link_preview_options": NO_PREVIEW}
        try:
            if message:
                await self._chat.wait_turn()
                await self._call_or_simplify(
                    "editMessageText" if parts else "editMessageReplyMarkup", parameters
                )
        except TelegramError as error:
            if not error.says("not modified", "to edit not found", "can't be edited"):
                raise
        await self._record(post, [], 1, None)

    def _signed(self, post: Post, thread: int | None) -> Post:
        """Put the persona's name above its own words, wherever the chat does not show it."""
        home, account = self._rt.home, self._account
        if not post.body or post.body[0].style != "markdown":
            return post
        if thread and self._place.resident:
            resident = self._place.resident
        else:
            others = (p for p in home.personas.values() if p.name != account.persona)
            crowded = account.shared and not all(has_own_bot(home, persona) for persona in others)
            resident = "" if crowded else account.persona
        if post.persona == resident:
            return post
        return replace(post, body=[Span("bold", post.persona), Span("plain", "\n"), *post.body])

    def _silent(self, post: Post) -> bool:
        """Return whether a post should arrive without a sound."""
        night = self._rt.home.is_quiet(self._rt.journal.now())
        return post.tone in ("quiet", "line") or (night and post.tone != "emergency")


async def _with_grace_period(work: Coroutine[Any, Any, None]) -> None:
    """Run a send. If cancelled, give it a moment to be recorded, so that it is not repeated."""
    task = asyncio.create_task(work)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        with contextlib.suppress(Exception):  # no failure may take the cancellation's place
            async with asyncio.timeout(STOP_SECONDS):
                await task
        raise


def _api_calls(home: Home, post: Post) -> list[ApiCall]:
    """Return the calls that send a post.

    An attachment goes first, so that a card's buttons come after all that they approve.
    """
    files = (
        [_file(home, post.attachment["name"], post.attachment["text"])] if post.attachment else []
    )
    files += [_stored(post.file)] if post.file else []
    whole = flatten(post.body)
    parts = render(post.body) if len(whole) < MAX_PARTS * 4096 * 3 else None
    if parts is None or len(parts) > MAX_PARTS:
        files.append(_file(home, "reply.md", whole))
        parts = render([Span("plain", home.say("telegram.as_file", persona=post.persona))])
    texts = [part._asdict() | {"link_preview_options": NO_PREVIEW} for part in parts]
    if texts:
        texts[-1]["reply_markup"] = keyboard(post.buttons)
    return [*files, *(ApiCall("sendMessage", text) for text in texts)]


def _plain(parameters: Json) -> Json:
    """Drop a message's formatting. The addresses behind links follow the text, if there is room."""
    urls = [entity["url"] for entity in parameters.get("entities", []) if "url" in entity]
    text = "\n".join([parameters.get("text", ""), *dict.fromkeys(urls)])
    fuller = {"text": text} if urls and units(text) <= MAX_UNITS else {}
    return parameters | fuller | {"entities": None}


def _file(home: Home, name: str, text: str) -> ApiCall:
    """Return the call that sends text as a document, with a caption if masking has changed it."""
    caption = {"caption": home.say("telegram.masked_file")} if MARK in text else {}
    return ApiCall("sendDocument", {"document": upload(name, text.encode()), **caption})


def _stored(file: File) -> ApiCall:
    data = Path(file["path"]).read_bytes()
    if file["mime"] in PHOTOS and len(data) <= PHOTO_BYTES:
        return ApiCall("sendPhoto", {"photo": upload(file["name"], data)})
    return ApiCall("sendDocument", {"document": upload(file["name"], data)})


def keyboard(buttons: list[Button]) -> Json | None:
    """Lay buttons out two to a row. A wide one has its row to itself."""
    rows: list[list[Json]] = []
    has_room = False
    for button in buttons:
        style = STYLES.get(button["command"].rpartition(" ")[2])
        key = {"text": button["label"], "callback_data": button["command"]}
        if style:
            key["style"] = style
        is_wide = button.get("wide", False)
        if has_room and not is_wide:
            rows[-1].append(key)
            has_room = False
        else:
            rows.append([key])
            has_room = not is_wide
    return {"inline_keyboard": rows} if rows else None
