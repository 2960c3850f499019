"""`retinue doctor`, and the live checks that the wizard shares with it."""

import asyncio
import contextlib
import logging
import sys
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

from bot.agent.runtime import Runtime
from bot.app import load, open_app
from bot.channels.doctor import Diagnosis, examine, worst_first
from bot.channels.live_check.card import check_card
from bot.channels.live_check.models import ModelReport, check_models
from bot.channels.live_check.service import check_polling
from bot.cli.common import existing_home
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.models.providers import Providers
from bot.store import locks
from bot.store.migrate import StoreError


def doctor(*, live: bool = False) -> None:
    """Check tokens, keys, model ids, webhooks, topics, the sandbox, file modes and the database.

    Parameters
    ----------
    live
        Also make a real tool call and a second step on each model in use, and send a card.
    """
    root = existing_home()
    findings = asyncio.run(_examine(load(root).now, look_up_models=not live))
    show(root, findings)
    if live:
        try:
            findings += try_models(root).findings
            findings += try_telegram(root, expect_service=locks.is_served(root))
        except StoreError as error:
            sys.exit(f"The live checks need a sound database: {error}")
    sys.exit(has_fault(findings))


def try_models(root: Path) -> ModelReport:
    """Run two real steps on each model in use, and print the outcome."""
    print(load(root).now.say("live.trying_models"), flush=True)
    report = asyncio.run(_try_models(root))
    show(root, report.findings)
    return report


def try_telegram(root: Path, *, expect_service: bool) -> list[Diagnosis]:
    """Send a test card, see that the service polls, and print the outcome."""
    home = load(root).now
    findings = [asyncio.run(_try_card(root))]
    show(root, findings)
    if not home.bots:
        return findings
    if expect_service:
        print(home.say("live.awaiting_poll"), flush=True)
        polling = asyncio.run(check_polling(home))
    else:
        polling = Diagnosis("!", Phrase("live.not_running"))
    show(root, [polling])
    return [*findings, polling]


def has_fault(findings: Iterable[Diagnosis]) -> bool:
    return any(finding.level == "✗" for finding in findings)


def show(root: Path, findings: Iterable[Diagnosis]) -> None:
    loader = load(root)
    lines = (loader.redact(finding.line(loader.now)) for finding in worst_first(findings))
    for line in dict.fromkeys(lines):
        print(line, flush=True)


async def _examine(home: Home, *, look_up_models: bool) -> list[Diagnosis]:
    providers = Providers()
    try:
        return await examine(home, providers, look_up_models=look_up_models)
    finally:
        await providers.close()


async def _try_models(root: Path) -> ModelReport:
    async with _runtime(root) as rt:
        return await check_models(rt)


async def _try_card(root: Path) -> Diagnosis:
    async with _runtime(root) as rt:
        return await check_card(rt)


@contextlib.asynccontextmanager
async def _runtime(root: Path) -> AsyncIterator[Runtime]:
    """A runtime that advances no turn, and so can be opened beside the service."""
    logging.disable(logging.WARNING)  # the findings say what the warnings would
    try:
        async with open_app(root) as app:
            app.rt.servers.visiting = True
            try:
                await app.rt.servers.recall()
                yield app.rt
            finally:
                await app.rt.servers.close()
    finally:
        logging.disable(logging.NOTSET)
