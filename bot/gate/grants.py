"""Grants that a schedule or a task is given when it is posted, so that night work need not ask."""

from dataclasses import replace
from pathlib import Path

from bot.gate import sealing, whitelist
from bot.gate.paths import Bounds
from bot.gate.request import confinement, granted
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.timetable import StandingGrants
from bot.store.journal import Tx
from bot.store.rows import Chain, Grant
from bot.tools.base import ToolError


def listed(grants: StandingGrants) -> list[str | None]:
    """Return the narrower grants in their stored form: command prefixes, and None for edits."""
    return [None, *grants.commands] if grants.edits else [*grants.commands]


def worded(home: Home, grants: StandingGrants) -> list[str]:
    """Return what each grant allows, in the owner's language."""
    narrower = [granted(home, grant) for grant in listed(grants)]
    return [home.say("sealed.grant"), *narrower] if grants.sealed else narrower


async def give(tx: Tx, chain: Chain, grants: StandingGrants, persona: str, project: Path) -> None:
    """Store grants for a chain in a project. An empty persona means any."""
    grant = Grant(chain=chain.id, persona=persona, workspace=str(project), command=None)
    if grants.sealed:
        await tx.grants.add(replace(grant, persona="", sealed=True))
    for command in listed(grants):
        await tx.grants.add(replace(grant, command=command))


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
    if not (given := worded(home, grants)):
        return []
    lines = [Phrase("schedule.grants", what="; ".join(given))]
    if grants.sealed and not sealing.works():
        lines.append(Phrase("sealed.unavailable"))
    if grants.commands:
        lines.append(confinement(sealing.works()))
    return lines
