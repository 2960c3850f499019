"""The files that configure a home, and masking the keys in a fault that quotes one."""

import re
from pathlib import Path

from bot.home import credentials
from bot.home.mcp import REFERENCE
from bot.home.settings import Settings

PATTERNS = (
    "config.yaml",
    "whitelist.yaml",
    "checks.yaml",
    "personas/[!.]*.[mM][dD]",
    "pipelines/[!.]*.yaml",
    "pipelines/[!.]*.yml",
)
RANDOM_WORD = re.compile(
    r"""(?<![A-Za-z0-9]) (?<!\s-) (?<!\s-\.) (?:
        [0-9a-fA-F]{8} (?:-[0-9a-fA-F]{4}){3} - [0-9a-fA-F]{12}
        | (?=[A-Za-z]*\d) (?=\d*[A-Za-z]) [A-Za-z0-9]{16,} )""",
    re.VERBOSE | re.ASCII,
)
"""Some services put the key in an address, where no name marks it. A run of flags is none."""
SHORTEST_KEY = 8


def paths(root: Path) -> list[Path]:
    return [path for pattern in PATTERNS for path in sorted(root.glob(pattern))]


def masked(settings: Settings, text: str) -> str:
    """Mask whatever may be a key that was typed into a settings file."""
    for server in settings.mcp_servers.values():
        for value in [*(server.env | server.headers).values(), *server.args, server.url]:
            if len(value) >= SHORTEST_KEY and not REFERENCE.search(value):
                text = text.replace(value, credentials.HIDDEN)
    return RANDOM_WORD.sub(credentials.HIDDEN, credentials.mask(text, credentials.LIKELY))
