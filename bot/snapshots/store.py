"""The snapshot store of one home.

    blobs/      files' contents
    projects/   each directory's latest snapshot
    running/    a note for each command that is running, which outlasts a crash
    turns/      what each turn's commands changed

A directory is scanned whenever a command starts or ends in it. What differs from its latest
snapshot belongs to the newest running command. If none is running, it is the owner's,
unless a command left a process behind. Nobody can then tell, and the change is marked uncertain.
"""

import contextlib
import json
import os
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

from bot.home.home import STATE
from bot.home.secret_files import looks_secret
from bot.snapshots import history, scanner
from bot.snapshots.blobs import Blobs, digest, replace_file
from bot.snapshots.entries import Change, FileEntry, Snapshot, compare
from bot.snapshots.history import Step

MAX_STORE_BYTES = 1_000_000_000
PRUNE_AFTER_BYTES = 100_000_000
KEPT_SECONDS = 30 * 86400
HEARTBEAT_SECONDS = 0.25


@dataclass(frozen=True)
class Command:
    """A call that may change any file in a directory."""

    turn: str  # the name of its turn's history
    call: int
    directory: str  # with no links in it
    lingers: bool = False  # it may leave a process behind, which writes after it has ended


@dataclass
class _Project:
    file: Path
    lock: threading.Lock = field(default_factory=threading.Lock)
    latest: Snapshot | None = None  # None: not loaded
    running: list[Command] = field(default_factory=list)
    lingering: Command | None = None  # until its turn ends
    latest_call: int = 0


