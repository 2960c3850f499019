"""What the buttons on a branch need from the feature that runs isolated work."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from bot.store.branches import Branch
from bot.store.journal import Tx

SendBack = Callable[[Tx, Branch, str], Awaitable[None]]
"""Wakes a branch's persona with instructions. The branch is already reopened."""

Changed = Callable[[Tx, Branch], Awaitable[None]]
"""Runs in the transaction that marks a branch as merged, discarded or recovered."""


@dataclass
class BranchHooks:
    send_back: SendBack | None = None
    changed: list[Changed] = field(default_factory=list)
    # By project: held while its repository or one of its copies is being changed.
    locks: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
