"""Choosing the files of a backup, and naming all that it leaves out."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from bot.cli import backup_git
from bot.home import sign_in_file
from bot.home.encoding import clean
from bot.home.home import STATE
from bot.home.loader import Loader
from bot.home.schema import HomeError
from bot.models import media
from bot.tools.copies import folders, repository

REBUILT = {".venv", "node_modules", "__pycache__"}
EARLIER_BACKUPS = ("backups", "retinue-*.zip")  # they may hold secrets
FOREIGN = ("workspaces", "mailbox")  # written by others, so a link there may lead anywhere
MCP_FOLDERS = f"{STATE}/mcp/*"  # a server may keep its data there, and its sign-in too


class BackupContents:
    """The files that go into a backup.

    `omissions` has a line for each thing left out, once `files` has been read to its end.
    """

    def __init__(self, root: Path, scratch: Path, secrets: bool) -> None:
        self.omissions: list[str] = []
        self._root = root
        self._internal = {scratch, root / STATE, *root.glob("state.db*")}
        self._secrets = secrets
        earlier = (path for pattern in EARLIER_BACKUPS for path in root.glob(pattern))
        self._excluded = dict.fromkeys(earlier, "an earlier backup")
        for copy in root.glob(f"{folders.FOLDER}/*"):
            self.exclude(copy, "a task's copy, with any work that is not yet committed")
        self._mcp_folders = [path for path in root.glob(MCP_FOLDERS) if any(path.glob("*"))]
        if not secrets:
            self.exclude(root / sign_in_file.FILE, "MCP servers' sign-ins; --secrets includes them")
            for folder in self._mcp_folders:
                self.exclude(folder, "an MCP server's own folder; --secrets includes it")

    def exclude(self, path: Path, why: str) -> None:
        """Have `files` leave out this path, with all that is under it."""
        self._excluded[path] = why

    def omit(self, path: Path, why: str) -> None:
        name = path.relative_to(self._root) if path.is_relative_to(self._root) else path
        shown = clean(str(name))
        self.omissions.append(f"Left out {shown}, {why}")

    def files(self) -> Iterator[Path]:
        """Every file and folder to pack."""
        tops = {*self._root.iterdir(), *self._root.glob(media.FOLDER), *self._mcp_folders}
        tops.update(self._root.glob(sign_in_file.FILE))
        tops.update(repository.storage(self._root).glob("*.git"))
        for top in sorted(tops):
            yield from self._walk(top, above={self._root.resolve()})
        self._note_outside_workspaces()

    def _walk(self, path: Path, above: set[Path]) -> Iterator[Path]:
        if path in self._internal:
            return
        try:
            if why := self._reason_to_omit(path, above):
                self.omit(path, why)
                return
            children = sorted(path.iterdir()) if path.is_dir() else []
        except OSError as error:
            self.omit(path, f"which cannot be read: {error.strerror}")
            return
        yield path
        above = above | {path.resolve()} if children else above
        for child in children:
            yield from self._walk(child, above)

    def _reason_to_omit(self, path: Path, above: set[Path]) -> str | None:
        """Return why a path is left out, or None if it is packed.

        The home's own files are often links into a dotfiles folder, so those are followed.
        """
        top, *inner = path.relative_to(self._root).parts
        if path in self._excluded:
            return self._excluded[path]
        if path.is_symlink():
            is_foreign = top in (*FOREIGN, STATE) and bool(inner)
            if is_foreign or not path.exists() or path.resolve() in above:
                return f"a link to {path.readlink()}"
        if path.is_dir():
            if not self._secrets and backup_git.is_repository(path):
                why = backup_git.reason_to_omit(path)
                if why and path.parent == repository.storage(self._root):
                    return f"the unmerged work of isolated tasks, in {why}"
                return why
            return "which can be rebuilt" if path.name in REBUILT else None
        return None if path.is_file() else "which is not a regular file"

    def _note_outside_workspaces(self) -> None:
        with contextlib.suppress(HomeError):  # a broken home is worth a backup too
            for persona in Loader(self._root).now.personas.values():
                if not persona.workspace.is_relative_to(self._root):
                    self.omit(
                        persona.workspace, f"the workspace of {persona.name}, outside the home"
                    )
            return
        self.omissions.append("Left out any workspace outside the home; `retinue check` has faults")
