"""Commands about the team."""

import asyncio
import re
from dataclasses import replace

from bot.agent import chat, receipts, window
from bot.channels.commands.base import Ask, Command
from bot.home.home import Home
from bot.home.persona import Persona
from bot.home.text import age, clip
from bot.store.rows import OWNER
from bot.team import hiring, limits, overview
from bot.work import retiring

HIRE = re.compile(r"""(\S+)\s*(?:["“「'‘](.*?)["”」'’](?!\S)|((?:~|\S*[/@])\S*))?\s*(.*)""", re.S)
"""A name, a source and a role. What only looks like a source is refused, not taken as the role."""


def _named(ask: Ask, name: str, usage: str) -> Persona | None:
    if not (persona := ask.home.find(name.removeprefix("@"))):
        ask.say("team.unknown", name=name) if name else ask.say(usage)
    return persona


async def team(ask: Ask) -> None:
    home, states = ask.home, await overview.states(ask.tx, ask.home)
    lines = [f"{name}: {home.say(state)}" for name, state in sorted(states.items())]
    if asleep := [name for name in home.personas if name not in states]:
        lines.append(home.say("team.asleep", names=", ".join(asleep)))
    ask.lines(lines)


async def to(ask: Ask) -> None:
    """Where there are topics it opens the persona's own. Elsewhere the choice sticks."""
    name, text = ask.split()
    if not (persona := _named(ask, name, "team.to_usage")):
        return
    event = ask.event
    if not event.extra.get("shared"):
        ask.say("team.own_bot", persona=event.persona)
        return
    if rooms := event.extra.get("rooms"):
        ask.event = event = replace(event, place=rooms + persona.name, persona=persona.name)
    else:
        await ask.tx.marks.set(f"to:{event.place}", persona.name)
    if text:
        await chat.hear(ask.tx, ask.home, persona.name, event.place, text, text, [])
    else:
        ask.say("team.talking_to", persona=persona.name)


async def hire(ask: Ask) -> None:
    if not (typed := HIRE.fullmatch(ask.argument)):
        ask.say("team.hire_usage")
        return
    try:
        opening = hiring.vacancy(ask.home, typed[1], typed[2] or typed[3] or "", typed[4])
        rooms = ask.event.extra.get("rooms")
        await hiring.hire(ask.rt, opening, rooms + opening.name if rooms else ask.event.place)
        ask.say("team.hired", name=opening.name, folder=opening.workspace)
    except hiring.HiringError as error:
        ask.say(error.phrase)


async def retire(ask: Ask) -> None:
    if not (persona := _named(ask, ask.argument, "team.retire_usage")):
        return
    try:
        async with ask.rt.journal.write() as tx:  # so that no periodic job winds it up first
            hiring.shelve(ask.home, persona)
            await asyncio.to_thread(ask.rt.loader.reload)
            effects = await retiring.wind_up(tx, ask.rt, persona.name)
    except hiring.HiringError as error:
        ask.say(error.phrase)
        return
    if persona.profile.token_env and ask.event.persona == persona.name:  # its bot is gone
        ask.event = replace(ask.event, place=OWNER, persona=ask.home.secretary.name)
    ask.lines([ask.home.say("team.retired", name=persona.name), *effects])


async def wind_up(ask: Ask) -> None:
    """Left in the inbox by `retinue persona retire`, since only the service can stop its turns."""
    home = await asyncio.to_thread(ask.rt.loader.reload)
    if ask.argument not in home.personas:
        await retiring.announce(ask.tx, ask.rt, ask.argument)


async def trace(ask: Ask) -> None:
    chains, number = ask.tx.chains, ask.number()
    if not (chain := await (chains.find(number) if number else chains.latest_at(ask.event.place))):
        ask.say("team.no_chain")
        return
    cost = receipts.money(await ask.tx.usage.of_chain(chain.id))
    title = ask.home.say("team.trace", chain=chain.id, cost=cost)
    ask.lines([title, *_branches(ask.home, await overview.tree(ask.tx, chain), 0)])


def _branches(home: Home, nodes: list[overview.Node], depth: int) -> list[str]:
    lines = []
    for node in nodes:
        who = home.say("team.oneshot") if node.kind == "oneshot" else node.persona
        known = node.outcome in ("going", "done", "failed", "stopped", "stalled")
        outcome = home.say(f"team.is_{node.outcome}") if known else node.outcome
        cost = receipts.money(node.spend)
        figures = (
            f"{outcome} · {age(node.seconds)} · {cost if isinstance(cost, str) else home.say(cost)}"
        )
        branch = "│ " * (depth - 1) + "└ " * bool(depth)
        lines.append(f"{branch}{who}: {clip(node.brief, 50)} ({figures})")
        lines += _branches(home, node.children, depth + 1)
    return lines


async def continue_(ask: Ask) -> None:
    """The button on a loop notice: the refused hand-off is made, and the counts start again."""
    chain = await ask.tx.chains.find(ask.number() or 0)
    if not chain or not (task := await limits.lift(ask.tx, chain)):
        ask.mention("team.nothing_refused")
        return
    await ask.rt.start(ask.tx, task)
    if task.parent:
        note = "The owner lifted the loop limit. The first refused hand-off was made, and no other."
        await window.aside(ask.tx, task.parent, note)
    ask.mention("team.continued")


COMMANDS = (
    Command("team", team),
    Command("to", to),
    Command("hire", hire, slow=True),
    Command("retire", retire, slow=True),
    Command("wind_up", wind_up, listed=False),
    Command("trace", trace),
    Command("continue", continue_, listed=False),
)
