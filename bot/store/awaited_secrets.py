"""`/secret` sent in pieces: the command, the name and the value as messages of their own.

This runs before a message is stored, since by the time that the command is handled the value may
already be in the journal.
"""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.home import secret_command
from bot.store.rows import Event

if TYPE_CHECKING:
    from bot.store.messaging import KeyValues

AWAITED = "secret.awaited:"
WAIT_SECONDS = 600
CHAT_COMMAND = re.compile(r"\s*/[a-z_]+(@\w+)?(\s|$)")


async def completed(key_values: "KeyValues", event: Event, now: float) -> Event:
    """Return the event, rewritten as a whole `/secret` command if it continues one."""
    if not event.text.strip() or event.extra.keys() & {"edited", "form"}:
        return event
    mark = _mark(event.sender, event.place)
    if awaited := await key_values.get(mark):
        await key_values.remove(mark)
        is_command = CHAT_COMMAND.match(event.text) or secret_command.argument(event.text)
        if now - awaited["at"] <= WAIT_SECONDS and not is_command:
            event = replace(event, text=secret_command.continued(awaited["name"], event.text))
    name = secret_command.unfinished(event.text)
    if name is not None and "forwarded" not in event.extra:
        await key_values.set(mark, {"name": name, "at": now})
    return event


async def is_awaited(key_values: "KeyValues", sender: str, place: str) -> bool:
    """Return whether a sender's last message at a place was an unfinished `/secret`."""
    return bool(await key_values.get(_mark(sender, place)))


def _mark(sender: str, place: str) -> str:
    return f"{AWAITED}{sender}:{place}"
