"""Choosing exactly the work that a stop names, saying what that is, and ending it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bot.agent import lifecycle
from bot.agent.outcomes import Stopped
from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import clip, visible
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.kinds import RunState
from bot.store.rows import Chain, Conversation
from bot.team import handoffs
from bot.work.board import planning, tasks
from bot.work.pipeline import stopping as run_stopping
from bot.work.pipeline.run import Run

LISTED = 15
CHARS = 80


@dataclass
class Scope:
    """The work that a stop ends."""

    chains: list[Chain] = field(default_factory=list)  # each ends whole
    tasks: list[Task] = field(default_factory=list)  # each is blocked
    parts: list[Conversation] = field(default_factory=list)  # the rest of their chains goes on

    def __bool__(self) -> bool:
        return bool(self.chains or self.tasks or self.parts)


async def live_chains(tx: Tx) -> list[Chain]:
    """Return the chains that the owner may want to stop: all live ones but housekeeping."""
    return [chain for chain in await tx.chains.live() if not chain.housekeeping]


async def of_chains(tx: Tx, meant: Callable[[Chain], bool]) -> Scope:
    """Return the scope of the matching chains, and of board tasks that would begin one."""
    fresh = [task for task in await tx.tasks.unfinished() if not task.chain]
    return Scope(
        chains=[chain for chain in await live_chains(tx) if meant(chain)],
        tasks=[task for task in fresh if meant(tasks.new_chain(task))],
    )


async def of_persona(tx: Tx, home: Home, name: str) -> Scope:
    """Return the scope of a persona's chains, board tasks and share of others' work.

    A board task belongs to whoever does it. Its chain only names who announces it.
    """
    own = [task for task in await tx.tasks.unfinished() if doer(home, task) == name]
    scope = Scope(tasks=own)
    whole = {task.chain for task in own if not task.parent}
    on_board = {row.id for task in own for row in await _work_on(tx, task)}
    for chain in await live_chains(tx):
        if chain.id in whole or (chain.persona == name and chain.origin != tasks.KIND):
            scope.chains.append(chain)
            continue
        for row in await tx.conversations.of_chain(chain.id):
            if row.persona == name and row.ended is None and row.id not in on_board:
                scope.parts.append(row)
    return scope


def doer(home: Home, task: Task) -> str:
    """Return who does a task or, by its label, is about to."""
    if task.assignee or task.flow.parts:
        return task.assignee
    name = planning.target(home, task.labels) or ""
    return persona.name if (persona := home.find(name)) else name


async def widen(tx: Tx, scope: Scope) -> Scope:
    """Take in each chain that has no other work, so that nobody is woken to hand it out again."""
    named = {row.id for row in await _ending_with_parts(tx, scope)}
    chains = list(scope.chains)
    for number in dict.fromkeys(row.own_chain for row in scope.parts):
        working = {row.id for row in await tx.conversations.of_chain(number) if row.ended is None}
        working |= {t.conversation for t in await tx.turns.of_chain(number) if t.ended is None}
        chain = await tx.chains.get(number)
        if working <= named and chain.origin != tasks.KIND:
            chains.append(chain)
    whole = {chain.id for chain in chains}
    return Scope(chains, scope.tasks, [row for row in scope.parts if row.chain not in whole])


async def end(tx: Tx, rt: Runtime, scope: Scope, why: Phrase) -> None:
    """End the work. `why` goes to whoever was waiting for it."""
    for task in scope.tasks:
        quietly = bool(task.parent) and not task.chain  # its parent says so
        await tasks.block(tx, rt.home, await tx.tasks.get(task.id), why, quietly=quietly)
    for chain in scope.chains:
        await lifecycle.stop_chain(tx, rt.home, chain)
    for part in scope.parts:
        if (row := await tx.conversations.get(part.id)).ended is None:
            await _end_part(tx, rt, row, why)


async def _end_part(tx: Tx, rt: Runtime, row: Conversation, why: Phrase) -> None:
    home = rt.home
    if row.kind == RunState.kind:
        await run_stopping.stop(await Run.load(tx, home, row.id))
        return
    for below in await tx.conversations.family(row, row.own_chain):
        if below.id != row.id and below.ended is None:
            await lifecycle.end_conversation(tx, home, below, "stopped")
        for call in await tx.calls.in_background(below.id):
            tx.signal("kill", call.marker)
    if row.kind in handoffs.KINDS:
        await handoffs.finish(tx, home, row, "failed", home.say(why))
        await tx.conversations.change(row, outcome="stopped")  # only to its requester a failure
        return
    if await tx.turns.open_in(row.id) or await tx.letters.unread(row.id):
        await lifecycle.abort(rt, tx, row, Stopped(why))  # a stage or a plan: its kind takes over


async def describe(tx: Tx, home: Home, scope: Scope) -> list[str]:
    """Return a line for each thing that ending the scope drops. Call it before `end`."""
    whole = {chain.id for chain in scope.chains}
    listed = {task.id for task in scope.tasks}
    board = [t for t in await tx.tasks.unfinished() if t.id in listed or t.chain in whole]
    rows = await _ending_with_parts(tx, scope)
    for task in scope.tasks:
        rows += await _work_on(tx, task)
    for chain in scope.chains:
        rows += await tx.conversations.of_chain(chain.id)
    ending = {row.id: row for row in rows if row.ended is None}
    parts = {row.id for row in scope.parts}
    work = [chain_line(home, chain) for chain in scope.chains if chain.origin != tasks.KIND]
    work += [home.say("stop.task", id=task.id, title=clip(task.title, CHARS)) for task in board]
    work += [
        home.say("stop.part", persona=row.persona, task=clip(row.brief, CHARS))
        for row in ending.values()
        if row.id in parts or (row.parent and row.kind in (*handoffs.KINDS, RunState.kind))
    ]
    cards = [
        home.say("stop.card", action=clip(card.summary, CHARS))
        for card in await tx.cards.waiting()
        if card.chain in whole or card.conversation in ending
    ]
    unread = [
        home.say("stop.unread", text=clip(letter.text, CHARS))
        for letter in await tx.letters.unread_from_owner()
        if letter.chain in whole or letter.conversation in ending
    ]
    return [*bullets(home, work), *bullets(home, cards), *bullets(home, unread)]


def chain_line(home: Home, chain: Chain) -> str:
    if chain.origin == tasks.KIND:
        return home.say("stop.board", title=clip(chain.task, CHARS))
    return home.say("stop.chain", persona=chain.persona, task=clip(chain.task, CHARS))


def bullets(home: Home, lines: list[str]) -> list[str]:
    """Return the first lines as a list, and a count of the rest."""
    shown = [f"• {visible(line)}" for line in lines[:LISTED]]
    if len(lines) > LISTED:
        shown.append(home.say("stop.more", count=len(lines) - LISTED))
    return shown


async def _work_on(tx: Tx, task: Task) -> list[Conversation]:
    return [*await tasks.family(tx, task.worker), *await tasks.family(tx, task.reviewer)]


async def _ending_with_parts(tx: Tx, scope: Scope) -> list[Conversation]:
    """Return a scope's parts, and all that they handed over."""
    return [row for part in scope.parts for row in await tasks.family(tx, part.id)]
