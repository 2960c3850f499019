"""`send_file`."""

from typing import Any

from bot.tools.base import Tool


def tools() -> list[Tool[Any]]:
    return []
