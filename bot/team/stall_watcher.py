"""Noticing work of any kind that makes no progress, and applying its kind's policy."""

from dataclasses import replace

from bot.agent import pauses
from bot.agent.outcomes import Stalled
from bot.agent.policies import StallPolicy
from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.store.journal import Tx
from bot.store.rows import Conversation
from bot.team.notices import isolate_errors

HOUR = 3600


async def tick(rt: Runtime) -> None:
    read = rt.journal.read
    in_progress = await read.conversations.kinds_in_progress()
    own = [(state, kind.on_stall) for state, kind in rt.kinds.items()]
    for state, policy in [*own, *rt.extra_stall_policies]:
        if state.kind not in in_progress:
            continue
        since = rt.journal.now() - policy.hours(rt.home) * HOUR
        for quiet in await read.conversations.stalled(state.kind, since):
            async with isolate_errors(rt, _name(quiet)):
                await _check(rt, policy, quiet)


def _name(work: Conversation) -> str:
    return f"/trace {work.chain}" if work.chain else work.persona


async def _check(rt: Runtime, policy: StallPolicy, quiet: Conversation) -> None:
    """Act on quiet work, unless it has an excuse. Only then is the write lock taken."""
    home, hours = rt.home, policy.hours(rt.home)
    if await _is_excused(rt.journal.read, home, policy, quiet):
        return
    async with rt.journal.write() as tx:
        work = await tx.conversations.get(quiet.id)
        if work.ended is not None or await _is_excused(tx, home, policy, work):
            return
        if not await _give_grace(tx, work, policy.grace_seconds, hours):
            await policy.act(tx, work, Stalled(Phrase("team.stalled", hours=hours)))


async def _is_excused(tx: Tx, home: Home, policy: StallPolicy, work: Conversation) -> bool:
    return await pauses.work_is_paused(tx, work) or await policy.is_excused(tx, home, work)


async def _give_grace(tx: Tx, work: Conversation, seconds: float, hours: int) -> bool:
    """Return whether running work gets more time: a wait or downtime may only just have ended."""
    if not seconds or not (await tx.turns.open_in(work.id) or await tx.letters.unread(work.id)):
        return False
    overdue = tx.now() - work.state.overdue
    if overdue > hours * HOUR:  # never, or on an earlier occasion
        await tx.conversations.set_state(work, replace(work.state, overdue=tx.now()))
        return True
    return overdue < seconds
