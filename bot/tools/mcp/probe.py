"""Trying a server once, apart from any connection that the running team has to it."""

import asyncio
import importlib
import secrets

from bot.home.home import Home
from bot.home.secrets import Redactor
from bot.home.sign_in_file import SignInFile
from bot.tools import process
from bot.tools.base import ToolError
from bot.tools.mcp.content import ServerListing
from bot.tools.mcp.errors import ServerDiagnosis, SignInNeededError


async def probe(home: Home, name: str, seconds: float) -> ServerListing:
    """Connect, list the tools and disconnect. Raises `ToolError` with the reason."""
    server = home.settings.mcp_servers[name]
    redact = Redactor()
    redact.learn(home.secrets)
    redact.learn(server.pasted_secrets)
    diagnosis = ServerDiagnosis(server.filled(home.secrets), home.root, redact)
    marker = process.marker(home.root, 0, secrets.randbits(64))
    client = await asyncio.to_thread(importlib.import_module, "bot.tools.mcp.client")
    connection = client.connect(name, diagnosis, marker, SignInFile(home.root, redact))
    try:
        async with asyncio.timeout(seconds), connection as session:
            offer: ServerListing = await session.offer()
    except Exception as error:
        if diagnosis.sign_in:
            raise SignInNeededError from error
        raise ToolError(diagnosis.explain(error)) from error
    finally:
        await asyncio.to_thread(process.kill_marked, marker)
    return offer
