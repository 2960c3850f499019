"""Events that belong together, with nothing to mark the last.

An album or a long paste is one message in several pieces. Forwards and the comment sent with them
are several messages that get one answer.
"""

import asyncio
import re
from dataclasses import replace

from bot.home.text import units
from bot.store.journal import Journal
from bot.store.rows import Event, Extra, Upload

LONG_UNITS = 2000
"""Telegram's apps cut a paste at a break in the second half of the 4,096 units that fit."""
ALBUM_SECONDS, PASTE_SECONDS = 1.0, 2.0
FORWARD_SECONDS = 1.0
APART_SECONDS = 3
POLL_SECONDS = 0.1
COMMAND = re.compile(r"/\w+(@\w+)?( .*)?\Z")
ADDRESSED_COMMAND = re.compile(r"\s*([@＠][^/\s]++[\s,:，：、]*+)?/\w+(@\w+)?(\s|\Z)")


def takes_time(event: Event) -> bool:
    """Return whether an event must wait for more pieces, or for a file."""
    return "upload" in event.extra or _is_forward(event) or _wait_seconds(event) > 0


def _is_forward(event: Event) -> bool:
    return "forwarded" in event.extra


def _wait_seconds(event: Event) -> float:
    """Return how long to wait for another piece.

    Only a channel that cuts messages up gives `sent`.
    """
    if "sent" not in event.extra or event.extra.get("edited"):
        return 0
    if "album" in event.extra:
        return ALBUM_SECONDS
    return PASTE_SECONDS if units(event.text) >= LONG_UNITS else 0


def continues(earlier: Event, later: Event) -> bool:
    """Return whether `later` is the next piece of the same album or paste."""
    one, other = earlier.extra, later.extra
    if not _wait_seconds(earlier) or "sent" not in other or other.get("edited"):
        return False
    if "album" in one or "album" in other:
        return one.get("album") == other.get("album")
    if other.keys() & {"upload", "description", "unreadable"} or COMMAND.match(later.text):
        return False
    same = earlier.sender == later.sender and one.get("forwarded") == other.get("forwarded")
    apart = other["sent"] - one["sent"] > APART_SECONDS
    return same and not apart and other.get("card") in (None, one.get("card"))


def comment_on(forward: Event, earlier: Event | None) -> int | None:
    """Return the id of the comment sent ahead of a forward, given the event just before it."""
    if not earlier or not _is_forward(forward) or not _sent_together(earlier, forward):
        return None
    if _is_forward(earlier):
        return earlier.extra.get("comment")
    return earlier.id if _is_comment(earlier) else None


def _is_comment(event: Event) -> bool:
    holds_more = event.extra.keys() & {"forwarded", "upload", "description", "unreadable"}
    return not holds_more and not ADDRESSED_COMMAND.match(event.text)


def _sent_together(earlier: Event, later: Event) -> bool:
    for event in (earlier, later):
        if "sent" not in event.extra or event.extra.get("edited"):
            return False
    apart = later.extra["sent"] - earlier.extra["sent"]
    return earlier.sender == later.sender and apart <= APART_SECONDS


def _accompanies(earlier: Event, later: Event) -> bool:
    """Return whether a forward is followed by another, or by its comment."""
    if not _is_forward(earlier) or not _sent_together(earlier, later):
        return False
    return _is_forward(later) or _is_comment(later)


def is_fetched(upload: Upload) -> bool:
    """Return whether the channel has fetched a file, or given up on it."""
    return bool(upload.keys() & {"path", "error", "megabytes"})


async def gather(journal: Journal, first: Event) -> list[list[Event]]:
    """Return the messages that get one answer with `first`, each as its pieces.

    Returns once no more is arriving, and their channel has fetched their files or given up.
    """
    known, quiet = 1, 0.0
    while True:
        fresh = await journal.read.inbox.get(first.id)
        messages = _group(fresh, await journal.read.inbox.waiting_after(first))
        pieces = [piece for message in messages for piece in message]
        if len(pieces) != known:
            known, quiet = len(pieces), 0.0
        wait_seconds = max(
            _wait_seconds(pieces[-1]), FORWARD_SECONDS if _is_forward(pieces[-1]) else 0
        )
        if quiet >= wait_seconds and all(map(is_fetched, uploads(pieces))):
            return messages
        await asyncio.sleep(POLL_SECONDS)
        quiet += POLL_SECONDS


def _group(first: Event, later: list[Event]) -> list[list[Event]]:
    messages = [[first]]
    for event in later:
        last = messages[-1][-1]
        if continues(last, event):
            messages[-1].append(event)
        elif _accompanies(last, event):
            messages.append([event])
        elif "album" not in last.extra and "sent" in event.extra:
            break
    return messages


def uploads(pieces: list[Event]) -> list[Upload]:
    files = []
    for piece in pieces:
        if "upload" in piece.extra:
            files += [piece.extra["upload"], *piece.extra.get("more_uploads", [])]
    return files


def joined(pieces: list[Event]) -> Event:
    """Merge the pieces of one message into one event."""
    extra = Extra()
    for piece in reversed(pieces):
        extra |= piece.extra
    if descriptions := [p.extra["description"] for p in pieces if "description" in p.extra]:
        extra["description"] = "\n".join(descriptions)
    return replace(pieces[0], text="\n".join(p.text for p in pieces if p.text), extra=extra)
