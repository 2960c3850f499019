"""The folder in a workspace for files that come from outside, where a persona can work on them."""

from itertools import count
from pathlib import Path

from bot.home.files import write_atomically

FOLDER = "received"


def save(root: Path, workspace: Path, name: str, data: bytes) -> str:
    """Save a file under a safe name, and return its path from the workspace. Raises `OSError`.

    It replaces nothing, and doing it again after a crash makes no second copy.
    """
    folder = _folder(root, workspace)
    path, numbers = folder / name, count(2)
    while path.is_symlink() or path.exists():
        if not path.is_symlink() and path.is_file() and path.read_bytes() == data:
            return f"{FOLDER}/{path.name}"
        path = folder / f"{Path(name).stem}-{next(numbers)}{Path(name).suffix}"
    write_atomically(path, data)
    return f"{FOLDER}/{path.name}"


def _folder(root: Path, workspace: Path) -> Path:
    folder = workspace / FOLDER
    if folder.is_symlink():
        raise OSError(f"{folder} is a link")
    if not folder.exists():
        folder.mkdir(parents=workspace.is_relative_to(root), exist_ok=True)
        (folder / ".gitignore").write_text("*\n")  # the workspace may be a repository
    return folder
