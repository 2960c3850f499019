"""Commands about the team."""

import asyncio
import re
from dataclasses import replace

from bot.agent import chat, receipts, window
from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.home import Home
from bot.home.persona import Persona
from bot.home.text import age, clip
from bot.store.rows import OWNER
from bot.team import hiring, limits, overview
from bot.work import retiring

HIRE = re.compile(r"""(\S+)\s*(?:["“「'‘](.*?)["”」'’](?!\S)|((?:~|\S*[/@])\S*))?\s*(.*)""", re.S)
"""A name, a source and a role. What only looks like a source is refused, not taken as the role."""


def _named(invocation: Invocation, name: str, usage: str) -> Persona | None:
    """Return the persona with this name. If there is none, tell the owner."""
    if not (persona := invocation.home.find(name.removeprefix("@"))):
        if name:
            invocation.say("team.unknown", name=name)
        else:
            invocation.say(usage)
    return persona


async def team(invocation: Invocation) -> None:
    home, states = invocation.home, await overview.states(invocation.tx, invocation.home)
    lines = [f"{name}: {home.say(state.words)}" for name, state in sorted(states.items())]
    if asleep := [name for name in home.personas if name not in states]:
        lines.append(home.say("team.asleep", names=", ".join(asleep)))
    invocation.say_lines(lines)


async def to(invocation: Invocation) -> None:
    """Handle `/to NAME [TEXT]`, which switches to another persona.

    Where there are topics it opens the persona's own. Elsewhere the choice lasts.
    """
    name, text = invocation.split_argument()
    if not (persona := _named(invocation, name, "team.to_usage")):
        return
    event = invocation.event
    if not event.extra.get("shared"):
        invocation.say("team.own_bot", persona=event.persona)
        return
    if rooms := event.extra.get("rooms"):
        invocation.event = event = replace(event, place=rooms + persona.name, persona=persona.name)
    else:
        await invocation.tx.key_values.set(f"to:{event.place}", persona.name)
    if text:
        await chat.hear(invocation.tx, invocation.home, persona.name, event.place, text, text, [])
    else:
        invocation.say("team.talking_to", persona=persona.name)


async def hire(invocation: Invocation) -> None:
    """Handle `/hire NAME FOLDER_OR_URL [ROLE]`."""
    if not (typed := HIRE.fullmatch(invocation.argument)):
        invocation.say("team.hire_usage")
        return
    try:
        new = hiring.draft(invocation.home, typed[1], typed[2] or typed[3] or "", typed[4])
        rooms = invocation.event.extra.get("rooms")
        await hiring.hire(invocation.rt, new, rooms + new.name if rooms else invocation.event.place)
        invocation.say("team.hired", name=new.name, folder=new.workspace)
    except hiring.HiringError as error:
        invocation.say(error.phrase)


async def retire(invocation: Invocation) -> None:
    """Handle `/retire NAME`."""
    if not (persona := _named(invocation, invocation.argument, "team.retire_usage")):
        return
    try:
        async with invocation.rt.journal.write() as tx:  # so that no periodic job winds it up first
            hiring.retire_file(invocation.home, persona)
            await asyncio.to_thread(invocation.rt.loader.reload)
            effects = await retiring.wind_up(tx, invocation.rt, persona.name)
    except hiring.HiringError as error:
        invocation.say(error.phrase)
        return
    if persona.profile.token_env and invocation.event.persona == persona.name:  # its bot is gone
        invocation.event = replace(
            invocation.event, place=OWNER, persona=invocation.home.secretary.name
        )
    invocation.say_lines([invocation.home.say("team.retired", name=persona.name), *effects])


async def wind_up(invocation: Invocation) -> None:
    """End a retired persona's work.

    `retinue persona retire` leaves this in the inbox, since only the service can stop turns.
    """
    home = await asyncio.to_thread(invocation.rt.loader.reload)
    if invocation.argument not in home.personas:
        await retiring.announce(invocation.tx, invocation.rt, invocation.argument)


async def trace(invocation: Invocation) -> None:
    """Handle `/trace [NUMBER]`, which shows a chain as a tree of who did what, at what cost."""
    chains, number = invocation.tx.chains, invocation.number()
    if not (
        chain := await (chains.find(number) if number else chains.latest_at(invocation.event.place))
    ):
        invocation.say("team.no_chain")
        return
    cost = receipts.money(await invocation.tx.usage.of_chain(chain.id))
    title = invocation.home.say("team.trace", chain=chain.id, cost=cost)
    invocation.say_lines(
        [title, *_branches(invocation.home, await overview.tree(invocation.tx, chain), 0)]
    )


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
        branch = "│ " * (depth - 1) + "└ " if depth else ""
        lines.append(f"{branch}{who}: {clip(node.brief, 50)} ({figures})")
        lines += _branches(home, node.children, depth + 1)
    return lines


async def continue_(invocation: Invocation) -> None:
    """Handle a loop notice's button: make the refused hand-off, and start the counts again."""
    chain = await invocation.tx.chains.find(invocation.number() or 0)
    if not chain or not (task := await limits.lift(invocation.tx, chain)):
        invocation.acknowledge("team.nothing_refused")
        return
    await invocation.rt.start(invocation.tx, task)
    if task.parent:
        note = "The owner lifted the loop limit. The first refused hand-off was made, and no other."
        await window.aside(invocation.tx, task.parent, note)
    invocation.acknowledge("team.continued")


COMMANDS = (
    ChatCommand("team", team),
    ChatCommand("to", to),
    ChatCommand("hire", hire, slow=True),
    ChatCommand("retire", retire, slow=True),
    ChatCommand("wind_up", wind_up, listed=False),
    ChatCommand("trace", trace),
    ChatCommand("continue", continue_, listed=False),
)
