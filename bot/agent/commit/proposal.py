"""The commit that holds a task's changes and nobody else's.

Its contents come from the record of what the task did, not from the files as they are now. Each
edit is applied to the branch's version of the file, so the owner's edits are never picked up.
"""

import asyncio
import os
import stat
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bot.agent.commit.repository import USE_SHELL, Repository, locate
from bot.snapshots.entries import Change, EntryKind, FileEntry, Unheld
from bot.snapshots.merge import merge
from bot.tools import real_paths
from bot.tools.base import ToolError

MAX_FILES = 500
PLAIN, PROGRAM, LINK = "100644", "100755", "120000"
CONVERSIONS = ("filter", "ident", "working-tree-encoding")


class Version(NamedTuple):
    """A file as git stores it."""

    mode: str
    blob: str


class Edit(NamedTuple):
    before: Version | None
    after: Version | None


class EntangledError(Exception):
    """The task's edit cannot be told apart from someone else's."""


@dataclass
class Proposal:
    tree: str = ""
    diff: str = ""
    files: dict[str, Version | None] = field(default_factory=dict)  # None: deleted
    staged: dict[str, Version | None] = field(default_factory=dict)  # the index afterwards
    shared: list[str] = field(default_factory=list)  # the owner has edited these too
    left_out: list[str] = field(default_factory=list)


class Builder:
    """Builds a proposal. It adds objects to the repository given, and moves no ref."""

    def __init__(
        self,
        repository: Repository,
        head: str | None,
        contents: Callable[[str], bytes | None],
        scratch: Path,
    ) -> None:
        """`contents` returns the bytes that have a snapshot's hash."""
        self._git = repository
        self._head = head
        self._contents = contents
        self._scratch = scratch
        self._bytes: dict[str, bytes] = {}  # by git's name for them
        self._names: dict[bytes, str] = {}

    async def build(self, changes: Mapping[Path, list[Change]]) -> Proposal:
        proposal = Proposal()
        committed, staged = await self._committed(), await self._staged()
        wanted = await self._candidates(changes, {*committed, *staged}, proposal)
        entangled = []
        for name, history in wanted.items():
            try:
                await self._add(proposal, name, history, committed.get(name), staged.get(name))
            except EntangledError:
                entangled.append(name)
        if entangled:
            raise ToolError(
                f"Not done: in {', '.join(entangled)} your changes cannot be separated from the "
                "owner's uncommitted ones. List the other files in `paths`, or tell the owner."
            )
        await self._refuse_conversions(list(proposal.files))
        index = self._git.with_variables({"GIT_INDEX_FILE": str(self._scratch / "index")})
        await index.run("read-tree", self._head or "--empty")
        base = await index.line("write-tree")
        await stage(index, proposal.files, width=len(base))
        proposal.tree = await index.line("write-tree")
        words = "diff-tree", "-p", "-M", "--no-ext-diff", "--no-textconv", base, proposal.tree
        proposal.diff = (await self._diffing().run(*words)).output
        return proposal

    def _diffing(self) -> Repository:
        """Return git with an empty work tree and index, so that no attribute can hide a diff."""
        empty = self._scratch / "empty"
        empty.mkdir(exist_ok=True)
        variables = {"GIT_WORK_TREE": str(empty), "GIT_INDEX_FILE": str(empty / "index")}
        return Repository(empty, self._git.metadata, empty, {**self._git.variables, **variables})

    async def _committed(self) -> dict[str, Version]:
        if not self._head:
            return {}
        rows = await self._git.exact_fields("ls-tree", "-r", "-z", self._head)
        parts = (row.replace("\t", " ", 1).split(" ", 3) for row in rows)
        return {name: Version(mode, blob) for mode, _, blob, name in parts}

    async def _staged(self) -> dict[str, Version]:
        staged = {}
        for row in await self._git.exact_fields("ls-files", "--stage", "-z"):
            mode, blob, side, name = row.replace("\t", " ", 1).split(" ", 3)
            if side != "0":
                shown = os.fsencode(name).decode(errors="replace")
                raise ToolError(f"Not done: {shown} has an unresolved conflict. Tell the owner.")
            staged[name] = Version(mode, blob)
        return staged

    async def _candidates(
        self, changes: Mapping[Path, list[Change]], tracked: set[str], proposal: Proposal
    ) -> dict[str, list[Change]]:
        """Return the changes by git's name for their file, without those that git should skip."""
        top, named = self._git.top, {}
        for path, history in changes.items():
            name = path.relative_to(top).as_posix()
            entries = [entry for each in history for entry in (each.before, each.after) if entry]
            if ".git" in path.parts or all(entry.kind is EntryKind.FOLDER for entry in entries):
                if any(entry.unheld is Unheld.CROWDED for entry in entries):
                    proposal.left_out.append(f"{name}/")
                continue
            is_ours = locate(path.parent) == (top, self._git.metadata)
            if is_ours and path.parent.resolve() == path.parent and _is_unicode(name):
                named[name] = history
            else:
                proposal.left_out.append(name)
        if untracked := [f"./{name}" for name in named if name not in tracked]:
            words = "check-ignore", "--no-index", "-z", "--stdin"
            for name in await self._git.fields(*words, stdin=_listed(untracked), accept=(0, 1)):
                del named[name.removeprefix("./")]
        if len(named) > MAX_FILES:
            raise ToolError(
                f"Not done: {len(named):,} files changed, and a card takes {MAX_FILES}. Ignore "
                "generated files in .gitignore, or commit a part with `paths`."
            )
        return dict(sorted(named.items()))

    async def _refuse_conversions(self, names: list[str]) -> None:
        """Refuse files that git would pass through a program, such as Git LFS, or re-encode."""
        words = "check-attr", "-z", "--stdin", *CONVERSIONS
        fields = await self._git.fields(*words, stdin=_listed(names))
        for name, attribute, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            if value not in ("unspecified", "unset"):
                raise ToolError(f"Not done: {name} has the git attribute {attribute}. {USE_SHELL}")

    async def _add(
        self,
        proposal: Proposal,
        name: str,
        history: list[Change],
        committed: Version | None,
        staged: Version | None,
    ) -> None:
        now = await asyncio.to_thread(_on_disk, self._git.top / name, history[-1].after)
        try:
            edits = [
                Edit(
                    await self._version(name, change.before, committed),
                    await self._version(name, change.after, committed),
                )
                for change in history
            ]
        except LookupError:
            proposal.left_out.append(name)
            return
        on_disk = await self._store(name, *now) if now else None
        if on_disk and committed and not self._has_modes:
            on_disk = on_disk._replace(mode=committed.mode)
        if on_disk == committed:  # committed already, or thrown away
            return
        result = await self._applied(edits, committed)
        if result == committed:
            return
        proposal.files[name] = result
        proposal.staged[name] = await self._merged(Edit(committed, result), staged)
        if on_disk != result:
            proposal.shared.append(name)

    async def _applied(self, edits: Sequence[Edit], committed: Version | None) -> Version | None:
        """Apply the edits that were made since the file was last as the branch has it."""
        start = 0
        for number, edit in enumerate(edits):
            if edit.after == committed:
                start = number + 1
            elif edit.before == committed:
                start = number
        result = committed
        for edit in edits[start:]:
            result = await self._merged(edit, result)
        return result

    async def _merged(self, edit: Edit, onto: Version | None) -> Version | None:
        before, after = edit
        if onto in (before, after):
            return after
        if not (before and after and onto):
            raise EntangledError
        if any(version.mode not in (PLAIN, PROGRAM) for version in (before, after, onto)):
            raise EntangledError
        texts = [await self._read(version.blob) for version in (before, after, onto)]
        if (merged := await asyncio.to_thread(merge, *texts)) is None:
            raise EntangledError
        mode = onto.mode if before.mode == after.mode else after.mode
        return Version(mode, await self._write(merged))

    @property
    def _has_modes(self) -> bool:
        return self._git.settings.get("core.filemode") != "false"

    async def _version(
        self, name: str, entry: FileEntry | None, committed: Version | None
    ) -> Version | None:
        """Turn a snapshot's entry into git's terms. Raise LookupError if its bytes are not kept."""
        if entry is None or entry.kind is EntryKind.FOLDER:
            return None
        if entry.kind is EntryKind.LINK:
            return await self._store(name, LINK, os.fsencode(entry.content))
        data = await asyncio.to_thread(self._contents, entry.blob) if entry.blob else None
        if data is None:
            raise LookupError(name)
        if entry.mode is not None and self._has_modes:
            return await self._store(name, _mode(entry.mode), data)
        was_program = committed is not None and committed.mode == PROGRAM
        return await self._store(name, PROGRAM if was_program else PLAIN, data)

    async def _store(self, name: str, mode: str, data: bytes) -> Version:
        if mode == LINK or b"\r\n" not in data:
            return Version(mode, await self._write(data))
        words = "hash-object", "-w", "--stdin", f"--path={name}"  # it converts line endings
        return Version(mode, await self._git.line(*words, stdin=data))

    async def _write(self, data: bytes) -> str:
        if data not in self._names:
            words = "hash-object", "-w", "--stdin", "--no-filters"
            self._names[data] = await self._git.line(*words, stdin=data)
            self._bytes[self._names[data]] = data
        return self._names[data]

    async def _read(self, blob: str) -> bytes:
        if blob in self._bytes:
            return self._bytes[blob]
        done = await self._git.run("cat-file", "blob", blob)
        if not done.is_text:
            raise EntangledError
        return done.output.encode()


