"""Files' contents, compressed and named by their SHA-256 hash."""

import hashlib
import os
import secrets
import zlib
from pathlib import Path


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def replace_file(path: Path, data: bytes) -> None:
    """Replace one of the store's files at once.

    Nothing is synced, since that would cost more than the command. Readers check what they read.
    """
    draft = path.with_name(f"{secrets.token_hex(8)}.draft")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError:
        draft.unlink(missing_ok=True)
        raise


class Blobs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.added = 0  # bytes written since the store was last pruned

    def put(self, data: bytes) -> str:
        name = digest(data)
        path = self.folder / name
        if not path.exists() or not path.stat().st_size:  # a power cut leaves empty files
            packed = zlib.compress(data, 1)
            replace_file(path, packed)
            self.added += len(packed)
        return name

    def get(self, name: str) -> bytes | None:
        """Return the bytes with this hash, or None if they are missing or damaged."""
        try:
            data = zlib.decompress((self.folder / name).read_bytes())
        except (FileNotFoundError, zlib.error):
            return None
        return data if digest(data) == name else None

    def sizes(self) -> dict[str, int]:
        """Return the room that each blob takes on disk."""
        with os.scandir(self.folder) as found:
            return {entry.name: entry.stat().st_blocks * 512 for entry in found}
