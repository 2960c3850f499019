"""The sandboxes of the tasks in progress: one for each chain and directory."""

import asyncio
import contextlib
import json
import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bot.home.encoding import clean
from bot.home.home import Home
from bot.tools import process
from bot.tools.sealed import policy, variables
from bot.tools.sealed.sandbox import Sandbox
from bot.tools.sealed.survey import SandboxError, listing, stand_in
from bot.tools.workspaces import Workspace

ProxyServer = Callable[[int, Workspace, Path], AbstractAsyncContextManager[object]]
"""Serves a chain's proxy on the unix socket at a path, for as long as its sandbox runs."""

RESTARTED = (
    "The sandbox was restarted before this command. Servers and other processes that earlier "
    "commands left running are gone. Files are kept."
)
ENDED = "The sandbox ended during this command, and everything that ran in it was killed."
HIDDEN = "The sandbox hides these secrets and sockets, so they look empty and cannot be changed: "
HIDDEN_NAMED = 10


@dataclass(frozen=True)
class Ran:
    finished: process.Finished
    notes: tuple[str, ...] = ()  # what the model should know about the sandbox


@dataclass(frozen=True)
class _Record:
    """What a sandbox leaves on disk. It outlasts a crash, so that this can be cleared up."""

    chain: int
    directory: str
    scratch: str


@dataclass
class _Open:
    sandbox: Sandbox
    workspace: Workspace
    resources: AsyncExitStack
    covered: dict[Path, int | None] = field(default_factory=dict)  # inodes, by source
    secrets: set[str] = field(default_factory=set)  # names at the top, after the last command
    commands: int = 0  # running now

    def is_sound(self) -> bool:
        """Whether it runs, and still covers what it should.

        A file loses its mount when the owner's editor replaces it, and a new secret never had one.
        """
        if not self.sandbox.alive:
            return False
        if any(_inode(path) != inode for path, inode in self.covered.items()):
            return False
        return bool(self.commands) or _secret_names(self.workspace.directory) <= self.secrets


