"""What a server offers and answers, as plain values that need no SDK."""

from dataclasses import dataclass
from pathlib import Path

from bot.home.home import STATE
from bot.store.rows import Json


@dataclass(frozen=True)
class ServerListing:
    tools: list[Json]  # each with its name, description and schema
    instructions: str = ""
    withheld: tuple[str, ...] = ()  # tools that run only as MCP tasks, which are not supported


@dataclass(frozen=True)
class Attached:
    """A picture, a sound or another file in a result."""

    name: str
    data: bytes
    mime: str = ""


ContentPart = str | Attached


@dataclass(frozen=True)
class CallResult:
    parts: list[ContentPart]
    failed: bool


def own_folder(root: Path, server: str) -> Path:
    """Where a stdio server starts, and so writes its files, unless its entry has a `cwd`."""
    return root / STATE / "mcp" / server
