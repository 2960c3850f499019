"""Noticing the owner's edits."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from watchfiles import Change, awatch

QUIET_MS = 2000
"""A new watch says that it has begun after this long at most. An idle one wakes as often."""


async def edits(root: Path) -> AsyncIterator[set[Path]]:
    """Yields the paths that changed, and an empty set whenever watching has just begun.

    Folders are watched one by one: a recursive watch would cover every workspace.
    """

    def matters(change: Change, name: str) -> bool:
        path = Path(name)
        if path.parent == root and path.name.startswith(("state.db", ".state")):
            return False
        return path.suffix not in (".tmp", ".swp")

    while True:
        while not (folders := _folders(root)):  # the home has been moved, and may come back
            await asyncio.sleep(1)
        watcher = awatch(
            *folders, watch_filter=matters, recursive=False, step=100, rust_timeout=QUIET_MS,
            yield_on_timeout=True, stop_event=asyncio.Event(),
        )  # fmt: skip
        begun = False
        async for changes in watcher:
            if changes or not begun:
                yield {Path(name) for _, name in changes}
            begun = True
            if changes and _folders(root) != folders:
                break


def _folders(root: Path) -> dict[Path, int]:
    """Return the folders to watch, with inode numbers: a replaced one must be watched anew."""
    patterns = ("personas", "memory", "hooks", "hooks/*", "skills", "skills/*", "pipelines")
    found = [root, *(path for pattern in patterns for path in root.glob(pattern))]
    return {path: path.stat().st_ino for path in found if path.is_dir()}
