"""`retinue backup` and `retinue restore`."""

import os
import shutil
import stat
import tempfile
import zipfile
from datetime import datetime
from pathlib import Path

from bot.cli.backup_contents import FOREIGN, BackupContents
from bot.cli.backup_secrets import SecretValues
from bot.cli.backup_settings import PLACEHOLDER, TypedKeys
from bot.cli.common import Refusal, existing_home, home_path
from bot.home.home import STATE
from bot.home.secret_files import looks_secret
from bot.models import media
from bot.store import migrate, restored

OMISSIONS = "LEFT-OUT.txt"
"""The member of an archive that lists what it does not hold."""
NAMED = (*FOREIGN, "skills")


def backup(file: Path | None = None, /, *, secrets: bool = False) -> None:
    """Write the home to one archive. The service may be running.

    Parameters
    ----------
    file
        The archive. Without it, retinue-DATE.zip in the current folder.
    secrets
        Include .env, and other files that look like secrets.
    """
    root = existing_home()
    file = (file or Path(f"retinue-{datetime.now():%Y-%m-%d-%H%M%S}.zip")).absolute()
    if file.exists():
        raise Refusal(f"{file} exists. Name a new file.")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".retinue-") as folder:
            omissions = _pack(root, scratch := Path(folder).resolve(), secrets)
            (scratch / "archive").chmod(0o600)
            (scratch / "archive").replace(file)
    except OSError as error:
        raise Refusal(f"No backup was made: {error}") from None
    for line in omissions:
        print(line)
    print(f"Wrote {file}, {'with' if secrets else 'without'} secrets.")


def _pack(root: Path, scratch: Path, secrets: bool) -> list[str]:
    """Write the archive, and return what it leaves out.

    The journal goes first: a memory file that is newer than it is taken in as an edit.
    """
    with zipfile.ZipFile(
        scratch / "archive", "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
    ) as archive:
        archive.comment = os.fsencode(root)
        typed_keys = TypedKeys(root)
        secret_values = SecretValues(root)
        if (root / "state.db").exists():
            migrate.copy(root / "state.db", scratch / "state.db")
            if not secrets:
                secret_values.clear_journal(scratch / "state.db")
            archive.write(scratch / "state.db", "state.db")
        contents = BackupContents(root, scratch, secrets)
        if not secrets and typed_keys.values:
            contents.exclude(root / ".git", "a git history that may hold the keys in config.yaml")
        for path in contents.files():
            name = path.relative_to(root)
            try:
                if not secrets and (_is_secret(name) or secret_values.are_in(name)):
                    contents.omit(path, "which holds a secret, or may")
                elif not secrets and (cleared := typed_keys.without_keys(name)):
                    member = zipfile.ZipInfo.from_file(path, name, strict_timestamps=False)
                    archive.writestr(member, cleared, zipfile.ZIP_DEFLATED)
                    contents.omissions.append(
                        f"Left out the keys typed in {name}, which has {PLACEHOLDER} for each"
                    )
                else:
                    archive.write(path, name)
            except (FileNotFoundError, PermissionError) as error:
                contents.omit(path, f"which cannot be read: {error.strerror}")
            except UnicodeEncodeError:
                contents.omit(path, "whose name is not UTF-8")
        if contents.omissions:
            archive.writestr(OMISSIONS, "\n".join(contents.omissions) + "\n")
        return contents.omissions


def _is_secret(name: Path) -> bool:
    """Whether a path looks secret, ignoring a persona's or skill's name, such as `gcloud`."""
    return looks_secret(Path(*name.parts[2:]) if name.parts[0] in NAMED else name)


def restore(file: Path, /) -> None:
    """Unpack a backup into an empty home. A .env that is there already is kept."""
    root = home_path()
    if any(path.name != ".env" for path in root.glob("*")):
        raise Refusal(f"{root} is not empty. Move it aside, or give another folder with --home.")
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root) as folder:
            _unpack(file, Path(folder), root)
            for path in Path(folder).iterdir():
                if not (root / path.name).exists():
                    path.replace(root / path.name)
    except (OSError, zipfile.BadZipFile) as error:
        raise Refusal(f"Nothing was restored from {file}: {error}") from None
    step = "`retinue run`" if (root / ".env").exists() else "`retinue init`, for the secrets"
    print("Unfinished and overdue work will be held, and listed in chat at the next start.")
    print(f"Restored {root}. Next: {step}.")


def _unpack(file: Path, folder: Path, root: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        if "config.yaml" not in archive.namelist():
            raise Refusal(f"{file} is not a backup of a home: it has no config.yaml.")
        needed = sum(member.file_size for member in archive.infolist())
        if needed > (free := shutil.disk_usage(folder).free):
            raise Refusal(
                f"Nothing was restored: {file} unpacks to {needed // 10**6:,} MB, "
                f"and the disk has {free // 10**6:,} MB free."
            )
        for member in archive.infolist():
            if member.filename == OMISSIONS:
                print(archive.read(member).decode(errors="replace"), end="")
                continue
            path = Path(archive.extract(member, folder))
            if not member.is_dir():
                path.chmod(stat.S_IMODE(member.external_attr >> 16) & 0o777 or 0o600)
    if (folder / STATE).exists():
        (folder / STATE).chmod(0o700)
    if migrate.check(folder / "state.db") and archive.comment:
        old = Path(os.fsdecode(archive.comment))
        migrate.move_files(folder / "state.db", old / media.FOLDER, root / media.FOLDER)
    restored.mark(folder)