async def stage(repository: Repository, files: Mapping[str, Version | None], width: int) -> None:
    """Set these entries of the index. `width` is the length of the repository's hashes."""
    gone = Version("0", "0" * width)
    ordered = sorted(files.items(), key=lambda item: item[1] is not None)  # deletions first
    rows = [f"{' '.join(version or gone)}\t{name}" for name, version in ordered]
    await repository.run("update-index", "-z", "--index-info", stdin=_listed(rows))


def _listed(rows: Sequence[str]) -> bytes:
    return "".join(f"{row}\0" for row in rows).encode()


def _is_unicode(name: str) -> bool:
    return name.encode(errors="replace").decode() == name


def _mode(permissions: int) -> str:
    return PROGRAM if permissions & stat.S_IXUSR else PLAIN


def _on_disk(path: Path, last: FileEntry | None) -> tuple[str, bytes] | None:
    """Return a file's mode and bytes as they are now, if the snapshots would hold it."""
    if os.path.realpath(path.parent) != str(path.parent):
        return None  # its folder has become a link, which may lead out of the project
    if path.is_symlink():
        return LINK, os.fsencode(os.readlink(path))  # noqa: PTH115 (a Path would tidy the target)
    if not path.is_file() or (last and last.unheld):
        return None
    return _mode(path.stat().st_mode), real_paths.read(path)
