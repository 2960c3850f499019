"""What a snapshot knows of one path, and how two snapshots differ."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple


class EntryKind(StrEnum):
    FILE = "file"
    LINK = "link"
    FOLDER = "folder"


class Unheld(StrEnum):
    """Why a snapshot notes that a path is there, but does not hold its contents."""

    SECRET = "secret"
    LARGE = "large"  # past the limit for a file, or for the project's bytes
    CROWDED = "crowded"  # a folder past the limit for the number of files
    REPOSITORY = "repository"  # a `.git` folder
    DEPENDENCIES = "dependencies"  # a folder that a package manager or a compiler fills
    UNREADABLE = "unreadable"


class Stamp(NamedTuple):
    """What the file system changes whenever a file changes. No program can set `changed` back."""

    size: int = 0
    modified: int = 0  # nanoseconds
    changed: int = 0
    inode: int = 0

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


class FileEntry(NamedTuple):
    kind: EntryKind
    mode: int | None = None  # None: not recorded
    content: str = ""  # a file's hash, a link's target, or the fingerprint of an unheld folder
    stamp: Stamp = Stamp()
    unheld: Unheld | None = None

    @classmethod
    def from_json(cls, fields: list[Any]) -> "FileEntry":
        kind, mode, content, stamp, unheld = fields
        return cls(
            EntryKind(kind), mode, content, Stamp(*stamp), Unheld(unheld) if unheld else None
        )

    @property
    def blob(self) -> str | None:
        """The hash under which the store has its bytes, if it does."""
        return self.content if self.kind is EntryKind.FILE and not self.unheld else None


@dataclass(frozen=True)
class Snapshot:
    entries: Mapping[str, FileEntry]  # by path within the project
    taken: int = 0  # nanoseconds, when the scan began


@dataclass(frozen=True)
class Change:
    path: str
    before: FileEntry | None  # None: nothing was there
    after: FileEntry | None
    uncertain: bool = False  # the owner may have made it, so Undo leaves it

    @property
    def restorable(self) -> bool:
        return not (self.before and self.before.unheld)


def same(one: FileEntry | None, other: FileEntry | None) -> bool:
    """Whether two entries have the same kind, mode and contents."""
    if one is None or other is None:
        return one is other
    if one.kind is not other.kind:
        return False
    if None not in (one.mode, other.mode) and one.mode != other.mode:
        return False
    if one.kind is EntryKind.FILE and (one.unheld or other.unheld):
        return one.stamp == other.stamp
    return one.content == other.content


def compare(before: Snapshot, after: Snapshot) -> list[Change]:
    """List the paths that differ, apart from those in a folder that only one scan could enter."""
    old, new = before.entries, after.entries
    paths = [path for path, entry in new.items() if entry is not old.get(path)]
    paths += old.keys() - new.keys()
    return [
        Change(path, old.get(path), new.get(path))
        for path in sorted(paths)
        if not same(old.get(path), new.get(path))
        and not _is_out_of_sight(path, new if path in old else old)
    ]


def _is_out_of_sight(path: str, entries: Mapping[str, FileEntry]) -> bool:
    while path := path.rpartition("/")[0]:
        if above := entries.get(path):
            return above.kind is EntryKind.FOLDER and above.unheld is not None
    return False
