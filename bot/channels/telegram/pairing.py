"""Learning who the owner is from a one-time link, so that nobody has to look up a numeric id."""

import asyncio
import secrets

from bot.channels.telegram.api import Api, TelegramError
from bot.channels.telegram.intake import UPDATES


def new_code() -> str:
    return secrets.token_urlsafe(16)


def link(username: str, code: str) -> str:
    return f"https://t.me/{username}?start={code}"


async def await_owner(api: Api, code: str) -> int:
    """Wait for someone to open the link, and return their id.

    Their `/start` is left unconfirmed, so the service gets it too and the secretary greets them.
    """
    offset = None
    while True:
        try:
            updates = await api.call(
                "getUpdates", 35, offset=offset, timeout=25, allowed_updates=UPDATES
            )
        except TelegramError as error:
            if error.says("webhook"):
                await api.call("deleteWebhook")
            elif error.kind in ("dead", "conflict"):
                raise
            await asyncio.sleep(max(1, error.value))
            continue
        for update in updates:
            message = update.get("message", {})
            if message.get("text") == f"/start {code}" and message["chat"]["type"] == "private":
                return int(message["from"]["id"])
            offset = update["update_id"] + 1
