"""Finding the ordinary-looking files that a workspace's secret files are links to."""

import os
import time
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from bot.home.secret_files import SECRET, TEMPLATES

MAX_FOLDERS = 500
"""The search runs for every call, so it covers only this many, nearest the top first."""
SKIPPED = (".git", ".venv", "venv", "node_modules", "site-packages", "__pycache__")
SETTLED_NANOSECONDS = 2 * 10**9
"""A folder that changed more recently may change again without its time showing it."""


class _Listing(NamedTuple):
    folders: tuple[str, ...]
    secret_links: tuple[str, ...]


def targets(root: Path) -> list[Path]:
    """Return where the links with secret names lead, such as `.env` to `config/local`."""
    folders, found = [str(root)], []
    for folder in folders:
        try:
            changed = os.stat(folder).st_ctime_ns  # noqa: PTH116 - a Path costs more than the call
            is_settled = time.time_ns() - changed > SETTLED_NANOSECONDS
            listing = _remembered(folder, changed) if is_settled else _list(folder)
        except OSError:
            continue
        folders += listing.folders[: MAX_FOLDERS - len(folders)]
        found += [Path(os.path.realpath(link)) for link in listing.secret_links]
    return [path for path in found if path.name not in TEMPLATES and not root.is_relative_to(path)]


@lru_cache(maxsize=10 * MAX_FOLDERS)
def _remembered(folder: str, _changed: int) -> _Listing:
    return _list(folder)


def _list(folder: str) -> _Listing:
    folders, links = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                if SECRET.match(entry.name) and entry.name not in TEMPLATES:
                    links.append(entry.path)
            elif entry.is_dir() and entry.name not in SKIPPED:
                folders.append(entry.path)
    return _Listing(tuple(sorted(folders)), tuple(links))
