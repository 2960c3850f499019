"""`retinue backup` and `retinue restore`."""

import os
import stat
import tempfile
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from bot.cli.common import Refusal, existing_home, home_path
from bot.gate.paths import looks_secret
from bot.home.home import STATE
from bot.store import migrate

REBUILT = {".venv", "node_modules", "__pycache__"}


def backup(file: Path | None = None, /, *, secrets: bool = False) -> None:
    """Write the home to one archive. The service may be running.

    Parameters
    ----------
    file
        The archive. Without it, retinue-DATE.zip in the current folder.
    secrets
        Include .env, and files in workspaces that look like secrets.
    """
    root = existing_home()
    file = (file or Path(f"retinue-{datetime.now():%Y-%m-%d-%H%M%S}.zip")).absolute()
    if file.exists():
        raise Refusal(f"{file} exists. Name a new file.")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".retinue-") as folder:
            _pack(root, scratch := Path(folder).resolve(), secrets)
            (scratch / "archive").chmod(0o600)
            (scratch / "archive").replace(file)
    except OSError as error:
        raise Refusal(f"No backup was made: {error}") from None
    print(f"Wrote {file}, {'with' if secrets else 'without'} secrets.")


def _pack(root: Path, scratch: Path, secrets: bool) -> None:
    """The journal goes first: a memory file that is newer than it is taken in as an edit."""
    with zipfile.ZipFile(
        scratch / "archive", "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
    ) as archive:
        if (root / "state.db").exists():
            migrate.copy(root / "state.db", scratch / "state.db")
            archive.write(scratch / "state.db", "state.db")
        for path in _files(root, {root / STATE, scratch, *root.glob("state.db*")}):
            name = path.relative_to(root)
            project = name.parts[0] == "workspaces"
            if project and path.is_symlink():
                print(f"Left out the link {name}")
            elif secrets or not looks_secret(name if project else Path(name.parts[0])):
                try:
                    archive.write(path, name)
                except FileNotFoundError:
                    print(f"Left out {name}, which has gone")


def _files(root: Path, skipped: set[Path]) -> Iterator[Path]:
    """The home's own files are often links into a dotfiles folder, so those are followed."""
    for top in sorted(set(root.iterdir()) - skipped):
        yield top
        for folder, folders, names in os.walk(top, followlinks=top.name != "workspaces"):
            folders[:] = [n for n in folders if n not in REBUILT and Path(folder, n) not in skipped]
            paths = (Path(folder, name) for name in [*folders, *names])
            yield from (path for path in paths if path.is_file() or path.is_dir())


def restore(file: Path, /) -> None:
    """Unpack a backup into an empty home. A .env that is there already is kept."""
    root = home_path()
    if any(path.name != ".env" for path in root.glob("*")):
        raise Refusal(f"{root} is not empty. Move it aside, or give another folder with --home.")
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root) as folder:
            _unpack(file, Path(folder))
            for path in Path(folder).iterdir():
                if not (root / path.name).exists():
                    path.replace(root / path.name)
    except (OSError, zipfile.BadZipFile) as error:
        raise Refusal(f"Nothing was restored from {file}: {error}") from None
    step = "`retinue run`" if (root / ".env").exists() else "`retinue init`, for the secrets"
    print(f"Restored {root}. Next: {step}.")


def _unpack(file: Path, folder: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        if "config.yaml" not in archive.namelist():
            raise Refusal(f"{file} is not a backup of a home: it has no config.yaml.")
        for member in archive.infolist():
            path = Path(archive.extract(member, folder))
            if not member.is_dir():
                path.chmod(stat.S_IMODE(member.external_attr >> 16) & 0o777 or 0o600)
    migrate.check(folder / "state.db")
