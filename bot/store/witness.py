"""What `.state/` remembers of the journal, so that one that is lost or put back is noticed."""

import contextlib
from pathlib import Path

from bot.home.files import write_atomically
from bot.home.home import STATE


def rescue_copy(root: Path) -> Path:
    """Return where the service saves a journal that was deleted while it was open."""
    return root / STATE / "state-rescued.db"


def last_chain(root: Path) -> int:
    """Return the highest chain number that the service has seen, or 0 for a new home."""
    try:
        return int((root / STATE / "last-chain").read_bytes())
    except (OSError, ValueError):
        return 0


def record_chain(root: Path, number: int) -> None:
    if number != last_chain(root) and (root / STATE).is_dir():
        with contextlib.suppress(OSError):  # a full disk has an alert of its own
            write_atomically(root / STATE / "last-chain", str(number).encode())


def is_deleted(root: Path) -> bool:
    """Whether this home had a journal with work in it, and now has none."""
    path = root / "state.db"
    return last_chain(root) > 0 and not (path.exists() and path.stat().st_size)
