"""The private file that holds MCP servers' OAuth tokens, and the sign-ins that are under way."""

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from filelock import FileLock

from bot.home.files import write_atomically
from bot.home.home import STATE
from bot.home.secrets import Redactor

FILE = f"{STATE}/mcp-sign-ins.json"
SECRET_FIELD = re.compile(r'"(?:\w*(?:access|refresh|id)_token|client_secret)":("(?:[^"\\]|\\.)*")')


class SignInEntry(TypedDict):
    value: str
    expires: float | None


class SignInFile:
    """Texts by key, shared by the home's processes. The redactor learns each token that passes."""

    def __init__(self, root: Path, redact: Redactor) -> None:
        self._path = root / FILE
        self._redact = redact

    def learn_tokens(self) -> None:
        for entry in self._entries().values():
            self._learn(entry["value"])

    def get(self, key: str) -> str | None:
        if not (entry := self._entries().get(key)):
            return None
        self._learn(entry["value"])
        return entry["value"]

    def under(self, prefix: str) -> Iterator[tuple[str, str]]:
        """Yield each key that has the prefix, without it, and its value."""
        for key, entry in self._entries().items():
            if key.startswith(prefix):
                yield key.removeprefix(prefix), entry["value"]

    def compare_and_set(
        self, key: str, expected: str | None, value: str | None, seconds: float | None = None
    ) -> bool:
        """Store a value if the key still holds `expected`, and return whether it did.

        None stands for no value. This keeps two processes from spending one refresh token.
        """
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            entries = self._entries()
            old = entries.pop(key, None)
            if (old["value"] if old else None) != expected:
                return False
            if value is not None:
                self._learn(value)
                expires = None if seconds is None else time.time() + seconds
                entries[key] = SignInEntry(value=value, expires=expires)
            write_atomically(self._path, json.dumps(entries).encode(), mode=0o600)
        return True

    def _entries(self) -> dict[str, SignInEntry]:
        """Return the entries that have not expired. A damaged file costs only a new sign-in."""
        try:
            entries: dict[str, SignInEntry] = json.loads(self._path.read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return {}
        now = time.time()
        return {
            key: entry
            for key, entry in entries.items()
            if entry["expires"] is None or now < entry["expires"]
        }

    def _learn(self, value: str) -> None:
        for quoted in SECRET_FIELD.findall(value):
            self._redact.learn({"MCP_TOKEN": json.loads(quoted)})
