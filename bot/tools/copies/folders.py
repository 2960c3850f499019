"""The folders that hold copies: building one, measuring them and removing one."""

import asyncio
import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from bot.tools import environment, process
from bot.tools.copies.git import SECONDS, CopyError, Git
from bot.tools.copies.repository import TAGS, BranchRepository
from bot.tools.sealed.sandboxes import remove_folder
from bot.tools.sealed.survey import listing, survey

BUILT = ("*.egg-info/*", "*.so", "*/_version.py", "_version.py")
"""Ignored files that an editable install leaves among the sources, and needs in order to import."""
FOLDER = "workspaces/.copies"  # not in the state folder, which file tools may not reach
BASE_FILE = ".git/retinue-base"
DRAFT, REMOVED = "draft-", "removed-"


def storage(root: Path) -> Path:
    return root.resolve() / FOLDER


def of_branch(root: Path, number: int) -> Path:
    return storage(root) / str(number)


def for_trial(root: Path, number: int) -> Path:
    """Return the folder in which Merge tests a branch together with the project's newer work."""
    return storage(root) / f"{number}-trial"


def is_built(directory: Path, base: str) -> bool:
    """Whether a directory holds a whole copy that was made for this base."""
    file = directory / BASE_FILE
    return file.is_file() and file.read_text() == base


def leftovers(root: Path) -> list[Path]:
    """List the folders that are half built or half removed."""
    entries = listing(storage(root))
    return [Path(entry.path) for entry in entries if entry.name.startswith((DRAFT, REMOVED))]


async def build(
    repository: BranchRepository,
    directory: Path,
    *,
    name: str,
    base: str,
    files: str,
    installed: list[Path],
    installed_in: Path,
) -> None:
    """Make a clone at `base` on the branch `name`, holding the files of the commit `files`.

    It gets its own copy of each folder in `installed`. The directory appears whole or not at all.
    """
    directory.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=DRAFT, dir=directory.parent))
    try:
        await _clone(repository, draft, repository.project, name, base, files)
        await _copy_built_files(repository, draft)
        for folder in installed:
            await _copy_folder(folder, draft / folder.relative_to(installed_in))
        (draft / BASE_FILE).write_text(base)
        await remove(directory)
        draft.rename(directory)
    finally:
        await asyncio.to_thread(remove_folder, draft)


async def _clone(
    repository: BranchRepository, directory: Path, original: Path, name: str, base: str, files: str
) -> None:
    git = Git.plain(directory)
    hashes = await repository.hash_option()
    await git.run("init", "--quiet", "--template=", f"--initial-branch={name}", hashes)
    await git.fetch(repository.path, base, *([TAGS] if original == repository.project else []))
    await git.run("update-ref", "HEAD", base)
    with repository.over(directory) as writer:
        await writer.run("read-tree", "--reset", "-u", files)
    await git.run("reset", "--quiet")
    for path, commit in (await repository.submodules(files)).items():
        if (original / path / ".git").exists():
            try:
                await repository.take(commit, original / path)
            except CopyError:  # the owner's checkout lacks that commit too, so it stays empty
                continue
            await _clone(repository, directory / path, original / path, name, commit, commit)


def _is_free(place: Path) -> bool:
    """Whether nothing is at a path, and no link on the way leads out of the copy."""
    return not os.path.lexists(place) and os.path.realpath(place) == str(place)


async def _copy_built_files(repository: BranchRepository, directory: Path) -> None:
    options = ("-z", "--others", "--ignored", "--exclude-standard")
    skipped = (":!*/site-packages/*", ":!*node_modules/*")
    for name in await repository.owners.records("ls-files", *options, "--", *BUILT, *skipped):
        source, place = repository.project / name, directory / name
        folder = place.parent.parent if place.parent.suffix == ".egg-info" else place.parent
        if folder.is_dir() and _is_free(place) and source.is_file():
            place.parent.mkdir(exist_ok=True)
            await asyncio.to_thread(shutil.copy2, source, place, follow_symlinks=False)


async def _copy_folder(source: Path, place: Path) -> None:
    """Copy a folder, sharing its blocks where the file system can. If that fails, it is lent."""
    if place.parent.is_dir() and _is_free(place):
        argv = ["cp", "-a", "--reflink=auto", "--", str(source), str(place)]
        done = await process.run(argv, cwd=place.parent, env=environment.minimal(), seconds=SECONDS)
        if done.status != 0:
            await asyncio.to_thread(remove_folder, place)


def dependencies(directory: Path, root: Path) -> list[Path]:
    """List the virtual environments and `node_modules` that are really inside a directory."""
    return [path for path in survey(directory, skip=root).dependencies if not path.is_symlink()]


def size(*folders: Path) -> int:
    """Return the bytes that folders take on disk."""
    total = 0
    to_visit = [str(folder) for folder in folders]
    while to_visit:
        for entry in listing(to_visit.pop()):
            with contextlib.suppress(OSError):
                total += entry.stat(follow_symlinks=False).st_blocks * 512
            if entry.is_dir(follow_symlinks=False):
                to_visit.append(entry.path)
    return total


async def remove(directory: Path) -> None:
    """Delete a copy. It is renamed first, so that a crash cannot leave half of one in use."""
    if directory.exists():
        bin_ = Path(tempfile.mkdtemp(prefix=REMOVED, dir=directory.parent))
        directory.chmod(0o700)
        directory.rename(bin_ / "copy")
        await asyncio.to_thread(remove_folder, bin_)
