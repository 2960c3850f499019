"""`retinue doctor`."""

import asyncio
import sys

from bot.app import load
from bot.channels.doctor import Finding, examine
from bot.cli.common import existing_home
from bot.home.home import Home
from bot.models.providers import Providers


def doctor() -> None:
    """Check tokens, keys, model ids, webhooks, topics, the sandbox, file modes and the database."""
    loader = load(existing_home())
    findings = asyncio.run(_examine(loader.now))
    for finding in findings:
        print(loader.redact(finding.line(loader.now)))
    sys.exit(any(finding.level == "✗" for finding in findings))


async def _examine(home: Home) -> list[Finding]:
    providers = Providers()
    try:
        return await examine(home, providers)
    finally:
        await providers.close()
