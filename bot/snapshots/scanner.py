"""Taking a snapshot: list the project without following links, then read what has changed."""

import contextlib
import os
import stat
import time
from collections import deque
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from bot.home.secret_files import SECRET, TEMPLATES
from bot.snapshots.blobs import Blobs, digest
from bot.snapshots.entries import EntryKind, FileEntry, Snapshot, Stamp, Unheld

MAX_FILE_BYTES = 10_000_000
MAX_PROJECT_BYTES = 300_000_000
MAX_FILES = 100_000
SECOND = 1_000_000_000

CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"})
"""Folders that are not looked at, since every test run rewrites them."""
DEPENDENCIES = frozenset({"node_modules", ".tox", ".nox", ".next", ".turbo", ".gradle"})


def take(
    directory: Path, home: Path, blobs: Blobs, previous: Snapshot, *, same_folders: bool = False
) -> Snapshot:
    """Snapshot a directory, reading only the files that have changed since `previous`.

    With `same_folders`, enter just the folders that `previous` did, and new ones. A command then
    cannot hide its changes by making a folder look like one that is skipped.
    """
    taken = time.time_ns()
    entries = survey(directory, home, previous.entries if same_folders else {})
    for path, entry in entries.items():
        old = previous.entries.get(path)
        if entry.kind is not EntryKind.FILE or entry.unheld:
            continue
        if old and old.stamp == entry.stamp and old.blob and _had_settled(old, previous):
            entries[path] = old
        elif (data := read(directory / path, entry)) is None:
            entries[path] = entry._replace(unheld=Unheld.UNREADABLE)
        else:
            entries[path] = entry._replace(content=blobs.put(data))
    return Snapshot(entries, taken)


def survey(directory: Path, home: Path, earlier: Mapping[str, FileEntry]) -> dict[str, FileEntry]:
    """List a directory's entries, nearest first, without reading any file. It skips the home."""
    entries: dict[str, FileEntry] = {}
    if directory == home:
        return entries
    home_name = os.path.relpath(home, directory)
    try:
        folders = deque([("", directory.stat().st_ino, False)])
    except FileNotFoundError:
        return entries
    while folders:
        folder, inode, in_secret = folders.popleft()
        known = earlier.get(folder)
        was_entered = not folder or (known is not None and not known.unheld)
        room = 2 * MAX_FILES if was_entered else MAX_FILES - len(entries)
        listing = _list(directory / folder, inode, room)
        if isinstance(listing, Unheld):
            if not folder:
                raise OSError(f"{directory} is {listing}")
            entries[folder] = _closed(directory / folder, entries[folder], listing)
            continue
        if not was_entered and _holds_dependencies(folder, listing):
            entries[folder] = _closed(directory / folder, entries[folder], Unheld.DEPENDENCIES)
            continue
        for name, entry in listing.items():
            path = f"{folder}/{name}" if folder else name
            is_secret = in_secret or _has_secret_name(name)
            if entry.kind is EntryKind.FOLDER:
                if name in CACHES or path == home_name or _is_mount_point(directory / path):
                    continue
                if why := _reason_to_stay_out(name, earlier.get(path)):
                    entry = _closed(directory / path, entry, why)
                else:
                    folders.append((path, entry.stamp.inode, is_secret))
            elif entry.kind is EntryKind.FILE and is_secret:
                entry = entry._replace(unheld=Unheld.SECRET)
            entries[path] = entry
    _leave_out_largest(entries)
    return entries


def entry_of(
    name: str | Path, status: os.stat_result, folder: int | None = None
) -> FileEntry | None:
    """Describe a path, but for a file's hash. Sockets, pipes and devices have no entry."""
    mode, stamp = status.st_mode, Stamp.of(status)
    if stat.S_ISREG(mode):
        unheld = Unheld.LARGE if status.st_size > MAX_FILE_BYTES else None
        return FileEntry(EntryKind.FILE, stat.S_IMODE(mode), "", stamp, unheld)
    if stat.S_ISDIR(mode):
        return FileEntry(EntryKind.FOLDER, stat.S_IMODE(mode), "", stamp)
    if stat.S_ISLNK(mode):
        return FileEntry(EntryKind.LINK, None, os.readlink(name, dir_fd=folder), stamp)
    return None


