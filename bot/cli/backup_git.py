"""Finding git histories that hold a secret file, which cannot be masked."""

import os
import subprocess
from pathlib import Path

from bot.home.secret_files import looks_secret

SECONDS = 120


def is_repository(folder: Path) -> bool:
    """Whether this is a `.git` folder, a submodule's folder inside one, or a bare repository."""
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()


def reason_to_omit(repository: Path) -> str | None:
    """Why a backup without secrets cannot hold this repository. None if it can."""
    try:
        name = _recorded_secret(repository) or _unstaged_secret(repository)
    except (OSError, subprocess.SubprocessError):
        return "a git history that could not be checked for secrets; --secrets includes it"
    return name and f"a git history that holds {name}; --secrets includes it"


def _recorded_secret(repository: Path) -> str | None:
    """A secret-looking file in the index or in any commit, stashed and amended ones included."""
    changes = ("--all", "--reflog", "-m", "--root", "--no-renames", "--name-only", "--format=")
    names = _names(repository, "log", "-z", *changes) + _names(repository, "ls-files", "-z")
    return next((name for name in names if looks_secret(Path(name))), None)


def _unstaged_secret(repository: Path) -> str | None:
    """A secret file that was added and taken out again: git still keeps its content."""
    if repository.name != ".git":
        return None
    for name in _names(repository, "ls-files", "-z", "--others", "--directory"):
        file = repository.parent / name
        if looks_secret(Path(name)) and file.is_file() and file.stat().st_size:
            digest = _git(repository, "hash-object", "--no-filters", "--", name)
            if b"missing" not in _git(repository, "cat-file", "--batch-check", given=digest):
                return name
    return None


def _names(repository: Path, *words: str) -> list[str]:
    return [os.fsdecode(name).strip("\n") for name in _git(repository, *words).split(b"\0")]


def _git(repository: Path, *words: str, given: bytes = b"") -> bytes:
    """Run git with the settings turned off by which a repository starts other programs."""
    settings = ("core.fsmonitor=false", "log.showSignature=false", "protocol.allow=never")
    options = [word for setting in settings for word in ("-c", setting)]
    return subprocess.run(
        ["git", f"--git-dir={repository}", f"--work-tree={repository.parent}", *options, *words],
        cwd=repository.parent,
        env={"PATH": os.environ.get("PATH", os.defpath)},
        input=given,
        capture_output=True,
        timeout=SECONDS,
        check=True,
    ).stdout
