"""`retinue pipeline`."""

import asyncio
import json as jsonlib
import logging
import sys
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Annotated

from cyclopts import App, Parameter, validators

from bot.agent.receipts import money
from bot.agent.runtime import Runtime
from bot.app import load, open_app
from bot.channels.delivery import service_reaches_owner
from bot.channels.terminal import POLL_SECONDS, Terminal
from bot.cli.common import Refusal, existing_home
from bot.cli.cost import Days
from bot.cli.serve import terminal
from bot.gate import cards
from bot.home.home import Home
from bot.home.i18n import CannotStartError
from bot.home.text import age
from bot.store import locks
from bot.store.actions import Spend
from bot.store.journal import Tx
from bot.store.kinds import RunState
from bot.store.rows import OWNER, Conversation, Json
from bot.work.pipeline import report, starting
from bot.work.pipeline.run import Run
from bot.work.pipeline.stats import by_pipeline

WAITING = 2
"""The exit status of a run that was left on a card."""
Start = Callable[[Tx, Home, str], Awaitable[Conversation]]
Number = Annotated[int, Parameter(validator=validators.Number(gte=1, lt=2**63))]

pipeline = App(name="pipeline", help="Run, rerun and list pipelines, and see how they do.")


@pipeline.command
def run(name: str, /, *request: str, project: str = "") -> None:
    """Start a pipeline, and follow it until it ends or is left waiting for you.

    Parameters
    ----------
    project
        The persona in whose workspace it works.
    """
    if not (text := " ".join(request).strip()):
        raise Refusal("Say what it should do: retinue pipeline run NAME REQUEST...")

    async def start(tx: Tx, home: Home, place: str) -> Conversation:
        given = {"typed": name, "request": text, "project": project, "asked": home.secretary.name}
        return await starting.run(tx, home, place, **given)

    _run_and_exit(start)


@pipeline.command
def rerun(number: Number, stage: str = "", /) -> None:
    """Run again from a stage, or from where a run stopped, keeping what came before."""
    _run_and_exit(partial(starting.rerun, number=number, stage=stage))


@pipeline.command(name="list")
def list_(*, json: bool = False) -> None:
    """List the pipelines and their stages.

    Parameters
    ----------
    json
        Print JSON.
    """
    home = load(existing_home(), lenient=True).now
    found = {
        name: {"description": plan.description, "stages": [*plan.named]}
        for name, plan in home.pipelines.items()
    }
    lines = [f"{n}: {p['description']}\n  {', '.join(p['stages'])}" for n, p in found.items()]
    _print(found, json, lines or [f"There are no pipelines in {home.root / 'pipelines'}."])


@pipeline.command
def stats(*, days: Days = 30, json: bool = False) -> None:
    """Show completion, revisions, reviewer catches, unknowns, calls, time and cost.

    Parameters
    ----------
    days
        Count the runs that began in this many days, and are over.
    json
        Print JSON.
    """

    async def figures() -> dict[str, Json]:
        async with open_app(existing_home()) as app:
            return await by_pipeline(app.rt.journal.read, app.rt.journal.now() - days * 86400)

    found = asyncio.run(figures())
    lines = [_summary(name, one) for name, one in found.items()]
    _print(found, json, lines or ["No run has ended in that time."])


def _summary(name: str, of: Json) -> str:
    cost = money(Spend(of["dollars"], of["unpriced"], of["calls"]))
    return (
        f"{name}: {of['completed']} of {of['runs']} completed ({of['completion']:.0%})\n"
        f"  revisions {of['revisions']}, reviewer catches {of['catches']}, "
        f"unknowns {of['unknowns']}\n"
        f"  model calls per run {of['calls_per_run']:.1f}, "
        f"median time {age(of['median_seconds'])}, cost in all {cost}"
    )


def _print(found: Json, json: bool, lines: list[str]) -> None:
    print(jsonlib.dumps(found, indent=2, ensure_ascii=False) if json else "\n".join(lines))


def _run_and_exit(start: Start) -> None:
    """Start a run, follow it, and exit with a status that says how it ended."""
    logging.basicConfig(level=logging.ERROR, format="%(levelname)s %(message)s")
    if (outcome := asyncio.run(_follow(start))) != "done":
        sys.exit(1 if outcome else WAITING)


async def _follow(start: Start) -> str | None:
    """Start a run and wait for it. Return its outcome, or None if it is left waiting.

    With nobody at the terminal, a run that the service can carry on reports to Telegram.
    """
    async with open_app(existing_home()) as app:
        rt, home = app.rt, app.rt.home
        away = service_reaches_owner(home) and locks.is_served(home.root) and not sys.stdin.isatty()
        row = await _start(rt, start, OWNER if away else f"terminal:{home.secretary.name}")
        try:
            async with terminal(app, home.secretary.name) as screen:
                await (_wait_until_idle(rt, row) if away else _attend(rt, row, screen))
        finally:
            if not away:
                await rt.journal.write_with_retry(partial(_hand_over, home, row))
                locks.ring(home.root)
        row = await rt.journal.read.conversations.get(row.id)
        state = row.state_as(RunState)
        if row.ended is None:
            waiting = home.say("pipeline.left_waiting", name=state.pipeline, id=row.id)
            print(waiting, file=sys.stderr)
        elif away:
            print(rt.journal.redact(state.result))
        return row.outcome


async def _start(rt: Runtime, start: Start, place: str) -> Conversation:
    try:
        async with rt.journal.write() as tx:
            row = await start(tx, rt.home, place)
    except CannotStartError as error:
        raise Refusal("\n".join([rt.home.say(error.why), *map(str, rt.home.faults)])) from None
    locks.ring(rt.home.root)
    return row


async def _attend(rt: Runtime, row: Conversation, screen: Terminal) -> None:
    """Show the run in the terminal, and read input once there is a card to answer."""
    await _wait_until_idle(rt, row, screen)
    typing = asyncio.create_task(_answer(rt, row, screen))
    try:
        while not typing.done() and not (await rt.journal.read.conversations.get(row.id)).ended:
            await asyncio.sleep(POLL_SECONDS)
        await screen.show()
    finally:
        typing.cancel()


async def _answer(rt: Runtime, row: Conversation, screen: Terminal) -> None:
    if (await rt.journal.read.conversations.get(row.id)).ended is None:
        await screen.run()
        await _wait_until_idle(rt, row, screen)


async def _wait_until_idle(rt: Runtime, row: Conversation, screen: Terminal | None = None) -> None:
    """Wait until the run has ended or is waiting for the owner."""
    while True:
        async with rt.journal.write() as tx:  # for one consistent reading
            resting = await (await Run.load(tx, rt.home, row.id)).rests()
        if screen:
            await screen.show()
        if resting:
            return
        await asyncio.sleep(POLL_SECONDS * 4)


async def _hand_over(home: Home, row: Conversation, tx: Tx) -> None:
    """Move an unfinished run's progress and cards to wherever the owner can be reached."""
    left = await Run.load(tx, home, row.id)
    if left.row.ended is not None:
        return
    left.chain = await tx.chains.change(left.chain, place=OWNER)
    if left.state.plan:
        await left.save(replace(left.state, post=None, shown=None))
        await report.show(left)
    for card in await tx.cards.of_chain(left.chain.id):
        if card.choice is None:
            await cards.show(tx, card, OWNER)