def read(path: Path, entry: FileEntry) -> bytes | None:
    """Return a file's bytes, or None if it is unreadable or no longer the file that was listed.

    A running command could swap in a link, to have a file from outside the project read.
    """
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            status = os.fstat(file.fileno())
            if status.st_ino != entry.stamp.inode or status.st_size > MAX_FILE_BYTES:
                return None
            return file.read(status.st_size)
    except OSError:
        return None


def _list(folder: Path, inode: int, room: int) -> dict[str, FileEntry] | Unheld:
    """Return a folder's entries by name, or why they cannot be listed."""
    listing: dict[str, FileEntry] = {}
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return Unheld.UNREADABLE
    try:
        if os.fstat(descriptor).st_ino != inode:
            return Unheld.UNREADABLE
        names = os.listdir(descriptor)  # noqa: PTH208
        if len(names) > room:
            return Unheld.CROWDED
        for name in sorted(names):
            try:
                entry = entry_of(name, os.lstat(name, dir_fd=descriptor), descriptor)
            except FileNotFoundError:
                continue
            if entry:
                listing[name] = entry
    except OSError:
        return Unheld.UNREADABLE
    finally:
        os.close(descriptor)
    return listing


@lru_cache(maxsize=MAX_FILES)
def _has_secret_name(name: str) -> bool:
    return SECRET.match(name) is not None and name not in TEMPLATES


def _is_mount_point(folder: Path) -> bool:
    """Whether this is the empty `.git` that a sandbox puts in a project that has none."""
    with contextlib.suppress(OSError):
        return folder.name == ".git" and not any(folder.iterdir())
    return False


def _reason_to_stay_out(name: str, earlier: FileEntry | None) -> Unheld | None:
    if name.lower() == ".git":
        return Unheld.REPOSITORY
    if name in DEPENDENCIES:
        return Unheld.DEPENDENCIES
    if earlier and earlier.kind is EntryKind.FOLDER and earlier.unheld is not Unheld.UNREADABLE:
        return earlier.unheld
    return None


def _holds_dependencies(folder: str, listing: Mapping[str, FileEntry]) -> bool:
    """Whether a folder is a Python or conda environment, or Cargo's build folder."""
    is_cargos = folder.rpartition("/")[2] == "target" and "CACHEDIR.TAG" in listing
    return is_cargos or "pyvenv.cfg" in listing or "conda-meta" in listing


def _closed(path: Path, entry: FileEntry, why: Unheld) -> FileEntry:
    """Return the entry of a folder that is not entered.

    Its fingerprint shows packages being added or removed, and a repository's settings and hooks
    being changed, but not commits.
    """
    stamps = []
    with contextlib.suppress(OSError):
        if why is Unheld.REPOSITORY:
            watched = [*path.glob("config"), *path.glob("commondir"), *path.glob("hooks/*")]
        else:
            watched = [path, *path.glob("lib/*/site-packages")]
        stamps = [Stamp.of(each.lstat()) for each in sorted(watched)]
    return entry._replace(content=digest(repr(stamps).encode()), unheld=why)


def _leave_out_largest(entries: dict[str, FileEntry]) -> None:
    """Mark the largest files as unheld, until the rest fit the limit for a project."""
    sizes = {
        path: entry.stamp.size
        for path, entry in entries.items()
        if entry.kind is EntryKind.FILE and not entry.unheld
    }
    excess = sum(sizes.values()) - MAX_PROJECT_BYTES
    if excess <= 0:
        return
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
        entries[path] = entries[path]._replace(unheld=Unheld.LARGE)
        excess -= sizes[path]
        if excess <= 0:
            return


def _had_settled(entry: FileEntry, snapshot: Snapshot) -> bool:
    """Whether a file was old enough, when it was read, for any later write to alter its stamp.

    File times advance in ticks: milliseconds on most file systems, and up to two seconds on some.
    """
    changed = entry.stamp.changed
    tick = SECOND // 20 if changed % SECOND else 2 * SECOND
    return changed + tick < snapshot.taken
