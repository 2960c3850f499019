"""The owner's own repository: reading where it stands, and moving it forward for Merge."""

import os
import re
from pathlib import Path

from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.tools.copies.git import CopyError, Git
from bot.tools.copies.repository import BranchRepository
from bot.tools.sealed.sandbox import ON_MACOS

OLDEST_GIT = (2, 38)
"""The first with `merge-tree --write-tree`, which merges without a checkout."""
UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
NAMED = 10


async def obstacle(home: Home, project: Path) -> Phrase | None:
    """Say why a project cannot be copied, if it cannot."""
    if ON_MACOS:
        return Phrase("branch.needs_linux")
    if not (project / ".git").exists():
        return Phrase("branch.no_repository", project=str(project))
    git = Git.as_owner(home, project)
    try:
        version = tuple(map(int, re.findall(r"\d+", await git.text("version"))[:2]))
        if version < OLDEST_GIT:
            return Phrase("branch.old_git", version=".".join(map(str, OLDEST_GIT)))
        if not await git.lookup("rev-parse", "--quiet", "--verify", "HEAD"):
            return Phrase("branch.no_commits", project=str(project))
    except CopyError as error:
        return error.why
    return None


async def current_branch(git: Git) -> str:
    """Name the branch that is checked out or being rebased, or nothing if HEAD is detached."""
    name = await git.lookup("symbolic-ref", "--quiet", "HEAD")
    metadata = await _metadata(git)
    for file in (metadata / "rebase-merge/head-name", metadata / "rebase-apply/head-name"):
        if not name and file.is_file():
            name = os.fsdecode(file.read_bytes()).strip()
    return name.removeprefix("refs/heads/") if name.startswith("refs/heads/") else ""


async def tip(git: Git, branch: str) -> str:
    """Return the latest commit of a branch or, given no name, of whatever is checked out."""
    ref = f"refs/heads/{branch}" if branch else "HEAD"
    if commit := await git.lookup("rev-parse", "--quiet", "--verify", ref):
        return commit
    raise CopyError(Phrase("branch.target_gone", target=branch))


async def require_ready(git: Git, target: str) -> None:
    """Raise `CopyError` unless the checkout is on `target`, with nothing half done."""
    metadata = await _metadata(git)
    for name, command in UNFINISHED.items():
        if (metadata / name).exists():
            raise CopyError(Phrase("branch.unfinished", command=command))
    current = await current_branch(git)
    if current != target:
        raise CopyError(Phrase("branch.elsewhere", current=current or "HEAD", target=target))


async def require_no_edits(repository: BranchRepository, old: str, new: str) -> None:
    """Raise `CopyError` if going from one commit to another would touch uncommitted work."""
    git = repository.owners.using(GIT_OPTIONAL_LOCKS="0")
    options = ("-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
    edited = {record[3:] for record in await git.records("status", "--porcelain", *options)}
    changed = [file.path for file in await repository.changed_files(old, new)]
    if in_the_way := [path for path in changed if path in edited]:
        raise CopyError(Phrase("branch.edits_in_the_way", files=some(in_the_way)))


async def advance(repository: BranchRepository, commit: str) -> None:
    """Fast-forward the checkout. Git refuses before it would overwrite any file of the owner's."""
    await repository.owners.fetch(repository.path, commit)
    options = ("--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash")
    await repository.owners.run("merge", *options, commit)


def some(names: list[str]) -> str:
    """List the first few names, and count the rest."""
    more = [f"+{len(names) - NAMED}"] if len(names) > NAMED else []
    return ", ".join(names[:NAMED] + more)


async def _metadata(git: Git) -> Path:
    return Path(await git.text("rev-parse", "--absolute-git-dir"))
