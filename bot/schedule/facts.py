"""The digest's facts. Code gathers them, in the owner's language."""

from collections import Counter
from datetime import timedelta

from bot.agent import receipts
from bot.gate.suggestions import suggestions
from bot.home.home import Home
from bot.home.text import clip
from bot.schedule import record
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.kinds import Facts, OperationState, RunState
from bot.store.rows import Chain

ORDER = ("failed", "going", "stopped", "done")
BOARD_ORDER = ("done", "review", "doing", "todo")
BOARD_LINES = 20


async def gather(tx: Tx, home: Home, since: float) -> Facts:
    notices = await tx.notices.since(since)
    held = dict.fromkeys(f"• {clip(n.text, 1000)}" for n in notices if not n.sent)
    news = [f"• {clip(notice.text, 300)}" for notice in notices if notice.sent]
    news += await _board(tx, home, since)
    news += [*await _work(tx, home, since), *await _memory(tx, home, since)]
    if (held or news) and (spend := await tx.usage.since(since)).calls:
        news.append(home.say("digest.spend", cost=receipts.money(spend)))
    chains = {chain.id: chain for chain, _ in await record.work(tx, since)}
    looping = [number for number, chain in chains.items() if chain.state.refused]
    return Facts(held=list(held), news=news, due=await _due(tx, home), looping=looping)


def _state(home: Home, task: Task) -> str:
    return home.say("board.done_unchecked" if task.unchecked else f"board.{task.state}")


async def _board(tx: Tx, home: Home, since: float) -> list[str]:
    """Return a line for each task that is not blocked. Those have a list of their own."""
    tasks = [t for t in await tx.tasks.board(since) if not t.parent and t.state != "blocked"]
    tasks.sort(key=lambda task: BOARD_ORDER.index(task.state))
    lines = [
        home.say("board.digest", id=t.id, state=_state(home, t), title=t.title)
        for t in tasks[:BOARD_LINES]
    ]
    hidden = len(tasks) - len(lines)
    return [*lines, home.say("board.more", count=hidden)] if hidden else lines


async def _work(tx: Tx, home: Home, since: float) -> list[str]:
    """Return a line for each piece of work since a time. A job that ran often is one line."""
    live = await tx.chains.live()
    states: dict[int, tuple[Chain, str]] = {}
    lines: Counter[tuple[str, str, str]] = Counter()
    for chain, turn in await record.without_small_talk(tx, since):
        conversation = await tx.conversations.get(turn.conversation)
        states[chain.id] = chain, "stopped" if chain.stopped else turn.outcome or "going"
        if conversation.parent and conversation.outcome in ("failed", "stalled"):
            lines["failed", conversation.persona, conversation.brief] = 1
    for run in await record.runs(tx, since):
        # Its last turn does not say how it ended, and it may have had none.
        if run.state_as(RunState).recipient not in ("requester", "board"):
            chain = await tx.chains.get(run.own_chain)
            states[chain.id] = chain, run.outcome or "going"
    states |= {chain.id: (chain, "going") for chain in live if chain.id in states}
    lines.update((s, c.persona, c.task) for c, s in states.values() if _is_listed(c, s))
    return [
        home.say(f"digest.{state}", persona=name, task=clip(task, 80))
        + (f" ×{count}" if count > 1 else "")
        for (state, name, task), count in sorted(lines.items(), key=lambda i: ORDER.index(i[0][0]))
    ]


def _is_listed(chain: Chain, state: str) -> bool:
    """Return whether the state of a chain's last turn says how its work stands.

    It does not for a board task. An operation ends as done even if it was refused, as a Push may
    be, and the owner had its answer then.
    """
    return chain.origin != "board" and (chain.origin, state) != (OperationState.kind, "done")


async def _memory(tx: Tx, home: Home, since: float) -> list[str]:
    counts = Counter(row.name for row in await tx.revisions.since(since) if row.kind != "found")
    changes = ", ".join(f"{name} ({count})" for name, count in counts.most_common())
    return [home.say("digest.memory", changes=clip(changes, 300))] if counts else []


async def _due(tx: Tx, home: Home) -> list[str]:
    tomorrow = home.midnight(home.local(tx.now()).date() + timedelta(1))
    jobs = ", ".join(
        f"{home.local(row.due or 0):%H:%M} {row.timed.name}"
        for row in await tx.schedules.before(tomorrow - 1)
        if not row.timed.journal and not row.timed.watch
    )
    return [home.say("digest.due", jobs=clip(jobs, 300))] if jobs else []


async def rules(tx: Tx, home: Home) -> list[str]:
    """Return a line for each whitelist suggestion. It is slow, so call it outside a transaction."""
    return [
        home.say(
            "digest.suggestion", persona=rule.persona, count=rule.saved, line=clip(rule.line, 80)
        )
        for rule in await suggestions(home, tx)
    ]
