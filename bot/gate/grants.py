"""Grants that a schedule or a task is given when it is posted, so that night work need not ask."""

from pathlib import Path

from bot.gate import whitelist
from bot.gate.paths import Bounds
from bot.gate.request import granted
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.timetable import StandingGrants
from bot.store.journal import Tx
from bot.store.rows import Chain, Grant
from bot.tools import sandbox
from bot.tools.base import ToolError


def listed(grants: StandingGrants) -> list[str | None]:
    """Return grants in their stored form: command prefixes, and None for edits."""
    return [None, *grants.commands] if grants.edits else [*grants.commands]


async def give(tx: Tx, chain: Chain, grants: StandingGrants, persona: str, project: Path) -> None:
    """Store grants for a chain in a project. An empty persona means any."""
    for command in listed(grants):
        await tx.grants.add(
            Grant(chain=chain.id, persona=persona, workspace=str(project), command=command)
        )


def refuse_wide(home: Home, grants: StandingGrants, bounds: Bounds) -> None:
    """Raise ToolError if a model proposes a grant that a card would not have offered."""
    for command in grants.commands:
        if not whitelist.offers(command, home.whitelist, bounds):
            raise ToolError(
                f"Not done: {command} is never granted ahead, or needs no grant. Name a test or "
                "build command, or leave it out."
            )


def described(home: Home, grants: StandingGrants) -> list[Phrase]:
    """Return the lines that describe grants on a card. It may block, to probe the sandbox."""
    if not (given := listed(grants)):
        return []
    lines = [Phrase("schedule.grants", what="; ".join(granted(home, grant) for grant in given))]
    confinement = Phrase("card.confined" if sandbox.available() else "card.unconfined")
    return [*lines, confinement] if grants.commands else lines
