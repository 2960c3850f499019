"""Reading and replacing files."""

import os
import secrets
import stat
from pathlib import Path

from bot.home.encoding import decode_text
from bot.home.schema import Fault, HomeError

MAX_BYTES = 1_000_000


def expand_user(typed: str) -> Path:
    """Return a typed path with its `~` expanded. `~typo/x` stays as it is, where `Path` raises."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def read_text(root: Path, file: str) -> str:
    """Return the text of one of the owner's files, or "" if it is missing."""
    try:
        with (root / file).open("rb") as stream:
            return as_text(file, stream.read(MAX_BYTES + 1))
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise HomeError(Fault(file, 1, "", f"cannot be read: {error.strerror}")) from None


def as_text(file: str, data: bytes) -> str:
    """Decode one of the owner's files. Raise HomeError if it is too large or is not text."""
    if len(data) > MAX_BYTES:
        raise HomeError(Fault(file, 1, "", f"is past the limit of {MAX_BYTES:,} bytes"))
    try:
        text = decode_text(data)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise HomeError(Fault(file, line, "", "is not UTF-8; save it as UTF-8")) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise HomeError(Fault(file, line, "", "holds a NUL, as UTF-16 does; save it as UTF-8"))
    if text.startswith("{\\rtf"):
        raise HomeError(Fault(file, 1, "", "is rich text (RTF); save it as plain text"))
    return text


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """Replace a file so that a crash leaves it whole, either old or new.

    A link is followed, and the mode is kept.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode is None and path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
    draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def linked(root: Path) -> list[Path]:
    """Where the home's own entries are linked to, such as a dotfiles folder or a project."""
    patterns = ("*", "personas/*", "pipelines/*", "skills/*", "hooks/*", "hooks/*/*")
    entries = (path for pattern in patterns for path in root.glob(pattern))
    links = (path for path in entries if path.is_symlink() and path != root / "workspaces")
    return [Path(os.path.realpath(link)) for link in links]
