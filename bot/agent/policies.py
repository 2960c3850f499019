"""What a kind of work wants done when things go wrong. Its `Kind` names one policy of each sort.

`failures.py` applies those for failures and truncated replies, and `team/stall_watcher.py` those
for stalls.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto

from bot.agent.outcomes import Aborted, Stalled
from bot.home.home import Home
from bot.store.faults import FaultPolicy, Repeat
from bot.store.journal import Tx
from bot.store.rows import Conversation

REPORT_DAILY = FaultPolicy("fault:", Repeat.DAILY)
"""For a fault in Retinue's own code: the owner hears of it once a day while it lasts."""


@dataclass(frozen=True, kw_only=True)
class Retries:
    """When to try failed work again. The kind's state must be a `RetryingState`."""

    applies: Callable[[Aborted], bool]
    waits: tuple[float, ...]  # seconds before each new try
    forever: bool = False  # whether the last wait repeats
    announce: Callable[[Tx, Aborted, float], Awaitable[None]]  # is given the wait
    reminder: Callable[[Aborted], str | None]  # a letter for a new turn; None resumes the old one


@dataclass(frozen=True, kw_only=True)
class FailurePolicy:
    give_up: Callable[[Tx, Aborted], Awaitable[None]]  # tells whoever is waiting for the work
    retries: Retries | None = None  # to go through first


class OnTruncation(Enum):
    """What becomes of a reply that was cut off."""

    LABEL = auto()  # the owner reads it, with a note that says so
    SEND_BACK = auto()  # ask for a shorter one, then fail. The state must be a `RevisableState`.
    FAIL = auto()


@dataclass(frozen=True, kw_only=True)
class StallPolicy:
    hours: Callable[[Home], int]  # without progress
    is_excused: Callable[[Tx, Home, Conversation], Awaitable[bool]]  # it must not write
    grace_seconds: float = 0  # more time for work that is running, which may have just resumed
    act: Callable[[Tx, Conversation, Stalled], Awaitable[None]]
