"""Once a day, old files that Retinue made for its own use are removed.

Whatever the owner may have written, edited or sent is left alone.
"""

import asyncio
import contextlib
import os
import re
import shutil
import time
from pathlib import Path

from bot.agent.runtime import Runtime
from bot.home.home import STATE
from bot.schedule import clock
from bot.snapshots.store import store_of
from bot.store.kinds import RunState
from bot.tools import received

DAY = 86400
CACHE_DAYS = 30
MARK = "files-pruned"
RUN_FOLDER = re.compile(r"\d{4}-\d\d-\d\d-.+-(\d{1,15})")
RUN_FILE = re.compile(r"(request|result)\.md|\d+-[^/]+(/(prompt\.md|output\.md|verdict\.json))?")
CONCLUDING_SECONDS = 60
"""A run's last files are written just after it ends. A later change is the owner's."""
DRAFT = re.compile(r"\.[0-9a-f]{12}\.tmp")
"""What `write_atomically` leaves behind when the process is killed."""
NOT_SEARCHED = (".git", ".venv", "node_modules")


async def tick(rt: Runtime) -> None:
    journal, root = rt.journal, rt.home.root
    now = journal.now()
    if abs(now - await journal.read.key_values.get(MARK, 0)) < DAY:
        return
    async with journal.write() as tx:
        await tx.key_values.set(MARK, now)
    before = await clock.prune_before(journal.read, rt.home)
    for folder in root.glob("runs/*"):
        ended = await _end_of_run(rt, folder)
        if ended is not None and ended < before:
            await asyncio.to_thread(_remove_run, folder, ended)
    unfinished = [chain.at for chain in await journal.read.chains.live()]
    await asyncio.to_thread(received.remove_temporary, root, min([before, *unfinished]))
    await asyncio.to_thread(store_of(root).prune)
    await rt.sandboxes.prune_caches(time.time() - CACHE_DAYS * DAY)
    # A draft's age is judged by the clock that dated it, or one being written could be taken.
    await asyncio.to_thread(_remove_leftovers, root, time.time() - DAY, before)


async def _end_of_run(rt: Runtime, folder: Path) -> float | None:
    """Return when a folder's run ended, or None if it is still going or there is none."""
    named = RUN_FOLDER.fullmatch(folder.name)
    row = await rt.journal.read.conversations.find(int(named[1])) if named else None
    return row.ended if row and row.kind == RunState.kind else None


def _remove_run(folder: Path, ended: float) -> None:
    with contextlib.suppress(OSError):
        for path in folder.rglob("*"):
            edited = path.is_file() and path.stat().st_mtime > ended + CONCLUDING_SECONDS
            if edited or not RUN_FILE.fullmatch(path.relative_to(folder).as_posix()):
                return
        shutil.rmtree(folder)


def _remove_leftovers(root: Path, drafts_before: float, copies_before: float) -> None:
    """Remove old drafts of interrupted writes, and the journal's copies from upgrades."""
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in NOT_SEARCHED]
        for name in filter(DRAFT.fullmatch, names):
            _remove_if_older(Path(folder, name), drafts_before)
    for copy in (root / STATE).glob("state-format-*.db"):
        _remove_if_older(copy, copies_before)


def _remove_if_older(file: Path, before: float) -> None:
    with contextlib.suppress(OSError):
        if file.lstat().st_mtime < before:
            file.unlink()
