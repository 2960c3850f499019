"""What the buttons on a branch need from the feature that runs isolated work."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from bot.store.branches import Branch
from bot.store.journal import Tx
from bot.tools.workspaces import Workspace


@dataclass(frozen=True)
class Tested:
    passed: bool
    command: str
    output: str  # its end is shown to the owner, and to the persona that resolves a failure


RunTests = Callable[[Branch, Workspace, int], Awaitable[Tested | None]]
"""Runs a project's tests sealed, in a workspace and for a chain. None means that it has none."""

SendBack = Callable[[Tx, Branch, str], Awaitable[None]]
"""Wakes a branch's persona with instructions. The branch is already reopened."""

Changed = Callable[[Tx, Branch], Awaitable[None]]
"""Runs in the transaction that marks a branch as merged, discarded or recovered."""


@dataclass
class BranchHooks:
    run_tests: RunTests | None = None
    send_back: SendBack | None = None
    changed: list[Changed] = field(default_factory=list)
    # By project: held while its repository or one of its copies is being changed.
    locks: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
