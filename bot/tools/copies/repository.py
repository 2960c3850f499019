"""Retinue's own bare repository for a project. It holds the work of all the project's copies."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bot.home.home import STATE, Home
from bot.home.i18n import Phrase
from bot.tools.copies.git import CopyError, Git, split
from bot.tools.sealed.policy import digest
from bot.tools.sealed.survey import survey

TAGS = "+refs/tags/*:refs/tags/*"
SUBMODULE_MODE = "160000"
MAX_NEW_MEGABYTES = 200
LITTER = ("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", "*.egg-info/")
"""What running the tests leaves behind, even in a project that does not ignore it."""
DRAFTS = f".{'[0-9a-f]' * 12}.tmp"
"""What a file tool leaves beside its target when the service is killed in mid-write."""


@dataclass(frozen=True)
class ChangedFile:
    path: str
    added: int | None  # lines; None for a binary file
    removed: int | None


@dataclass(frozen=True)
class StoredTree:
    tree: str
    left_out: list[str]  # new repositories and changed submodules, which a commit cannot hold


@dataclass(frozen=True)
class Combination:
    tree: str  # with conflict markers, if there are clashes
    clashes: list[str]


def storage(root: Path) -> Path:
    """Return the folder in a home that holds these repositories."""
    return root / STATE / "branches"


class BranchRepository:
    def __init__(self, home: Home, project: Path) -> None:
        self.project = project
        self.path = storage(home.root) / f"{digest(project)}.git"
        self.git = Git.plain(self.path).using(GIT_DIR=str(self.path))
        self.owners = Git.as_owner(home, project)
        self._root = home.root

    async def take(self, commit: str, source: Path | None = None) -> None:
        """Fetch a commit from the project, with its tags, or from a submodule's checkout."""
        if not (self.path / "objects").is_dir():
            self.path.mkdir(parents=True, exist_ok=True)
            await self.git.run("init", "--quiet", "--bare", "--template=", await self.hash_option())
        fetcher = Git(self.path, self.owners.variables).using(GIT_DIR=str(self.path))
        if source:
            await fetcher.fetch(source, f"+{commit}:refs/submodules/{commit}")
        else:
            await fetcher.fetch(self.project, f"+{commit}:refs/project", TAGS)

    async def hash_option(self) -> str:
        return "--object-format=" + await self.owners.text("rev-parse", "--show-object-format")

    async def keep(self, number: int, base: str, commit: str) -> None:
        """Record the commit that holds a branch's files.

        There is one for each base, so the journal alone decides when a new base takes effect.
        """
        await self.git.run("update-ref", f"refs/work/{number}/{base}", commit)

    async def kept(self, number: int, base: str) -> str:
        """Return the commit that holds a branch's files, or nothing if there is none."""
        if not self.path.is_dir():
            return ""
        return await self.git.lookup("rev-parse", "-q", "--verify", f"refs/work/{number}/{base}")

    async def forget(self, number: int) -> None:
        """Drop a branch, and now and then free the space of what nothing refers to."""
        if self.path.is_dir():
            listing = ("for-each-ref", "--format=delete %(refname)", f"refs/work/{number}/")
            await self.git.run("update-ref", "--stdin", stdin=(await self.git.run(*listing)).stdout)
            settings = ("-c", "gc.auto=500", "-c", "gc.autoDetach=false")
            await self.git.run(*settings, "gc", "--auto", "--quiet", "--prune=1.day.ago")

    async def tree_of(self, commit: str) -> str:
        return await self.git.text("rev-parse", f"{commit}^{{tree}}")

    async def submodules(self, commit: str) -> dict[str, str]:
        """Return the commit of each submodule, by its path."""
        found = {}
        for record in await self.git.records("ls-tree", "-r", "-z", commit):
            if record.startswith(SUBMODULE_MODE):
                facts, _, path = record.partition("\t")
                found[path] = facts.split()[2]
        return found

    @contextlib.contextmanager
    def over(self, directory: Path) -> Iterator[Git]:
        """Yield git with a directory as its working tree, and an empty index of its own."""
        with tempfile.TemporaryDirectory(prefix="retinue-index-") as folder:
            yield Git(directory, self.git.variables).using(
                GIT_WORK_TREE=str(directory), GIT_INDEX_FILE=f"{folder}/index"
            )

    async def snapshot(self, directory: Path, start: str) -> StoredTree:
        """Store a directory's files, which began as the commit `start`.

        `git add` would run git inside nested repositories, under settings that the work may have
        written. So the files are listed first, and only those are added.
        """
        submodules = await self.submodules(start)
        with self.over(directory) as git:
            await git.run("read-tree", start)
            tracked = await git.records("ls-files", "-z")
            new = await self._untracked(git)
            left_out = [name.rstrip("/") for name in new if name.endswith("/")]
            new = [name for name in new if not name.endswith("/")]
            tracked = [name for name in tracked if name not in submodules]
            present = await asyncio.to_thread(_files_among, directory, tracked)
            gone = [name for name in tracked if name not in present]
            await asyncio.to_thread(_refuse_if_huge, directory, new)
            await git.run("update-index", "--force-remove", "-z", "--stdin", stdin=_joined(gone))
            adding = _joined([*present, *new])
            await git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=adding)
            tree = await git.text("write-tree")
        for path, commit in submodules.items():
            if await self._has_changed(directory / path, commit):
                left_out.append(path)
        return StoredTree(tree, left_out)

    async def _untracked(self, git: Git) -> list[str]:
        """List new files, except what the owner ignores and installed dependencies."""
        options = [f"--exclude={pattern}" for pattern in (*LITTER, DRAFTS)]
        for file in (
            await self.owners.text("rev-parse", "--git-path", "info/exclude"),
            await self.owners.lookup("config", "--path", "core.excludesFile"),
        ):
            if (self.project / file).is_file():
                options.append(f"--exclude-from={self.project / file}")
        names = await git.records("ls-files", "-z", "--others", "--exclude-standard", *options)
        found = await asyncio.to_thread(survey, git.folder, self._root)
        installed = tuple(f"{path.relative_to(git.folder)}/" for path in found.dependencies)
        return [name for name in names if not f"{name}/".startswith(installed)]

    async def _has_changed(self, submodule: Path, commit: str) -> bool:
        if submodule.resolve() != submodule or not submodule.is_dir():
            return True
        if not await self.git.lookup("rev-parse", "-q", "--verify", f"refs/submodules/{commit}"):
            return any(submodule.iterdir())
        now = await self.snapshot(submodule, commit)
        return bool(now.left_out) or now.tree != await self.tree_of(commit)

    async def commit(self, tree: str, parents: list[str], message: str) -> str:
        """Make a commit under the name that the owner has in the project."""
        name = await self.owners.lookup("config", "user.name") or "Retinue"
        email = await self.owners.lookup("config", "user.email") or "retinue@localhost"
        words = ["-c", f"user.name={name}", "-c", f"user.email={email}", "commit-tree", tree]
        for parent in dict.fromkeys(parents):
            words += ["-p", parent]
        return await self.git.text(*words, stdin=message.replace("\0", "").encode() + b"\n")

    async def combine(self, base: str, head: str, onto: str) -> Combination:
        """Apply the changes from `base` to `head` on the commit `onto`."""
        if not await self.git.is_ancestor(base, onto):
            # The owner has dropped or rewritten `base`, which a plain merge would bring back.
            onto = await self.commit(await self.tree_of(onto), [base], "The project")
        options = ("--write-tree", "--name-only", "--no-messages", "-z")
        done = await self.git.run("merge-tree", *options, onto, head, accept=(0, 1))
        if not done.stdout:
            raise CopyError(Phrase("branch.git_failed", error=done.stderr.decode(errors="replace")))
        tree, *clashes = split(done.stdout)
        if done.returncode and not clashes:  # such as a folder that was renamed in two ways
            clashes = [file.path for file in await self.changed_files(base, head)]
        return Combination(tree, clashes)

    async def changed_files(self, base: str, head: str) -> list[ChangedFile]:
        files = []
        for record in await self.git.records("diff", "--numstat", "--no-renames", "-z", base, head):
            added, removed, path = record.split("\t", 2)
            if added == "-":
                files.append(ChangedFile(path, None, None))
            else:
                files.append(ChangedFile(path, int(added), int(removed)))
        return files

    async def diff(self, base: str, head: str) -> str:
        return (await self.git.run("diff", base, head)).stdout.decode(errors="replace")

    async def with_conflict_markers(self, base: str, head: str) -> list[str]:
        """List the files that have gained a marker of the kind that `combine` leaves."""
        marker = "-G^(<{7}|>{7}) [0-9a-f]{40}"
        return await self.git.records("diff", "--name-only", "-z", marker, base, head)


def _joined(names: list[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)


def _files_among(directory: Path, names: list[str]) -> set[str]:
    """Return the names that are still files or links, with no link on the way to them."""
    paths = {name: directory / name for name in names}
    folders = {path.parent for path in paths.values()}
    real = {folder for folder in folders if os.path.realpath(folder) == str(folder)}
    return {
        name
        for name, path in paths.items()
        if path.parent in real and (path.is_symlink() or path.is_file())
    }


def _refuse_if_huge(directory: Path, names: list[str]) -> None:
    sizes = {name: (directory / name).lstat().st_size for name in names}
    if sum(sizes.values()) > MAX_NEW_MEGABYTES * 1_000_000:
        largest = max(sizes, key=sizes.__getitem__)
        raise CopyError(Phrase("branch.too_large", megabytes=MAX_NEW_MEGABYTES, file=largest))
