"""Snapshots around each call that may change files, so that receipts and Undo know what it did."""

import asyncio
import contextlib
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot.agent.runtime import TurnContext
from bot.gate.gate import Planned
from bot.snapshots.store import HEARTBEAT_SECONDS, Command, Store, store_of
from bot.store.rows import Turn
from bot.tools.base import Result, ToolError
from bot.tools.sealed.sandboxes import Sandboxes

log = logging.getLogger(__name__)

LEAVES_A_PROCESS = re.compile(r"(?<![&|<>])&(?![&>])|\b(nohup|setsid|disown)\b")
NO_SNAPSHOT = (
    "Not run: the project could not be snapshotted ({error}), so this could not be undone. "
    "Tell the owner."
)
UNRECORDED = "\n[No snapshot could be taken, so the receipt and Undo miss what this changed.]"
Work = Callable[[], Awaitable[Result]]


def history_name(turn: Turn) -> str:
    """Name a turn in the store. Its number alone comes round again after a restore."""
    return f"{turn.id}-{turn.at:.3f}"


async def run(ctx: TurnContext, planned: Planned, work: Work, sandboxes: Sandboxes) -> Result:
    """Do a call's work, and record what it changes in the workspace.

    A file tool's own effect says what it wrote, so it needs snapshots only to keep its write apart
    from those of a command that is running.
    """
    tool, action, call = planned.tool, planned.action, planned.context.call
    is_program = tool.spawns and (planned.changes_files or action.command is None)
    if not is_program and not planned.changes_files:
        return await work()
    store, directory = store_of(ctx.home.root), str(ctx.workspace.directory.resolve())
    for path, text in action.writes.items():
        with contextlib.suppress(OSError):  # Undo then leaves the file if the owner edits it too
            await asyncio.to_thread(store.keep, _within(path, directory), text.encode())
    if not is_program and not store.is_watching(directory):
        return await work()
    lingers = LEAVES_A_PROCESS.search(action.command or "") is not None
    command = Command(history_name(ctx.turn), call.id, directory, lingers)
    has_processes = partial(sandboxes.has_processes, ctx.workspace.directory)
    # What the owner has read and approved may be the very command that frees the disk.
    watch = partial(_watched, store, command, has_processes, optional=call.verdict == "approved")
    result = await watch(work)
    return replace(result, later=partial(watch, result.later)) if result.later else result


def _within(path: Path, directory: str) -> Path:
    return path.relative_to(directory) if path.is_relative_to(directory) else path


async def _watched(
    store: Store, command: Command, has_processes: Callable[[], bool], work: Work, *, optional: bool
) -> Result:
    beginning = asyncio.ensure_future(asyncio.to_thread(store.begin, command))
    heartbeat = asyncio.create_task(_beat(store, command))
    try:
        try:
            await asyncio.shield(beginning)
        except OSError as error:
            if not optional:
                raise ToolError(NO_SNAPSHOT.format(error=error)) from None
        result = await work()
    finally:
        heartbeat.cancel()
        is_recorded = await asyncio.shield(_end(store, command, beginning, has_processes))
    return result if is_recorded else replace(result, text=result.text + UNRECORDED)


async def _beat(store: Store, command: Command) -> None:
    while True:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        store.heartbeat(command)


async def _end(
    store: Store, command: Command, beginning: Awaitable[None], has_processes: Callable[[], bool]
) -> bool:
    """Take the closing snapshot, even for a command that was stopped. Return whether it worked."""
    try:
        await beginning
        await asyncio.to_thread(lambda: store.end(command, left_a_process=has_processes()))
        if store.needs_pruning:
            await asyncio.to_thread(store.prune)
    except OSError as error:
        log.warning("No snapshot of %s: %s", command.directory, error)
        return False
    return True
