"""Doctor's check of the MCP servers: each is started or reached, and asked for its tools."""

import asyncio
from typing import Literal

from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.tools import mcp
from bot.tools.base import ToolError
from bot.tools.mcp.errors import SignInNeededError

SECONDS = 45
"""The first `npx` or `uvx` of a server downloads it."""
Checked = tuple[Literal["✓", "!", "✗"], Phrase]


async def check_servers(home: Home) -> list[Checked]:
    """Check each MCP server that is enabled.

    One whose variable is not set is left out, since the home's faults name that already.
    """
    servers = home.settings.mcp_servers
    names = [n for n, s in servers.items() if not s.disabled and not s.unset(home.secrets)]
    groups = await asyncio.gather(*(_check(home, name) for name in names))
    return [checked for group in groups for checked in group]


async def _check(home: Home, name: str) -> list[Checked]:
    found: list[Checked] = []
    if not any(name in persona.profile.mcp for persona in home.personas.values()):
        found.append(("!", Phrase("mcp.unassigned", server=name)))
    try:
        offer = await mcp.probe(home, name, SECONDS)
    except SignInNeededError:
        return [*found, ("!", Phrase("mcp.awaits_sign_in", server=name))]
    except ToolError as error:
        return [*found, ("✗", Phrase("mcp.failed", server=name, error=str(error)))]
    found.append(
        ("✓" if offer.tools else "!", Phrase("mcp.ok", server=name, tools=len(offer.tools)))
    )
    if offer.withheld:
        found.append(("!", Phrase("mcp.withheld", server=name, tools=", ".join(offer.withheld))))
    return found
