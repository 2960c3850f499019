"""A persona's edits to the home: validated before their card, and in force once written."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from bot.agent.runtime import Runtime
from bot.gate.gate import Planned
from bot.home import drafts, settings_files
from bot.home.schema import HomeError

MAX_FAULTS = 10


async def refusal(rt: Runtime, calls: Sequence[Planned]) -> str | None:
    """Return what to tell the model if these calls together would break the home, or else None."""
    if not any(map(_edits_home, calls)):
        return None
    texts: dict[Path, str] = {}
    for call in calls:
        if not call.action.futile:
            texts |= call.action.writes
        elif problem := await _fault_in(rt, texts):  # if it fails, the edits end here
            return problem
    return await _fault_in(rt, texts)


async def _fault_in(rt: Runtime, texts: dict[Path, str]) -> str | None:
    try:
        await asyncio.to_thread(drafts.check, rt.loader, texts)
    except HomeError as error:
        faults = "\n".join(map(str, error.faults[:MAX_FAULTS]))
        return (
            "Nothing ran, because these edits would leave the home broken:\n"
            f"{settings_files.masked(rt.home.settings, faults)}\n"
            "Correct them and call again, with edits that depend on each other in one reply. "
            "Only the owner can send /secret."
        )
    return None


async def apply(rt: Runtime, call: Planned) -> None:
    """Reload the home if a call has just edited it, so that the next step has the change."""
    if _edits_home(call):
        await asyncio.to_thread(rt.loader.reload)
        rt.journal.signal("home")


def _edits_home(call: Planned) -> bool:
    return any(map(call.bounds.in_home, call.action.writes))
