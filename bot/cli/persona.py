"""`retinue persona`."""

import asyncio

from cyclopts import App

from bot.app import open_app
from bot.cli.common import Refusal, existing_home, persona_named
from bot.home.files import expand_user
from bot.store import locks
from bot.store.rows import OWNER, Event
from bot.team import hiring
from bot.work import retiring

persona = App(name="persona", help="Hire or retire a persona. No restart is needed.")


@persona.command
def add(name: str, /, *, workspace: str = "", role: str = "") -> None:
    """Create a project persona, which then studies its project.

    Parameters
    ----------
    name
        What to call it, in any script.
    workspace
        The project's folder or git URL.
    role
        The one line that teammates see.
    """
    if workspace and not hiring.GIT_URL.fullmatch(workspace):
        workspace = str(expand_user(workspace).resolve())
    asyncio.run(_add(name, workspace, role))


async def _add(name: str, source: str, role: str) -> None:
    async with open_app(existing_home()) as app:
        try:
            await hiring.hire(app.rt, hiring.draft(app.rt.home, name, source, role), OWNER)
        except hiring.HiringError as error:
            raise Refusal(str(error)) from None
        locks.ring(app.root)
        when = "now" if locks.is_served(app.root) else "when Retinue next runs"
        print(f"Hired {name}. It studies its project {when}.")


@persona.command
def retire(name: str, /) -> None:
    """Take a persona off the team, keeping its memory and its workspace."""
    asyncio.run(_retire(name))


async def _retire(name: str) -> None:
    async with open_app(existing_home()) as app:
        leaver = persona_named(app.rt.home, name)
        effects = await retiring.effects(app.rt.journal.read, app.rt.home, leaver.name)
        try:
            hiring.retire_file(app.rt.home, leaver)
        except hiring.HiringError as error:
            raise Refusal(str(error)) from None
        async with app.rt.journal.write() as tx:
            text = f"/wind_up {leaver.name}"
            await tx.inbox.receive(Event(place=OWNER, persona="", sender="terminal", text=text))
        locks.ring(app.root)
        print(app.rt.home.say("team.retired", name=leaver.name), *effects, sep="\n")