class Store:
    """Only the holder of the home's lock may change it."""

    def __init__(self, home: Path) -> None:
        self._home = home.resolve()
        self._folder = self._home / STATE / "snapshots"
        self.blobs = Blobs(self._folder / "blobs")
        self._projects: dict[str, _Project] = {}
        self._projects_lock = threading.Lock()

    def begin(self, command: Command) -> None:
        """Take the snapshot that a command starts from."""
        with self._locked(command.directory) as project:
            self._scan(project, command.directory)
            if project.lingering and project.lingering.turn != command.turn:
                project.lingering = None
            replace_file(self._note(command), json.dumps(asdict(command)).encode())
            project.running.append(command)
            project.latest_call = max(project.latest_call, command.call)

    def end(self, command: Command, *, left_a_process: bool = False) -> None:
        """Record what a command changed. It does nothing if the command has not begun."""
        with self._locked(command.directory) as project:
            if command not in project.running:
                return
            try:
                self._scan(project, command.directory)
            finally:
                project.running.remove(command)
                if command.lingers or left_a_process:
                    project.lingering = command
                self._note(command).unlink(missing_ok=True)

    def heartbeat(self, command: Command) -> None:
        """Note that the service is still watching a command."""
        with contextlib.suppress(OSError):
            os.utime(self._note(command))

    def is_watching(self, directory: str) -> bool:
        """Whether a change made in a directory now would be put down to a command."""
        project = self._projects.get(directory)
        return bool(project and (project.running or project.lingering))

    def catch_up(self, turn: str) -> None:
        """As a turn ends, record what its processes that are still running have changed."""
        for directory, project in list(self._projects.items()):
            if any(each and each.turn == turn for each in (*project.running, project.lingering)):
                with self._locked(directory):
                    try:
                        self._scan(project, directory)
                    finally:
                        project.lingering = None

    def recover(self) -> None:
        """Record what the commands that a crash cut short had changed. Call it at start-up."""
        notes = []
        for note in self._folder.glob("running/*"):
            with contextlib.suppress(ValueError):
                notes.append((Command(**json.loads(note.read_bytes())), note.stat().st_mtime))
        for command, last_seen in sorted(notes, key=lambda pair: -pair[0].call):
            with contextlib.suppress(OSError), self._locked(command.directory) as project:
                project.running, project.latest_call = [command], command.call
                try:
                    down_since = int((last_seen + HEARTBEAT_SECONDS) * scanner.SECOND)
                    self._scan(project, command.directory, down_since)
                finally:
                    project.running = []
        for note in self._folder.glob("running/*"):
            note.unlink()

    def keep(self, name: Path, data: bytes) -> None:
        """Store what a file tool writes, which Undo needs to merge the owner's later edits.

        `name` is relative if the file is in the project. Any other is not kept.
        """
        if not name.is_absolute() and not looks_secret(name):
            self._make_folders()
            self.blobs.put(data)

    def steps(self, turn: str) -> list[Step]:
        return history.read(self._history(turn))

    def forget(self, turn: str, undone: set[Path]) -> None:
        """Drop these files from a turn's history, so that no change is undone twice."""
        steps = []
        for step in self.steps(turn):
            left = [each for each in step.changes if Path(step.directory, each.path) not in undone]
            steps.append(replace(step, changes=left))
        history.rewrite(self._history(turn), steps)

    @property
    def needs_pruning(self) -> bool:
        return self.blobs.added > PRUNE_AFTER_BYTES

    def prune(self) -> None:
        """Keep the newest histories and snapshots that fit the cap, and the blobs that they use."""
        if not self.blobs.folder.is_dir():
            return
        with self._projects_lock, contextlib.ExitStack() as locks:
            for project in self._projects.values():
                locks.enter_context(project.lock)
                if not project.running:
                    project.latest = None  # frees the memory
            sizes = self.blobs.sizes()
            kept, room = self._prune_records(sizes)
            self._prune_blobs({name: sizes[name] for name in sizes.keys() - kept}, room)
            self.blobs.added = 0

    def _prune_records(self, sizes: dict[str, int]) -> tuple[set[str], int]:
        """Remove the records that are too old or do not fit. Return the blobs in use, and room."""
        in_use = {project.file for project in self._projects.values() if project.running}
        records = [*self._folder.glob("turns/*"), *self._folder.glob("projects/*")]
        records.sort(key=lambda file: (file in in_use, file.stat().st_mtime), reverse=True)
        kept: set[str] = set()
        room = MAX_STORE_BYTES
        for file in records:
            status, needed = file.stat(), _blobs_of(file) - kept
            size = status.st_size + sum(sizes.get(name, 0) for name in needed)
            if file in in_use or (size <= room and status.st_mtime > time.time() - KEPT_SECONDS):
                kept |= needed
                room -= size
            else:
                file.unlink()
        return kept, room

    def _prune_blobs(self, unused: dict[str, int], room: int) -> None:
        """Remove blobs that no record uses. The last day's stay if they fit: see `keep`."""
        for name, size in unused.items():
            blob = self.blobs.folder / name
            with contextlib.suppress(FileNotFoundError):
                if size <= room and blob.stat().st_mtime > time.time() - 86400:
                    room -= size
                else:
                    blob.unlink()

    @contextlib.contextmanager
    def _locked(self, directory: str) -> Iterator[_Project]:
        with self._projects_lock:
            file = self._folder / "projects" / digest(os.fsencode(directory))
            project = self._projects.setdefault(directory, _Project(file))
        with project.lock:
            yield project

    def _scan(self, project: _Project, directory: str, down_since: int | None = None) -> None:
        """Take a snapshot, and give what has changed to the newest running command."""
        is_stored = project.file.exists()
        if not is_stored:
            self._make_folders()
        before = (project.latest or _load(project.file)) if is_stored else None
        after = scanner.take(
            Path(directory),
            self._home,
            self.blobs,
            before or Snapshot({}),
            same_folders=bool(project.running),
        )
        command = project.running[-1] if project.running else project.lingering
        if before and command:
            changes, ended = compare(before, after), down_since or time.time_ns()
            if down_since:
                changes = [_doubted(change, down_since) for change in changes]
            elif not project.running:
                changes, ended = [replace(each, uncertain=True) for each in changes], before.taken
            step = Step(command.call, project.latest_call, directory, before.taken, ended, changes)
            if changes or self._history(command.turn).exists():
                history.append(self._history(command.turn), step)
        if before is None or after.entries != before.entries:
            replace_file(project.file, json.dumps([after.taken, after.entries]).encode())
        project.latest = after

    def _make_folders(self) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        for name in ("blobs", "projects", "running", "turns"):
            (self._folder / name).mkdir(exist_ok=True)

    def _note(self, command: Command) -> Path:
        return self._folder / "running" / str(command.call)

    def _history(self, turn: str) -> Path:
        return self._folder / "turns" / turn


@cache
def store_of(home: Path) -> Store:
    """Return a home's store. There is one, since it knows which commands are running."""
    return Store(home)


def _load(file: Path) -> Snapshot | None:
    try:
        taken, entries = json.loads(file.read_bytes())
    except ValueError:  # a power cut left it unwritten
        return None
    return Snapshot({path: FileEntry.from_json(fields) for path, fields in entries.items()}, taken)


def _blobs_of(record: Path) -> set[str]:
    entries: list[FileEntry | None] = []
    if record.parent.name == "turns":
        for step in history.read(record):
            entries += [entry for each in step.changes for entry in (each.before, each.after)]
    elif snapshot := _load(record):
        entries += snapshot.entries.values()
    return {entry.blob for entry in entries if entry and entry.blob}


def _doubted(change: Change, down_since: int) -> Change:
    """Mark a change that was made after the service stopped watching.

    A deletion has no time of its own, and putting a file back destroys nothing.
    """
    is_late = change.after is not None and change.after.stamp.changed > down_since
    return replace(change, uncertain=is_late)
