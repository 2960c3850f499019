"""`/branch ACTION NUMBER ROUND`, which the buttons on an isolated task's result carry."""

from bot.agent.branches import offers
from bot.agent.branches.merging import Resolve, TryMerge
from bot.agent.branches.pressing import BranchOperation, title_of, why_stale
from bot.agent.branches.pushing import Push
from bot.channels.commands.base import ChatCommand, Invocation
from bot.store.branches import Branch, BranchStatus
from bot.work.lessons import corrections

OPERATIONS: dict[str, type[BranchOperation]] = {"merge": TryMerge, "push": Push, "resolve": Resolve}


async def branch(invocation: Invocation) -> None:
    action, number, shown_round = [*invocation.argument.split(), "", "", ""][:3]
    row = await invocation.tx.branches.find(invocation.number(number) or 0)
    round_ = invocation.number(shown_round)
    if row is None or round_ is None or action not in (*OPERATIONS, "discard", "recover"):
        invocation.say("branch.use_button")
    elif action == "recover":
        await _recover(invocation, row)
    elif why := why_stale(row, round_):
        invocation.say(why)
    elif action == "discard":
        await _discard(invocation, row)
    else:
        event = invocation.event
        started = await OPERATIONS[action].start(
            invocation.rt, invocation.tx, row, persona=event.persona, place=event.place
        )
        if not started:
            invocation.acknowledge("branch.under_way")


async def _discard(invocation: Invocation, row: Branch) -> None:
    """Mark a branch as discarded. Its copy is deleted afterwards, by `cleanup`."""
    home = invocation.home
    await offers.set_status(invocation.rt, invocation.tx, row, BranchStatus.DISCARDED)
    await corrections.note_discard(invocation.tx, row, invocation.event)
    days = home.settings.isolation.keep_discarded_days
    lines = [home.say("branch.discarded", title=title_of(row), days=days)]
    if row.pushed:
        lines.append(home.say("branch.stays_on_remote", name=row.name))
    invocation.say_lines(lines, buttons=[offers.button(home, row, "recover")])


async def _recover(invocation: Invocation, row: Branch) -> None:
    home = invocation.home
    if row.status is BranchStatus.DISCARDED:
        row = await offers.set_status(invocation.rt, invocation.tx, row, BranchStatus.READY)
        await corrections.forget_discard(invocation.tx, row)
        text = home.say("branch.recovered", title=title_of(row))
        invocation.say_lines([text], buttons=offers.buttons(home, row))
    elif row.status is BranchStatus.EXPIRED:
        invocation.say("branch.expired")
    else:
        invocation.say("branch.not_discarded")


COMMANDS = (ChatCommand("branch", branch, listed=False),)
