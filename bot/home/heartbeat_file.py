"""The file through which the service tells the watchdog how it is. Its time is the heartbeat."""

import contextlib
import json
import os
from pathlib import Path

from bot.home.files import write_atomically
from bot.home.home import STATE

HealthProblems = list[list[str]]
"""Each is a kind, and whom it concerns."""


def _path(root: Path) -> Path:
    return root / STATE / "pulse.json"


def beat(root: Path, now: float, troubles: HealthProblems) -> None:
    """Record the time and the current problems.

    The time is the file's modification time, which can be set on a full disk too.
    """
    if not (root / STATE).is_dir():  # writing would make a home that has gone anew
        return
    with contextlib.suppress(OSError):
        if not _path(root).exists() or last(root)[1] != troubles:
            write_atomically(_path(root), json.dumps(troubles).encode())
    with contextlib.suppress(OSError):
        os.utime(_path(root), (now, now))


def last(root: Path) -> tuple[float, HealthProblems]:
    """Return the time of the last heartbeat and its problems, or 0 and none."""
    try:
        return _path(root).stat().st_mtime, json.loads(_path(root).read_bytes())
    except (OSError, ValueError):
        return 0, []


def _polling_path(root: Path) -> Path:
    return root / STATE / "polling.json"


def report_polling(root: Path, personas: list[str]) -> None:
    """Record whose bots have finished a poll lately, for the wizard and doctor to read."""
    if polling(root) != personas and (root / STATE).is_dir():
        with contextlib.suppress(OSError):
            write_atomically(_polling_path(root), json.dumps(personas).encode())


def polling(root: Path) -> list[str]:
    try:
        return list(json.loads(_polling_path(root).read_bytes()))
    except (OSError, ValueError):
        return []
