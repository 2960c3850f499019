"""The one check that keeps an old button off other work.

A button carries a command that names a row by its number. Numbers are used again after a restore.
So each channel records when a pressed button was shown, and the press counts only if the row that
it names existed by then.
"""

import re

from bot.store.journal import Tx
from bot.store.rows import Chain, Event, Row

NEVER_SHOWN = 0.0
"""When a button was shown, if the journal has no record of its message."""

NUMBERED = re.compile(r"/(\w+(?: [a-z]+)?) (\d{1,17})(?:\s.*)?", re.DOTALL)


def is_newer(row: Row, shown: float, now: float) -> bool:
    """Return whether a row was added after a button was shown, and so cannot be its subject."""
    return _is_after(row.at, shown, now)


async def is_stale(tx: Tx, press: Event) -> bool:
    """Return whether a pressed button no longer means what it did.

    A typed command is never stale.
    """
    shown = press.extra.get("shown")
    if shown is None:
        return False
    if press.text.startswith("/model "):  # only the message says whose chat it is about
        return shown == NEVER_SHOWN
    if not (numbered := NUMBERED.fullmatch(press.text)):
        return False
    if not (row := await _subject(tx, numbered[1], int(numbered[2]))):
        return False
    if shown == NEVER_SHOWN or is_newer(row, shown, tx.now()):
        return True
    if numbered[1] == "continue" and isinstance(row, Chain) and row.state.refused:
        # After an earlier press, the hand-off that waits now is not the one that was shown.
        return _is_after(row.state.continued_at, shown, tx.now())
    return False


def _is_after(moment: float, shown: float, now: float) -> bool:
    """Return whether a moment came after a button was shown.

    A moment in the future comes from a clock that was wrong, and proves nothing.
    """
    return shown < moment <= now


async def _subject(tx: Tx, verb: str, number: int) -> Row | None:
    """Return the row that a command acts on. A card's buttons carry a check of their own."""
    match verb:
        case "undo":
            return await tx.turns.find(number)
        case "stop" | "continue":
            return await tx.chains.find(number)
        case "stop run" | "stop handoff" | "rerun":
            return await tx.conversations.find(number)
        case "task" | "stop task":
            return await tx.tasks.find(number)
        case "branch merge" | "branch push" | "branch discard" | "branch resolve":
            return await tx.branches.find(number)
        case "grants":
            return await tx.grants.find(number)
        case "grants host":
            return await tx.hosts.find(number)
        case "schedules pause" | "schedules resume" | "schedules delete":
            return await tx.schedules.find(number)
        case "found":
            return await tx.inbox.find(number)
        case "lesson keep" | "lesson refuse" | "lesson undo":
            return await tx.lessons.find(number)
        case "memory undo":
            return await tx.revisions.find(number)
    return None
