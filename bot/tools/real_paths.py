"""Reading and writing a path that was judged with its links already followed.

A sealed command may swap a folder for a link between the gate's check and the open. These
functions follow no link, so such a swap makes them fail instead of leaving the project.
"""

import contextlib
import hashlib
import os
import secrets
import stat
from collections.abc import Iterator
from pathlib import Path

# O_PATH, where there is one, also opens a folder that may be entered but not listed.
FOLDER = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


def read(path: Path) -> bytes:
    """Return a regular file's bytes, or raise OSError."""
    with _folder(path.parent) as folder:
        opened = os.open(path.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    with os.fdopen(opened, "rb") as file:
        if not stat.S_ISREG(os.fstat(opened).st_mode):
            raise OSError(f"{path} is not a regular file")
        return file.read()


def write(path: Path, data: bytes, tag: str = "") -> None:
    """Replace a file, keeping its mode, so that a crash leaves it either old or new.

    A kill can leave a draft beside the file, which `remove_draft` finds by the same `tag`.
    """
    draft = _draft_name(tag or secrets.token_hex())
    with _folder(path.parent, create=True) as folder:
        opened = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
        try:
            with os.fdopen(opened, "wb") as file:
                with contextlib.suppress(FileNotFoundError):
                    old = os.stat(path.name, dir_fd=folder, follow_symlinks=False)
                    if stat.S_ISREG(old.st_mode):
                        os.fchmod(opened, stat.S_IMODE(old.st_mode))
                file.write(data)
                file.flush()
                os.fsync(opened)
            os.replace(draft, path.name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(draft, dir_fd=folder)
        entries = os.open(".", os.O_RDONLY, dir_fd=folder)
        try:
            os.fsync(entries)
        finally:
            os.close(entries)


def remove_draft(path: Path, tag: str) -> None:
    """Remove the draft that a killed `write` left, if there is one."""
    with contextlib.suppress(OSError), _folder(path.parent) as folder:
        os.unlink(_draft_name(tag), dir_fd=folder)


def _draft_name(tag: str) -> str:
    return f".{hashlib.sha256(tag.encode()).hexdigest()[:12]}.tmp"


@contextlib.contextmanager
def _folder(path: Path, create: bool = False) -> Iterator[int]:
    """Open an absolute path one folder at a time."""
    current = os.open(path.anchor, FOLDER)
    try:
        for name in path.parts[1:]:
            if create and not os.access(name, os.F_OK, dir_fd=current):
                with contextlib.suppress(FileExistsError):
                    os.mkdir(name, dir_fd=current)
            parent, current = current, os.open(name, FOLDER, dir_fd=current)
            os.close(parent)
        yield current
    finally:
        os.close(current)
