"""Taking changes back without touching what anyone else has changed.

Each path is worked out in memory first and then written once, so a second run finishes a first
that was cut short.
"""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from bot.home.files import write_atomically
from bot.snapshots import scanner
from bot.snapshots.blobs import Blobs, digest
from bot.snapshots.entries import Change, EntryKind, FileEntry, Unheld, same
from bot.snapshots.merge import merge

ARCHIVES = (".gz", ".tgz", ".zip", ".xz", ".bz2", ".zst", ".tar", ".7z", ".bak")
CLOCK_TICK = scanner.SECOND // 50


class Left(Enum):
    """Why a path was left as it is."""

    EDITED = auto()  # someone else changed it too, and the two cannot be merged
    NO_COPY = auto()
    ONLY_COPY = auto()  # it may hold what is left of a file that has no copy


@dataclass
class RevertReport:
    restored: list[Path] = field(default_factory=list)
    merged: list[Path] = field(default_factory=list)  # restored around someone else's edits
    left: dict[Path, Left] = field(default_factory=dict)


def joined(changes: Iterable[Change]) -> list[Change]:
    """Join one path's changes where nobody came between them, and drop those that cancel out."""
    result: list[Change] = []
    for change in changes:
        last = result[-1] if result else None
        is_new_folder = (
            last and not last.before and last.after and last.after.kind is EntryKind.FOLDER
        )
        if last and (same(last.after, change.before) or (is_new_folder and change.before)):
            before = _with_mode(last.before, change.before)
            result[-1] = replace(last, before=before, after=change.after)
        else:
            result.append(change)
    return [change for change in result if not same(change.before, change.after)]


def _with_mode(entry: FileEntry | None, later: FileEntry | None) -> FileEntry | None:
    """Fill in a file's mode from its next version. A file tool keeps modes, and records none."""
    if entry and later and entry.kind is EntryKind.FILE and entry.mode is None:
        return entry._replace(mode=later.mode)
    return entry


class Reverter:
    def __init__(
        self, blobs: Blobs, texts: Iterable[bytes], spans: Sequence[tuple[int, int]]
    ) -> None:
        """`texts` are contents that the store may lack. `spans` are when the commands ran."""
        self._blobs = blobs
        self._contents = {digest(text): text for text in texts}
        self._spans = spans

    def revert(self, changes: Mapping[Path, list[Change]]) -> RevertReport:
        """Take back each path's changes, which are given oldest first."""
        report = RevertReport()
        chains = {path: joined(changes[path]) for path in sorted(changes)}
        lost = [each.before for chain in chains.values() for each in chain if _is_loss(each)]
        plan: dict[Path, tuple[FileEntry | None, FileEntry | None]] = {}
        for path, chain in chains.items():
            if not chain:
                continue
            now, made = _look(path), chain[-1]
            target = self._target(path, now, chain)
            if (
                now
                and made.after
                and now.kind is made.after.kind is EntryKind.FOLDER
                and not target
            ):
                now = now._replace(unheld=made.after.unheld)  # it goes with all that it holds
            if isinstance(target, Left):
                report.left[path] = target
            elif now and not same(now, target) and _may_be_copy(path, now, lost):
                report.left[path] = Left.ONLY_COPY
            else:
                plan[path] = _made_writable(path, now), target
        for path, (now, target) in reversed(plan.items()):
            if now and (target is None or target.kind is not now.kind):
                _remove(path, now)
        for path, (now, target) in plan.items():
            if not self._put(path, now, target):
                report.left[path] = Left.EDITED
            elif same(target, chains[path][0].before):
                report.restored.append(path)
            else:
                report.merged.append(path)
        for path, (_, target) in reversed(plan.items()):  # last, since a mode may forbid writing
            if (
                target
                and target.kind is EntryKind.FOLDER
                and target.mode
                and path not in report.left
            ):
                path.chmod(target.mode)
        return report

    def _target(
        self, path: Path, now: FileEntry | None, chain: list[Change]
    ) -> FileEntry | Left | None:
        """Return what a path should become."""
        if same(now, chain[0].before):
            return chain[0].before
        state = now
        for change in reversed(chain):
            if not change.restorable:
                return Left.NO_COPY
            earlier = self._step_back(path, state, change)
            if isinstance(earlier, Left):
                return earlier
            state = _with_mode(earlier, state)
        if state and state.blob and self._bytes(path, state) is None:
            return Left.NO_COPY
        return state

    def _step_back(
        self, path: Path, now: FileEntry | None, change: Change
    ) -> FileEntry | Left | None:
        before, after = change.before, change.after
        if same(now, before):
            return now
        if now and after and now.kind is after.kind is EntryKind.FOLDER:
            if before is None and after.unheld:
                return None if self._only_commands_wrote(path) else Left.EDITED
            if now.mode == after.mode:
                return before
        if same(now, after):
            return before
        if now and before and after and now.blob and before.blob and after.blob:
            return self._merged(path, now, before, after)
        return Left.EDITED

    def _merged(
        self, path: Path, now: FileEntry, before: FileEntry, after: FileEntry
    ) -> FileEntry | Left:
        mode = before.mode if now.mode == after.mode else now.mode
        if now.content == after.content:
            return before._replace(mode=mode)
        if before.content in (after.content, now.content):
            return now._replace(mode=mode)
        base, theirs, ours = (self._bytes(path, entry) for entry in (after, now, before))
        if base is None or theirs is None or ours is None:
            return Left.EDITED
        if (data := merge(base, theirs, ours)) is None:
            return Left.EDITED
        self._contents[digest(data)] = data
        return FileEntry(EntryKind.FILE, mode, digest(data))

    def _bytes(self, path: Path, entry: FileEntry) -> bytes | None:
        """Return a version of a file: from memory, from the store, or from the file itself."""
        if entry.content in self._contents:
            return self._contents[entry.content]
        if (stored := self._blobs.get(entry.content)) is not None:
            return stored
        data = scanner.read(path, entry)
        return data if data is not None and digest(data) == entry.content else None

    def _only_commands_wrote(self, folder: Path) -> bool:
        """Whether every file in a folder that no snapshot entered dates from a command."""
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if name not in scanner.CACHES]
            for name in names:
                changed = Path(parent, name).lstat().st_ctime_ns
                if not any(began - CLOCK_TICK <= changed <= ended for began, ended in self._spans):
                    return False
        return True

    def _put(self, path: Path, planned_from: FileEntry | None, target: FileEntry | None) -> bool:
        """Make a path what it should be. Return False if something else is in the way."""
        now = _look(path)
        if target is None:  # a new folder stays while it has other files
            return now is None or now.kind is EntryKind.FOLDER
        if same(now, target):
            return True
        if now and now.kind is target.kind is EntryKind.FOLDER:
            return True
        if (now and not same(now, planned_from)) or not _has_real_parents(path):
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        if target.kind is EntryKind.FOLDER:
            path.mkdir()
        elif target.kind is EntryKind.LINK:
            draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
            draft.symlink_to(target.content)
            draft.replace(path)
        elif (data := self._bytes(path, target)) is not None:
            write_atomically(path, data, target.mode)
        else:
            return False
        return True


