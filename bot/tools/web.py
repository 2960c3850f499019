"""`web_fetch` and `web_search`."""

from typing import Any

from bot.models.providers import Providers
from bot.tools.base import Tool


def tools(providers: Providers) -> list[Tool[Any]]:
    return []
