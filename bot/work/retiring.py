"""Winding up after a persona that has left, whether by a command or by losing its file."""

import asyncio

from bot.agent.runtime import Runtime
from bot.gate import cards
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import visible
from bot.schedule import booking
from bot.store.journal import Tx
from bot.store.rows import OWNER
from bot.store.schedules import Schedule
from bot.team.notices import isolate_errors
from bot.work import stopping
from bot.work.board import tasks


async def effects(tx: Tx, home: Home, name: str) -> list[str]:
    """Say what a persona's leaving ends, and what goes on without it. It changes nothing."""
    scope = await stopping.of_persona(tx, home, name)
    ended = await stopping.describe(tx, home, scope)
    for row in await _schedules(tx, name):
        about = {"name": row.timed.name, "when": row.timed.when, "job": row.timed.job}
        ended.append(f"• {visible(home.say('stop.schedule', **about))}")  # whole: no copy is kept
    own = {task.id for task in scope.tasks}
    kept = [
        home.say("stop.task_named", id=task.id, title=task.title)
        for task in await tx.tasks.unfinished()
        if task.voice == name and task.id not in own and not task.parent
    ]
    lines = [home.say("stop.ends"), *ended] if ended else []
    if kept:
        lines += [home.say("stop.handed_on"), *stopping.bullets(home, kept)]
    return lines


async def wind_up(tx: Tx, rt: Runtime, name: str) -> list[str]:
    """End the work of a persona that is no longer in the home. Returns its `effects`."""
    lines, scope = await effects(tx, rt.home, name), await stopping.of_persona(tx, rt.home, name)
    await _hand_on(tx, rt.home, name, {chain.id for chain in scope.chains})
    await stopping.end(tx, rt, scope, Phrase("turn.retired"))
    for row in await _schedules(tx, name):
        await booking.follow(tx, rt.home, row, None)
    return lines


async def announce(tx: Tx, rt: Runtime, name: str) -> None:
    """Wind up, and tell the owner if that affected anything."""
    if lines := await wind_up(tx, rt, name):
        text = "\n".join([rt.home.say("stop.left", name=name), *lines])
        await tx.outbox.say(OWNER, rt.home.secretary.name, text)


async def _schedules(tx: Tx, name: str) -> list[Schedule]:
    return [row for row in await tx.schedules.all() if row.persona == name]


async def _hand_on(tx: Tx, home: Home, name: str, ending: set[int]) -> None:
    """Have the secretary announce the board tasks that the departed persona announced."""
    secretary = home.secretary.name
    for task in await tx.tasks.announced_by(name):
        await tx.tasks.change(task, voice=secretary, place=OWNER)
    for chain in await tx.chains.of_board_announced_by(name):
        await tx.chains.change(chain, persona=secretary, place=OWNER)
        if chain.id in ending:
            continue
        for card in await tx.cards.of_chain(chain.id):
            if card.choice is None and card.persona != name:
                await cards.show(tx, card, OWNER)


class Departures:
    """Detects personas whose files have gone, even while the service was down."""

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._seen: Home | None = None

    async def tick(self) -> None:
        rt = self._rt
        if (home := rt.home) is self._seen:
            return
        for name in sorted(await _names_at_work(rt.journal.read) - home.personas.keys()):
            async with isolate_errors(rt, f"/retire {name}"), rt.journal.write() as tx:
                if await asyncio.to_thread(_has_no_file, home, name):
                    await announce(tx, rt, name)
        self._seen = home


def _has_no_file(home: Home, name: str) -> bool:
    """Return whether a persona's file is missing. One whose file is broken has not left."""
    folder = home.root / "personas"
    return folder.is_dir() and not (folder / f"{name}.md").exists()


async def _names_at_work(tx: Tx) -> set[str]:
    names = {chain.persona for chain in await tx.chains.live() if chain.origin != tasks.KIND}
    names |= {row.persona for row in await tx.conversations.unfinished()}
    names |= {row.persona for row in await tx.schedules.all()}
    for task in await tx.tasks.unfinished():
        names |= {task.assignee, task.voice}
    return names - {""}