def _made_writable(path: Path, now: FileEntry | None) -> FileEntry | None:
    """Unlock a folder that a command made read-only, so that what is in it can be put back."""
    if (
        now is None
        or now.kind is not EntryKind.FOLDER
        or now.mode is None
        or now.mode & 0o700 == 0o700
    ):
        return now
    path.chmod(now.mode | 0o700)
    return now._replace(mode=now.mode | 0o700)


def _look(path: Path) -> FileEntry | None:
    """Describe what is at a path now. Nothing is, if the way to it leads through a link."""
    if not _has_real_parents(path):
        return None
    try:
        entry = scanner.entry_of(path, path.lstat())
    except (FileNotFoundError, PermissionError):
        return None
    if entry is None or entry.kind is not EntryKind.FILE or entry.unheld:
        return entry
    if (data := scanner.read(path, entry)) is None:
        return entry._replace(unheld=Unheld.UNREADABLE)
    return entry._replace(content=digest(data))


def _has_real_parents(path: Path) -> bool:
    """Whether each of a path's parents is a folder or is missing."""
    nearest = next(parent for parent in path.parents if os.path.lexists(parent))
    return os.path.realpath(nearest) == str(nearest) and nearest.is_dir()


def _remove(path: Path, planned_from: FileEntry) -> None:
    if not same(_look(path), planned_from):
        return
    if planned_from.kind is not EntryKind.FOLDER:
        path.unlink()
    elif planned_from.unheld:
        shutil.rmtree(path)
    elif {child.name for child in path.iterdir()} <= scanner.CACHES:
        with contextlib.suppress(OSError):
            shutil.rmtree(path)


def _is_loss(change: Change) -> bool:
    """Whether a change destroyed something that has no copy and cannot be installed again."""
    before = change.before
    if before is None or before.unheld in (None, Unheld.DEPENDENCIES):
        return False
    return before.kind is EntryKind.FILE or change.after is None


def _may_be_copy(path: Path, now: FileEntry, lost: Sequence[FileEntry | None]) -> bool:
    """Whether this may be where a lost file or folder was moved, copied or packed."""
    if not lost or (now.kind is EntryKind.FOLDER and not now.unheld):
        return False
    sizes = {entry.stamp.size for entry in lost if entry}
    return bool(now.unheld) or now.stamp.size in sizes or path.suffix in ARCHIVES
