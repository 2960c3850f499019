"""`/status`: each piece of work, what it is doing or waiting for, and a button that stops it."""

from dataclasses import dataclass

from bot.agent import receipts
from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.home import Home
from bot.home.text import age, clip, visible
from bot.store.faults import IN_STATUS
from bot.store.journal import Tx
from bot.store.kinds import HandOffState
from bot.store.rows import Button, Chain
from bot.team import activity
from bot.work.board import pausing, tasks, waiting

CHAINS = 15
TASKS = 10
HANDOFFS = 10
"""How many are listed. Hand-offs are counted for each chain."""
BUTTONS = 20


@dataclass(frozen=True)
class Line:
    text: str
    stop: Button | None = None


async def status(invocation: Invocation) -> None:
    """List the live work, today's cost, the chat's model and any faults."""
    tx, home = invocation.tx, invocation.home
    live, cards = await tx.chains.live(), await tx.cards.waiting()
    work = await _work(tx, home, live)
    lines = [visible(line.text) for line in work] or [home.say("chat.idle")]
    lines += await pausing.board_notice(tx, home)
    sign_ins = invocation.rt.servers.sign_ins
    awaited = await sign_ins.awaited(tx)
    lines += [home.say("mcp.awaits_sign_in", server=name) for name in awaited]
    midnight = home.midnight(home.local(tx.now()).date())
    cost = receipts.money(await tx.usage.since(midnight))
    talk = await tx.conversations.chat(invocation.event.persona, invocation.event.place)
    model = home.model_of(home.personas[talk.persona], talk.setup.model)
    lines.append(home.say("chat.status", tasks=len(live), cards=len(cards), cost=cost, model=model))
    troubles = [str(trouble) for trouble in (await tx.key_values.under(IN_STATUS)).values()]
    stops = [line.stop for line in work if line.stop]
    resume = await pausing.board_buttons(tx, home)
    invocation.say_lines(
        [*lines, *troubles[:5], *(f"⚠ {fault}" for fault in home.faults[:5])],
        buttons=[*map(sign_ins.button, awaited), *resume, *stops][:BUTTONS],
    )


async def _work(tx: Tx, home: Home, live: list[Chain]) -> list[Line]:
    chains = [chain for chain in live if chain.origin != tasks.KIND]
    lines = _more(home, len(chains) - CHAINS)
    for chain in chains[-CHAINS:]:
        lines.append(await _chain_line(tx, home, chain))
        lines += await _handoff_lines(tx, home, chain)
    unfinished = await tx.tasks.unfinished()
    busy = await waiting.busy(tx, unfinished)
    for task in unfinished[:TASKS]:
        doing = await waiting.doing(tx, home, task, busy)
        text = home.say("steer.task_line", id=task.id, title=clip(task.title, 60), doing=doing)
        stop = Button(
            label=home.say("steer.stop_task", id=task.id), command=f"/stop task {task.id}"
        )
        lines.append(Line(text, stop))
        if task.chain and not task.parent:
            lines += await _handoff_lines(tx, home, await tx.chains.get(task.chain))
    return lines + _more(home, len(unfinished) - TASKS)


async def _chain_line(tx: Tx, home: Home, chain: Chain) -> Line:
    text = home.say(
        "steer.chain_line",
        chain=chain.id,
        persona=chain.persona,
        task=clip(chain.task, 60),
        doing=activity.joined(home, await activity.of_chain(tx, home, chain)),
        age=age(tx.now() - chain.at),
    )
    if chain.housekeeping:
        return Line(text)
    return Line(
        text, Button(label=home.say("stop.button", id=chain.id), command=f"/stop {chain.id}")
    )


async def _handoff_lines(tx: Tx, home: Home, chain: Chain) -> list[Line]:
    going = [
        row
        for row in await tx.conversations.of_chain(chain.id)
        if isinstance(row.state, HandOffState) and row.parent and row.ended is None
    ]
    lines = []
    for row in going[:HANDOFFS]:
        doing = activity.joined(home, await activity.of_conversation(tx, home, row, chain))
        text = home.say("steer.handoff_line", id=row.id, work=activity.name(home, row), doing=doing)
        label = home.say("steer.stop_handoff", id=row.id)
        lines.append(Line(text, Button(label=label, command=f"/stop handoff {row.id}")))
    return lines + _more(home, len(going) - HANDOFFS)


def _more(home: Home, count: int) -> list[Line]:
    return [Line(home.say("stop.more", count=count))] if count > 0 else []


COMMANDS = (ChatCommand("status", status),)
