"""Messages that hold a secret: reading `/secret` exactly as typed, and deleting them."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from bot.agent.runtime import Runtime
from bot.channels import multipart
from bot.channels.telegram import content
from bot.channels.telegram.account import Account, Address
from bot.channels.telegram.api import TelegramError
from bot.home import secret_command
from bot.home.home import Home
from bot.home.text import units
from bot.store import awaited_secrets, typed_secrets
from bot.store.journal import Tx
from bot.store.rows import Event, Json

TO_DELETE = "telegram.delete:"
LONG_PASTE = "telegram.long_secret:"
RETRY_WAITS = (1, 5, 30)


async def read(tx: Tx, event: Event, message: Json) -> Event | None:
    """Return the event for a `/secret` message, or None if this is some other message.

    Its key names the message, so that it counts once however many bots or reactions report it.
    """
    typed = str(message.get("text") or message.get("caption") or content.words(message))
    text = (
        await awaited_secrets.completed(tx.key_values, replace(event, text=typed), tx.now())
    ).text
    place, sent = Address.parse(event.place), event.extra["sent"]
    is_command = secret_command.argument(text) is not None
    long_paste_at = await tx.key_values.get(LONG_PASTE + place.room, 0)
    is_next_piece = 0 <= sent - long_paste_at <= multipart.APART_SECONDS
    if not is_command and not is_next_piece:
        return None
    if "forwarded" in event.extra:  # someone else's words set nothing
        return replace(event, text=secret_command.COMMAND)
    may_go_on = units(text) >= multipart.LONG_UNITS
    if may_go_on:
        await tx.key_values.set(LONG_PASTE + place.room, sent)
    elif is_next_piece:
        await tx.key_values.remove(LONG_PASTE + place.room)
    if may_go_on or not is_command or _lost_characters(typed, message):
        text = secret_command.UNUSABLE
    chat = place.chat if message["chat"].get("type") == "supergroup" else place.room
    key = f"telegram:secret:{chat}:{message['message_id']}:{message.get('edit_date', 0)}"
    return replace(event, text=text, key=key)


def _lost_characters(text: str, message: Json) -> bool:
    """Return whether the owner's app turned some of the value's characters into formatting."""
    encoded = text.encode("utf-16-le")
    for entity in message.get("entities") or message.get("caption_entities") or []:
        if entity["type"] in ("bold", "italic", "strikethrough"):
            return True
        if entity["type"] in ("code", "pre", "spoiler"):
            start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
            before = encoded[:start].decode("utf-16-le", "replace")[-1:]
            after = encoded[end:].decode("utf-16-le", "replace")[:1]
            if before.strip(" \n=") or after.strip(" \n="):
                return True
    return False


async def mark_for_deletion(tx: Tx, home: Home, event: Event) -> None:
    """Record that a newly stored event's message must be deleted, if it held a secret."""
    is_withheld = typed_secrets.stand_in(event.text) is not None
    if not is_withheld and not secret_command.mentions_a_value(event.text):
        return
    if "message" not in event.extra or not event.key or not await tx.inbox.is_waiting(event.key):
        return
    await tx.key_values.set(f"{TO_DELETE}{event.extra['message']}:{event.place}", event.persona)
    if not is_withheld:
        await tx.outbox.say(event.place, event.persona, home.say("secret.mid_message"))


class Deletions:
    """Deletes the marked messages. A mark stays until that is done or reported."""

    def __init__(self, rt: Runtime, accounts: Mapping[str, Account]) -> None:
        self._rt = rt
        self._accounts = accounts
        self._changed = asyncio.Event()
        rt.journal.listen("inbox", lambda _: self._changed.set())

    async def run(self) -> None:
        journal = self._rt.journal
        while True:
            self._changed.clear()
            for mark, persona in (await journal.read.key_values.under(TO_DELETE)).items():
                message, _, place = mark.partition(":")
                is_gone = await self._delete(Address.parse(place), int(message))
                await journal.write_with_retry(partial(self._finish, mark, persona, is_gone))
            await self._changed.wait()

    async def _delete(self, place: Address, message: int) -> bool:
        """Try to delete a message, and return whether it is gone."""
        for wait in (0, *RETRY_WAITS):
            await asyncio.sleep(wait)
            if not (account := self._accounts.get(place.bot)):
                continue
            try:
                await account.call("deleteMessage", place.chat, message_id=message)
            except TelegramError as error:
                if error.kind not in ("network", "flood"):
                    return error.says("message to delete not found")
            else:
                return True
        return False

    async def _finish(self, mark: str, persona: str, is_gone: bool, tx: Tx) -> None:
        await tx.key_values.remove(TO_DELETE + mark)
        if not is_gone:
            place = mark.partition(":")[2]
            await tx.outbox.say(place, persona, self._rt.home.say("secret.not_deleted"))
