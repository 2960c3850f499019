"""The files that a turn changed, from its file tools' effects and its commands' snapshots."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from bot.agent.recording import history_name
from bot.home.home import Home
from bot.snapshots import coverage
from bot.snapshots.blobs import digest
from bot.snapshots.entries import Change, EntryKind, FileEntry
from bot.snapshots.history import Step
from bot.snapshots.revert import joined
from bot.snapshots.store import store_of
from bot.store.journal import Tx
from bot.store.rows import Call, Turn


@dataclass
class ChangedFiles:
    """What a turn changed and the owner has not undone."""

    changes: dict[Path, list[Change]] = field(default_factory=dict)  # oldest first
    uncertain: list[Change] = field(default_factory=list)  # these may be the owner's
    writes: list[Call] = field(default_factory=list)  # the file tools' calls
    steps: list[Step] = field(default_factory=list)

    def listed(self) -> list[Path]:
        """Return the paths to name, without the folders that a path inside them implies."""
        parents = {path.parent for path in self.changes}
        return [
            path
            for path, changes in self.changes.items()
            if path not in parents or not all(map(_is_folder, changes))
        ]

    def name(self, path: Path) -> str:
        return name_of(self.changes[path][-1])

    def names(self) -> list[str]:
        return [self.name(path) for path in self.listed()]


def name_of(change: Change) -> str:
    return coverage.shown(change.path, _is_folder(change))


async def of_turn(tx: Tx, home: Home, turn: Turn) -> ChangedFiles:
    calls = await tx.calls.of_turn(turn.id)
    writes = [call for call in calls if "path" in call.effect and not call.effect.get("undone")]
    if not any(call.effect for call in calls):
        return ChangedFiles()
    steps = await asyncio.to_thread(store_of(home.root).steps, history_name(turn))
    return await asyncio.to_thread(collect, steps, writes)


async def paths_of(tx: Tx, home: Home, calls: list[Call]) -> list[Path]:
    """List the files that were changed in the turns of these calls."""
    paths = []
    for number in dict.fromkeys(call.turn for call in calls if call.effect):
        paths += (await of_turn(tx, home, await tx.turns.get(number))).listed()
    return list(dict.fromkeys(paths))


def collect(steps: list[Step], writes: list[Call]) -> ChangedFiles:
    found = ChangedFiles(writes=writes, steps=steps)
    # A write that ran beside a command is in the snapshots too, which hold no secret's text.
    written = {(call.id, Path(call.effect["path"])) for call in writes}
    ordered = [(call.id, Path(call.effect["path"]), _written(call)) for call in writes]
    for step in steps:
        for change in step.changes:
            path = Path(step.directory, change.path)
            if change.uncertain:
                found.uncertain.append(change)
            elif (step.call, path) not in written:
                ordered.append((step.latest_call, path, change))
    by_path: dict[Path, list[Change]] = {}
    for _, path, change in sorted(ordered, key=lambda each: each[0]):
        by_path.setdefault(path, []).append(change)
    found.changes = {path: net for path, changes in by_path.items() if (net := joined(changes))}
    return found


def _written(call: Call) -> Change:
    text = call.effect["before"]
    before = None if text is None else FileEntry(EntryKind.FILE, content=digest(text.encode()))
    after = FileEntry(EntryKind.FILE, content=call.effect["after"])
    return Change(call.summary.partition(" ")[2], before, after)


def _is_folder(change: Change) -> bool:
    return all(entry.kind is EntryKind.FOLDER for entry in (change.before, change.after) if entry)
