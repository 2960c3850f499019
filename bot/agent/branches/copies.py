"""A branch's copy: making it, and committing its work.

These are slow, so call them outside a transaction. Each is safe to repeat after a crash, and
raises `CopyError` with a reason for the owner.
"""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.store.branches import Branch, BranchStatus
from bot.tools.copies import checkout, folders
from bot.tools.copies.git import CopyError
from bot.tools.copies.repository import BranchRepository, ChangedFile
from bot.tools.sealed.survey import SandboxError
from bot.tools.workspaces import Workspace

GIGABYTE = 1_000_000_000


@dataclass(frozen=True)
class Changes:
    """All that a branch changes, as of one commit."""

    commit: str
    files: list[ChangedFile]
    diff: str
    conflicted: list[str]  # files that still have conflict markers
    left_out: list[str]  # new repositories and changed submodules, which the commit lacks


def workspace_of(home: Home, branch: Branch) -> Workspace:
    """Return where a branch's work happens. The copy need not exist yet."""
    return Workspace(Path(branch.project), folders.of_branch(home.root, branch.id))


@contextlib.asynccontextmanager
async def repository_of(rt: Runtime, branch: Branch) -> AsyncIterator[BranchRepository]:
    """Yield the repository that holds a branch, to one user at a time."""
    async with rt.branches.locks[branch.project]:
        try:
            yield BranchRepository(rt.home, Path(branch.project))
        except (OSError, SandboxError) as error:
            raise CopyError(Phrase("branch.files_failed", error=str(error))) from error


async def files_of(repository: BranchRepository, branch: Branch) -> str:
    """Return the commit that holds a branch's files as they were last committed."""
    if files := await repository.kept(branch.id, branch.base):
        return files
    raise CopyError(Phrase("branch.lost", name=branch.name))


async def make(rt: Runtime, branch: Branch) -> Branch:
    """Make sure that a branch has its copy, and return its row as it now stands."""
    directory = folders.of_branch(rt.home.root, branch.id)
    async with repository_of(rt, branch) as repository:
        branch = await rt.journal.read.branches.get(branch.id)
        if not branch.base:
            await folders.remove(directory)  # a restored journal may reuse a number
            branch = await _begin(rt, repository, branch)
        if not folders.is_built(directory, branch.base):
            files = await files_of(repository, branch)
            await build(rt, repository, branch, directory, base=branch.base, files=files)
    return branch


async def commit(rt: Runtime, branch: Branch, message: str = "") -> Changes:
    """Commit what is in a branch's copy, after ending whatever still runs there.

    A commit that is never offered is replaced by the next, so each round adds one commit.
    """
    branch = await make(rt, branch)
    directory = folders.of_branch(rt.home.root, branch.id)
    await rt.sandboxes.end_in(directory)
    async with repository_of(rt, branch) as repository:
        snapshot = await repository.snapshot(directory, await files_of(repository, branch))
        parents = [branch.head]
        if not await repository.git.is_ancestor(branch.base, branch.head):
            parents.append(branch.base)  # this round resolves a clash
        if parents == [branch.head] and snapshot.tree == await repository.tree_of(branch.head):
            made = branch.head
        else:
            text = rt.journal.redact(message or branch.title)
            made = await repository.commit(snapshot.tree, parents, text)
        await repository.keep(branch.id, branch.base, made)
        return Changes(
            commit=made,
            files=await repository.changed_files(branch.base, made),
            diff=await repository.diff(branch.base, made),
            conflicted=await repository.with_conflict_markers(branch.base, made),
            left_out=snapshot.left_out,
        )


async def build(
    rt: Runtime,
    repository: BranchRepository,
    branch: Branch,
    directory: Path,
    *,
    base: str,
    files: str,
) -> None:
    """Build a copy within the limit on disk use, with the packages that the branch installed.

    Dependencies that do not fit are left out, and the sandbox then lends the owner's, read-only.
    """
    root = rt.home.root
    own = folders.of_branch(root, branch.id)
    source = own if own.is_dir() else repository.project.resolve()
    installed = await asyncio.to_thread(folders.dependencies, source, root)
    needed = await asyncio.to_thread(folders.size, *installed)
    room = await make_room(rt, needed, keep=branch.id)
    if room <= 0 and source != own:
        limit = f"{rt.home.settings.isolation.max_gigabytes:g}"
        raise CopyError(Phrase("branch.no_room", gigabytes=limit))
    await rt.sandboxes.end_in(directory)
    await folders.build(
        repository,
        directory,
        name=branch.name,
        base=base,
        files=files,
        installed=installed if needed < room else [],
        installed_in=source,
    )


async def make_room(rt: Runtime, needed: int, keep: int | None = None) -> float:
    """Return the bytes left for copies, after removing offered ones if `needed` would not fit.

    An offered branch is committed, so its copy can be made again. The branch `keep` is spared.
    """
    root = rt.home.root
    used = await asyncio.to_thread(folders.size, folders.storage(root))
    room = rt.home.settings.isolation.max_gigabytes * GIGABYTE - used
    for other in await rt.journal.read.branches.having(BranchStatus.READY):
        directory = folders.of_branch(root, other.id)
        result = await rt.journal.read.results.of_branch(other.id)
        if result and result.verdict.uncommitted:
            continue
        if room <= needed and other.id != keep:
            freed = await asyncio.to_thread(folders.size, directory)
            if (await rt.journal.read.branches.get(other.id)).status is BranchStatus.READY:
                await folders.remove(directory)
                room += freed
    return room


async def _begin(rt: Runtime, repository: BranchRepository, branch: Branch) -> Branch:
    """Choose and record where a branch starts: at its parent's result, or the project's tip."""
    if why := await checkout.obstacle(rt.home, repository.project):
        raise CopyError(why)
    parent = await rt.journal.read.branches.find(branch.parent or 0)
    if parent and parent.project != branch.project:
        parent = None
    if parent and parent.is_open and parent.head:
        target, base = parent.target, parent.head
    else:
        target = await checkout.current_branch(repository.owners)
        base = await checkout.tip(repository.owners, target)
        await repository.take(base)
    await repository.keep(branch.id, base, base)
    words = re.findall(r"[a-z0-9]+", rt.journal.redact(branch.title).lower())
    name = "-".join([f"retinue/{branch.id}", *words])[:50].rstrip("-")
    async with rt.journal.write() as tx:
        await tx.branches.change(branch, name=name, target=target, base=base, head=base)
        return await tx.branches.get(branch.id)
