"""Undo on a receipt: putting back the files that a turn wrote."""

import asyncio
from itertools import pairwise
from pathlib import Path

from bot.agent import window
from bot.agent.operations import OperationTool
from bot.home.files import write_atomically
from bot.home.i18n import Phrase
from bot.store.journal import Tx
from bot.store.rows import Call, Effect
from bot.tools.base import Action, Args, Context, Result, ToolError
from bot.tools.files import digest, text_of


class UndoArgs(Args):
    turn: int


class Undo(OperationTool[UndoArgs]):
    """Restores every file that a turn wrote, or none if one has changed since.

    That check protects other work, so Undo need not wait for the workspace lock.
    """

    name = "undo"
    description = "Put back the files that a turn wrote."
    args = UndoArgs
    after_interruption = Phrase("receipt.undo_interrupted")

    async def plan(self, args: UndoArgs, context: Context) -> Action:
        return Action(context.conversation.brief)

    async def run(self, args: UndoArgs, context: Context) -> Result:
        home = context.home
        calls = await undoable(context.journal.read, args.turn)
        if not calls:
            return Result(home.say("receipt.nothing"))
        try:
            changed = await asyncio.to_thread(_restore_all, _by_file(calls))
        except OSError as error:
            raise ToolError(home.say("receipt.undo_failed", error=error)) from None
        if changed:
            return Result(home.say("receipt.changed_since", files=", ".join(map(str, changed))))
        names = file_names(calls)

        async def record(tx: Tx) -> None:
            for call in calls:
                await tx.calls.change(call, effect=call.effect | Effect(undone=True))
            turn = await tx.turns.get(args.turn)
            await window.aside(tx, turn.conversation, f"The owner undid your changes to {names}.")

        await context.journal.write_with_retry(record)
        return Result(home.say("receipt.undone", files=names))


async def undoable(tx: Tx, turn: int) -> list[Call]:
    """List a turn's calls that wrote a file and have not been undone."""
    calls = await tx.calls.of_turn(turn)
    return [call for call in calls if "path" in call.effect and not call.effect.get("undone")]


def file_names(calls: list[Call]) -> str:
    return ", ".join(path.name for path in _by_file(calls))


def _by_file(calls: list[Call]) -> dict[Path, list[Effect]]:
    files: dict[Path, list[Effect]] = {}
    for call in calls:
        files.setdefault(Path(call.effect["path"]), []).append(call.effect)
    return files


def _restore_all(files: dict[Path, list[Effect]]) -> list[Path]:
    """Restore the files. If any has changed since, restore none, and return those that have."""
    if changed := [path for path, effects in files.items() if not _is_intact(path, effects)]:
        return changed
    for path, effects in files.items():
        before = effects[0]["before"]
        if before is None:
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, before.encode())
    return []


def _is_intact(path: Path, effects: list[Effect]) -> bool:
    """Whether only the turn has changed a file.

    One that is already as it was passes, so that the owner can finish an Undo that was cut short.
    """
    try:
        now = digest(text_of(path))
    except (ToolError, OSError):
        return False
    unbroken = all(a["after"] == digest(b["before"]) for a, b in pairwise(effects))
    same_file = path.resolve() == path
    return unbroken and same_file and now in (effects[-1]["after"], digest(effects[0]["before"]))
