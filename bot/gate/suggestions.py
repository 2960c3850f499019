"""Whitelist rules suggested by the owner's past approvals."""

import asyncio

from bot.gate import whitelist
from bot.gate.paths import Bounds
from bot.home.home import Home
from bot.store.journal import Tx

HISTORY = 2000


async def suggestions(home: Home, tx: Tx) -> list[whitelist.Suggestion]:
    history = [
        whitelist.PastDecision(call.persona, call.input["command"], call.verdict == "approved")
        for call in await tx.calls.decided_commands(HISTORY)
    ]

    def bounds_of(name: str) -> Bounds | None:
        persona = home.personas.get(name)
        return Bounds(persona.workspace, home.root, name) if persona else None

    return await asyncio.to_thread(whitelist.suggest, history, home.whitelist, bounds_of)
