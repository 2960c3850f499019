"""An album or a long paste arrives as several events, with nothing to mark the last."""

import asyncio
import re
from dataclasses import replace

from bot.home.text import units
from bot.store.journal import Journal
from bot.store.rows import Event, Extra, Upload

LONG_UNITS = 2000
"""Telegram's apps cut a paste at a break in the second half of the 4,096 units that fit."""
ALBUM_SECONDS, PASTE_SECONDS = 1.0, 2.0
APART_SECONDS = 3
POLL_SECONDS = 0.1
COMMAND = re.compile(r"/\w+(@\w+)?( .*)?\Z")


def takes_time(event: Event) -> bool:
    return "upload" in event.extra or _patience(event) > 0


def _patience(event: Event) -> float:
    """How long to wait for another piece. Only a channel that cuts messages up gives `sent`."""
    if "sent" not in event.extra or event.extra.get("edited"):
        return 0
    if "album" in event.extra:
        return ALBUM_SECONDS
    return PASTE_SECONDS if units(event.text) >= LONG_UNITS else 0


def continues(earlier: Event, later: Event) -> bool:
    one, other = earlier.extra, later.extra
    if not _patience(earlier) or "sent" not in other or other.get("edited"):
        return False
    if "album" in one or "album" in other:
        return one.get("album") == other.get("album")
    if other.keys() & {"upload", "unreadable"} or COMMAND.match(later.text):
        return False
    same = earlier.sender == later.sender and one.get("forwarded") == other.get("forwarded")
    apart = other["sent"] - one["sent"] > APART_SECONDS
    return same and not apart and other.get("card") in (None, one.get("card"))


def is_fetched(upload: Upload) -> bool:
    return bool(upload.keys() & {"path", "error", "megabytes"})


async def gather(journal: Journal, first: Event) -> list[Event]:
    """All the pieces of a message, once its channel has fetched their files or given up."""
    pieces, quiet = [first], 0.0
    while True:
        known, pieces = len(pieces), [await journal.read.inbox.get(first.id)]
        for event in await journal.read.inbox.waiting_after(first):
            if continues(pieces[-1], event):
                pieces.append(event)
            elif "album" not in first.extra and "sent" in event.extra:
                break
        quiet = quiet if len(pieces) == known else 0
        if quiet >= _patience(pieces[-1]) and all(map(is_fetched, uploads(pieces))):
            return pieces
        await asyncio.sleep(POLL_SECONDS)
        quiet += POLL_SECONDS


def uploads(pieces: list[Event]) -> list[Upload]:
    return [piece.extra["upload"] for piece in pieces if "upload" in piece.extra]


def joined(pieces: list[Event]) -> Event:
    extra = Extra()
    for piece in reversed(pieces):
        extra |= piece.extra
    return replace(pieces[0], text="\n".join(p.text for p in pieces if p.text), extra=extra)
