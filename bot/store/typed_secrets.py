"""Keeping a secret that an owner types out of the journal.

The inbox stores a command in the message's place. The message waits in a private file until that
command has used it, so it outlasts a crash and can pass from one process to another.
"""

import contextlib
import secrets
import time
from dataclasses import replace
from pathlib import Path

from bot.home import secret_command
from bot.home.files import write_atomically
from bot.home.home import STATE
from bot.home.mcp_oauth import redirect_in, sign_in_addresses
from bot.store.rows import Event, Extra

FOLDER = f"{STATE}/typed"
KEPT_SECONDS = 7 * 86400
"""After this, a file that no command took is removed."""


def stand_in(text: str) -> str | None:
    """Return the command that is stored in place of a text with a secret, or else None."""
    if secret_command.argument(text) is not None:
        return secret_command.COMMAND
    if redirect_in(text):
        return "/signin"
    return None


def masked(text: str) -> str:
    """Return a text as it may be stored or quoted."""
    if command := stand_in(text):
        return command
    for link in sign_in_addresses(text):
        text = text.replace(link, "[secret:sign-in link]")
    return secret_command.mask_mentions(text)


class TypedSecrets:
    def __init__(self, root: Path) -> None:
        self._folder = root / FOLDER

    def withhold(self, event: Event) -> Event:
        """Return the event to store. If its text holds a secret, move that text to a file."""
        if not (command := stand_in(event.text)):
            return event
        name = secrets.token_hex(16)
        self._folder.parent.mkdir(mode=0o700, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        write_atomically(self._folder / name, event.text.encode(), mode=0o600)
        extra = Extra(withheld=name)  # without what would keep it from being read as a command
        if "message" in event.extra:
            extra["message"] = event.extra["message"]
        if "sent" in event.extra:
            extra["sent"] = event.extra["sent"]
        return replace(event, text=command, extra=extra)

    def read(self, event: Event) -> str | None:
        """Return what the owner typed, or None if it was not withheld or is gone."""
        if "withheld" not in event.extra:
            return None
        try:
            return (self._folder / event.extra["withheld"]).read_bytes().decode()
        except FileNotFoundError:
            return None

    def discard(self, event: Event) -> None:
        """Remove an event's file, and any that a crash left behind long ago."""
        for file in self._folder.glob("*"):
            with contextlib.suppress(FileNotFoundError):
                is_old = time.time() - file.stat().st_mtime > KEPT_SECONDS
                if is_old or file.name == event.extra.get("withheld"):
                    file.unlink()