class Sandboxes:
    def __init__(self, root: Path, proxy: ProxyServer | None = None) -> None:
        self.proxy = proxy  # without one, there is no network
        self._root = root
        self._records = policy.storage(root) / "tasks"
        self._open: dict[Path, _Open] = {}  # by record file
        self._locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)  # by directory

    async def run(
        self,
        home: Home,
        chain: int,
        workspace: Workspace,
        argv: Sequence[str],
        *,
        seconds: float,
        env: Mapping[str, str] | None = None,
        separate_errors: bool = False,
        kept_bytes: int = process.KEPT_BYTES,
        forward: Collection[int] = (),
        protect_unheld: bool = False,
    ) -> Ran:
        """Run a program in the task's sandbox, starting that if need be, or raise `SandboxError`.

        `env` adds to the sealed environment, and should hold the call's marker. Each port in
        `forward` leads, through the proxy, to the same port on the machine's own loopback.
        `protect_unheld` is for work whose owner saw no card that names what Undo cannot restore.
        """
        async with self._locks[workspace.directory]:
            task, notes = await self._sandbox_for(home, chain, workspace, protect_unheld)
        task.commands += 1
        try:
            finished = await task.sandbox.run(
                argv,
                seconds=seconds,
                env=env,
                separate_errors=separate_errors,
                kept_bytes=kept_bytes,
                forward=forward,
            )
        finally:
            task.commands -= 1
            task.secrets = _secret_names(workspace.directory)
        if not task.sandbox.alive:
            notes.append(ENDED)
        return Ran(finished, tuple(notes))

    def printed(self) -> dict[str, str]:
        """Return the latest output of each command that is running, by its marker."""
        return {
            marker: "\n".join(filter(None, (pipe.latest() for pipe in pipes)))
            for task in self._open.values()
            for marker, pipes in task.sandbox.pipes.items()
        }

    def chains(self) -> set[int]:
        """Return the chains that have a sandbox, or something that one left behind."""
        recorded = {record.chain for record in self._recorded().values()}
        return recorded | set(self._temporary_folders().values())

    async def end(self, chain: int) -> None:
        """Kill what a chain left running, and clear up after its sandboxes."""
        for file, record in self._recorded().items():
            if record.chain == chain:
                async with self._locks[Path(record.directory)]:
                    await self._discard(file)
        for folder, owner in self._temporary_folders().items():
            if owner == chain:
                await asyncio.to_thread(remove_folder, folder)

    async def end_in(self, directory: Path) -> None:
        """Kill whatever runs in a directory, so that its files hold still."""
        async with self._locks[directory]:
            for file, task in list(self._open.items()):
                if task.workspace.directory == directory:
                    await self._stop(file)

    def has_processes(self, directory: Path) -> bool:
        """Whether something that sealed work started still runs in a directory. It blocks."""
        tasks = [one for one in list(self._open.values()) if one.workspace.directory == directory]
        return any(task.sandbox.has_processes() for task in tasks)

    async def prune_caches(self, before: float) -> None:
        """Delete the package caches of the projects in which no sandbox has started since then."""
        for entry in listing(policy.storage(self._root).resolve() / "caches"):
            in_use = {task.sandbox.policy.caches for task in self._open.values()}
            if Path(entry.path) not in in_use and entry.stat().st_mtime < before:
                await asyncio.to_thread(remove_folder, Path(entry.path))

    async def close(self) -> None:
        """Kill every sandbox. The records stay, so that a task that resumes is told."""
        for file in list(self._open):
            await self._stop(file)

    async def _sandbox_for(
        self, home: Home, chain: int, workspace: Workspace, protect_unheld: bool
    ) -> tuple[_Open, list[str]]:
        access = "read" if workspace.confinement == "read-only" else "write"
        file = self._records / f"{chain}-{policy.digest(workspace.directory)}-{access}.json"
        task = self._open.get(file)
        if task and task.is_sound():
            return task, []
        notes = [RESTARTED] if task or file.exists() else []
        await self._discard(file)
        try:
            task = await self._start(home, chain, workspace, file, protect_unheld)
        except BaseException as error:
            await self._discard(file)
            if isinstance(error, OSError):
                raise SandboxError(f"The sandbox did not start: {error}") from error
            raise
        rules = task.sandbox.policy
        if hidden := [clean(str(path.relative_to(rules.project))) for path in rules.hidden]:
            more = ", and more" if len(hidden) > HIDDEN_NAMED else ""
            notes.append(HIDDEN + ", ".join(hidden[:HIDDEN_NAMED]) + more)
        return task, notes

    async def _start(
        self, home: Home, chain: int, workspace: Workspace, file: Path, protect_unheld: bool
    ) -> _Open:
        owners = variables.of_owner(home)
        secrets = _secret_names(workspace.directory)
        rules = await asyncio.to_thread(
            policy.build, workspace, self._root, owners, chain, protect_unheld
        )
        self._records.mkdir(parents=True, exist_ok=True)
        # Not in the home or TMPDIR, where a socket's path could be too long.
        scratch = tempfile.mkdtemp(prefix="retinue-sealed-", dir="/tmp")
        file.write_text(json.dumps(asdict(_Record(chain, str(workspace.directory), scratch))))
        sandbox = Sandbox(rules, Path(scratch), owners)
        task = self._open[file] = _Open(sandbox, workspace, AsyncExitStack(), secrets=secrets)
        await sandbox.start(marker=f"{process.marker(self._root, chain)}sandbox.")
        task.covered = {rule.source: _inode(rule.source) for rule in rules.in_project}
        task.covered[rules.directory] = _inode(rules.directory)
        if self.proxy:
            serving = self.proxy(chain, workspace, sandbox.proxy_socket)
            await task.resources.enter_async_context(serving)
        return task

    async def _stop(self, file: Path) -> None:
        if task := self._open.pop(file, None):
            await task.sandbox.close()
            await task.resources.aclose()
        if record := _read(file):
            await asyncio.to_thread(shutil.rmtree, record.scratch, ignore_errors=True)
            directory = Path(record.directory)
            if all(other.workspace.directory != directory for other in self._open.values()):
                with contextlib.suppress(OSError):
                    (directory / ".git").rmdir()  # if empty, it was only the mount point

    async def _discard(self, file: Path) -> None:
        await self._stop(file)
        with contextlib.suppress(OSError):
            file.unlink()

    def _temporary_folders(self) -> dict[Path, int]:
        """Return each task's /tmp with its chain. A file tool can make one before any command."""
        entries = listing(policy.storage(self._root) / "tmp")
        chains = {Path(entry.path): entry.name.partition("-")[0] for entry in entries}
        return {folder: int(chain) for folder, chain in chains.items() if chain.isdecimal()}

    def _recorded(self) -> dict[Path, _Record]:
        files = [Path(entry.path) for entry in listing(self._records)]
        return {file: record for file in files if (record := _read(file))}


def _read(file: Path) -> _Record | None:
    try:
        return _Record(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def remove_folder(folder: Path) -> None:
    """Delete a folder, even where a command left parts of it read-only."""
    folders = [folder]
    for each in folders:
        with contextlib.suppress(OSError):
            each.chmod(0o700)
        folders += [Path(one.path) for one in listing(each) if one.is_dir(follow_symlinks=False)]
    shutil.rmtree(folder, ignore_errors=True)


def _inode(path: Path) -> int | None:
    try:
        return os.lstat(path).st_ino
    except OSError:
        return None


def _secret_names(directory: Path) -> set[str]:
    """Name the secrets at the top of a project. A new socket is most likely the task's own."""
    entries = [entry for entry in listing(directory) if entry.is_file() or entry.is_dir()]
    return {entry.name for entry in entries if stand_in(entry) is not None}
