"""Finding what a project holds that a sandbox must hide, protect or lend to a copy."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from bot.home import credentials
from bot.home.secret_files import SECRET, TEMPLATES
from bot.tools.base import ToolError

MAX_ENTRIES = 1_000_000
MAX_SETTINGS_BYTES = 2_000_000
PUBLISHED = ("node_modules", "site-packages")
"""What these hold came from a registry, so it is no secret, whatever its name."""
NPM_LOGIN = re.compile(r"_auth|_password|^\s*(key|cert|username)\s*=", re.IGNORECASE)


class SandboxError(ToolError):
    """The work cannot be sealed. The message says why."""


@dataclass
class Survey:
    secrets: dict[Path, str] = field(default_factory=dict)
    """Secret files and folders, sockets and named pipes, each with the text to show instead."""
    repositories: list[Path] = field(default_factory=list)
    """Each `.git`, whether a folder or a file."""
    dependencies: list[Path] = field(default_factory=list)
    """Virtual environments and `node_modules`."""


def survey(directory: Path, skip: Path) -> Survey:
    """Walk a project without following links, leaving out the folder `skip`."""
    found = Survey()
    folders = [str(directory)]
    seen = 0
    while folders:
        entries = listing(folders.pop())
        seen += len(entries)
        if seen > MAX_ENTRIES:
            raise SandboxError(
                f"{directory} has over {MAX_ENTRIES:,} files, too many to search for secrets."
            )
        for entry in entries:
            if entry.name.lower() == ".git":
                found.repositories.append(Path(entry.path))
            elif (shown := stand_in(entry)) is not None:
                found.secrets[Path(entry.path)] = shown
            elif entry.is_dir() and entry.path != str(skip):
                if entry.name == "node_modules" or _is_virtual_environment(entry):
                    found.dependencies.append(Path(entry.path))
                if entry.is_symlink() or entry.name in PUBLISHED:
                    continue
                if os.access(entry.path, os.R_OK | os.X_OK):
                    folders.append(entry.path)
                else:  # it may hold secrets, and sealed work could change its mode
                    found.secrets[Path(entry.path)] = ""
    _hide_link_targets(found)
    return found


def listing(folder: str | Path) -> list[os.DirEntry[str]]:
    """Return a folder's entries, without links that lead nowhere, or none if it is unreadable."""
    try:
        with os.scandir(folder) as entries:
            return [one for one in entries if not one.is_symlink() or os.access(one, os.F_OK)]
    except OSError:
        return []


def stand_in(entry: os.DirEntry[str]) -> str | None:
    """Return the text that a sandbox shows in an entry's place, or None if it may be seen."""
    if not (entry.is_file() or entry.is_dir() or entry.is_symlink()):
        return ""
    if not SECRET.match(entry.name) or entry.name in TEMPLATES:
        return None
    if entry.name == ".env" and _is_virtual_environment(entry):
        return None
    if entry.name == ".npmrc":
        return _npm_settings(read_settings(Path(entry.path)))
    if entry.name.endswith(".pem"):
        text = read_settings(Path(entry.path))
        if "BEGIN CERTIFICATE" in text and "PRIVATE KEY" not in text:
            return None
    return ""


def read_settings(path: Path) -> str:
    """Return a small regular file's text, and nothing for any other path."""
    try:
        if path.is_file() and path.stat().st_size <= MAX_SETTINGS_BYTES:
            return path.read_text("utf-8", "replace")
    except OSError:
        pass
    return ""


def _npm_settings(text: str) -> str | None:
    """Keep the lines that hold no login, because installs need the project's settings."""
    lines = text.splitlines(keepends=True)
    kept = [
        line
        for line in lines
        if ("=" in line or not line.strip())
        and not NPM_LOGIN.search(line)
        and not credentials.holds(line, credentials.LIKELY)
    ]
    return None if lines and kept == lines else "".join(kept)


def _is_virtual_environment(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir() and os.access(f"{entry.path}/pyvenv.cfg", os.F_OK)


def _hide_link_targets(found: Survey) -> None:
    """Replace each secret that is a link with what it points to, since only that can be covered."""
    for link in [path for path in found.secrets if path.is_symlink()]:
        shown = found.secrets.pop(link)
        if link.exists() and link.resolve().name not in TEMPLATES:
            target = link.resolve()
            # A planted link named .npmrc must not get another secret shown as npm's settings.
            found.secrets[target] = shown if found.secrets.get(target, shown) == shown else ""
