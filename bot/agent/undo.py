"""Undo on a receipt: taking back a turn's changes to files, and nobody else's."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from bot.agent import changed_files, receipts, window
from bot.agent.changed_files import ChangedFiles
from bot.agent.operations import OperationTool
from bot.agent.recording import history_name
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import visible
from bot.snapshots.revert import Left, Reverter, RevertReport
from bot.snapshots.store import store_of
from bot.store.journal import Tx
from bot.store.rows import Effect
from bot.tools.base import Args, Context, Result, ToolError

NAMED = 20
WHY_LEFT = {
    Left.EDITED: "receipt.changed_since",
    Left.NO_COPY: "receipt.no_copy",
    Left.ONLY_COPY: "receipt.only_copy",
}


class UndoArgs(Args):
    turn: int


class Undo(OperationTool[UndoArgs]):
    """Restores each file that a turn changed. One that has changed since is merged, or left."""

    name = "undo"
    description = "Put back the files that a turn changed."
    args = UndoArgs
    takes_lock = True
    after_interruption = Phrase("receipt.undo_interrupted")

    async def run(self, args: UndoArgs, context: Context) -> Result:
        home, store = context.home, store_of(context.home.root)
        turn = await context.journal.read.turns.get(args.turn)
        found = await changed_files.of_turn(context.journal.read, home, turn)
        if not found.changes:
            return Result(home.say("receipt.nothing"))
        texts = [text.encode() for call in found.writes if (text := call.effect["before"])]
        spans = [(step.began, step.ended) for step in found.steps]
        reverter = Reverter(store.blobs, [b"", *texts], spans)
        try:
            report = await asyncio.to_thread(reverter.revert, found.changes)
            undone = {*report.restored, *report.merged}
            await asyncio.to_thread(store.forget, history_name(turn), undone)
        except OSError as error:
            raise ToolError(home.say("receipt.undo_failed", error=error)) from None

        async def record(tx: Tx) -> None:
            for call in found.writes:
                if Path(call.effect["path"]) not in report.left:
                    await tx.calls.change(call, effect=call.effect | Effect(undone=True))
            if names := _names(found, undone):
                note = f"The owner undid your changes to {names}."
                await window.aside(tx, turn.conversation, note)
            if undone or not report.left:
                can_retry = any(why is not Left.NO_COPY for why in report.left.values())
                wholly = not report.left
                await receipts.mark_undone(tx, home, turn, wholly=wholly, can_retry=can_retry)

        await context.journal.write_with_retry(record)
        return Result(visible("\n".join(_outcome(home, found, report))))


def _outcome(home: Home, found: ChangedFiles, report: RevertReport) -> list[str]:
    groups = {"receipt.undone": report.restored, "receipt.merged": report.merged}
    for path, why in report.left.items():
        groups.setdefault(WHY_LEFT[why], []).append(path)
    named = {key: _names(found, paths) for key, paths in groups.items()}
    named["receipt.uncertain"] = _short_list(list(map(changed_files.name_of, found.uncertain)))
    return [home.say(key, files=names) for key, names in named.items() if names]


def _names(found: ChangedFiles, paths: Iterable[Path]) -> str:
    chosen = set(paths)
    chosen -= {path.parent for path in chosen}
    return _short_list([found.name(path) for path in found.changes if path in chosen])


def _short_list(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = [f"+{len(names) - NAMED}"] if len(names) > NAMED else []
    return ", ".join(names[:NAMED] + more)
