"""Taking keys that were typed into the home's settings out of a backup's copy of them."""

import contextlib
import re
from pathlib import Path

from bot.home import credentials
from bot.home.loader import Loader
from bot.home.schema import HomeError
from bot.home.secrets import SECRET_NAME

SETTINGS = ("config.yaml", "whitelist.yaml", "personas", "pipelines", "hooks")
PLACEHOLDER = "YOUR_KEY_HERE"
"""Valid anywhere in YAML. In an MCP server's entry, `retinue check` points at it."""

SHORTEST_KEY = 6
NOT_A_KEY = re.compile(r"\d{1,9}|~?(?:/[\w.-]+)+\.\w+|[A-Z]+(?:_[A-Z]+)+")
"""A count, the path of a key's file, or the name of a variable."""


class TypedKeys:
    def __init__(self, root: Path) -> None:
        self._root = root
        found = _under_mcp_servers(root) | _by_shape(_text(root / "config.yaml"))
        self.values = {
            value
            for value in found
            if len(value) >= SHORTEST_KEY and not NOT_A_KEY.fullmatch(value)
        }

    def without_keys(self, name: Path) -> bytes | None:
        """A settings file with a placeholder for each key. None if it holds no key."""
        if name.parts[0] not in SETTINGS:
            return None
        text = cleared = _text(self._root / name)
        for value in sorted(self.values, key=len, reverse=True):
            cleared = _replaced(cleared, value)
        cleared = credentials.mask(cleared, mask=PLACEHOLDER)
        return cleared.encode(errors="surrogateescape") if cleared != text else None


def _replaced(text: str, key: str) -> str:
    """A password such as `postgres` is also a word, so it goes only where a password stands."""
    if not (key.isalpha() and key.islower()):
        return text.replace(key, PLACEHOLDER)
    after_name = rf"""((?i:{SECRET_NAME.pattern})\w*["']?[:=, ]+["']?){key}\b"""
    return re.sub(after_name, rf"\1{PLACEHOLDER}", text).replace(f":{key}@", f":{PLACEHOLDER}@")


def _under_mcp_servers(root: Path) -> set[str]:
    with contextlib.suppress(HomeError):  # a broken home is worth a backup too
        servers = Loader(root).now.settings.mcp_servers.values()
        return {value for server in servers for value in server.pasted_secrets.values()}
    return set()


def _by_shape(text: str) -> set[str]:
    """This finds keys in comments too, and in a file that does not load."""
    found = (match[1] for shape in credentials.LIKELY for match in shape.finditer(text))
    return {value.rstrip("\"',]}") for value in found if not value.isalpha()}


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""
