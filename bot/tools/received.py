"""The folder in a workspace for files that come from outside, where a persona can work on them."""

import contextlib
import hashlib
import json
import os
from itertools import count
from pathlib import Path

from bot.home.files import write_atomically
from bot.home.home import STATE

FOLDER = "received"
TEMPORARY = f"{STATE}/temporary"
"""Holds a record for each received file that may be removed when it is old."""


def save(root: Path, workspace: Path, name: str, data: bytes) -> str:
    """Save a file under a safe name, and return its path from the workspace. Raises `OSError`.

    It replaces nothing, and doing it again after a crash makes no second copy.
    """
    folder = _folder(root, workspace)
    path, numbers = folder / name, count(2)
    while path.is_symlink() or path.exists():
        if _holds(path, data):
            return f"{FOLDER}/{path.name}"
        path = folder / f"{Path(name).stem}-{next(numbers)}{Path(name).suffix}"
    write_atomically(path, data)
    return f"{FOLDER}/{path.name}"


def save_temporary(root: Path, workspace: Path, name: str, data: bytes) -> str:
    """Like `save`, for a working copy that `remove_temporary` may remove later."""
    saved = save(root, workspace, name, data)
    path = os.path.relpath(workspace / saved, root)
    record = root / TEMPORARY / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    write_atomically(record, json.dumps([path, hashlib.sha256(data).hexdigest()]).encode())
    return saved


def remove_temporary(root: Path, before: float) -> None:
    """Remove the working copies saved before that time, unless they have been changed since."""
    for record in (root / TEMPORARY).glob("[!.]*"):
        with contextlib.suppress(OSError, ValueError):
            if record.stat().st_mtime >= before:
                continue
            name, digest = json.loads(record.read_bytes())
            path = root / name
            if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest:
                path.unlink()
            record.unlink()


def _holds(path: Path, data: bytes) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    return path.stat().st_size == len(data) and path.read_bytes() == data


def _folder(root: Path, workspace: Path) -> Path:
    folder = workspace / FOLDER
    if folder.is_symlink():
        raise OSError(f"{folder} is a link")
    if not folder.exists():
        folder.mkdir(parents=workspace.is_relative_to(root), exist_ok=True)
        (folder / ".gitignore").write_text("*\n")  # the workspace may be a repository
    return folder
