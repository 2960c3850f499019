"""How each pipeline has done."""

from statistics import mean, median

from bot.home.output_schema import lookup
from bot.store.actions import Spend
from bot.store.journal import Tx
from bot.store.kinds import RunState, StageState
from bot.store.rows import Conversation, Json


async def by_pipeline(tx: Tx, since: float) -> dict[str, Json]:
    """Return each pipeline's figures, counting only the runs that are over."""
    groups: dict[str, list[Conversation]] = {}
    for run in await tx.conversations.since(RunState.kind, since):
        state = run.state_as(RunState)
        if state.spend:
            groups.setdefault(state.pipeline, []).append(run)
    return {name: await _figures(tx, group) for name, group in sorted(groups.items())}


async def _figures(tx: Tx, group: list[Conversation]) -> Json:
    steps = [
        step
        for run in group
        for step in await tx.conversations.of_chain(run.own_chain)
        if step.parent == run.id
    ]
    spent = [run.state_as(RunState).spend or Spend() for run in group]
    states = [step.state for step in steps if isinstance(step.state, StageState)]
    unknowns = (lookup(state.output, "unknowns") for state in states)
    completed = sum(run.outcome == "done" for run in group)
    return {
        "runs": len(group),
        "completed": completed,
        "completion": completed / len(group),
        "revisions": sum(step.outcome == "returned" for step in steps),
        "catches": sum(len(state.reasons) for state in states if state.caught),
        "unknowns": sum(len(found) for found in unknowns if isinstance(found, list)),
        "calls": sum(spend.calls for spend in spent),
        "calls_per_run": mean(spend.calls for spend in spent),
        "median_seconds": median((run.ended or run.at) - run.at for run in group),
        "dollars": sum(spend.dollars for spend in spent),
        "unpriced": sum(spend.unpriced for spend in spent),
    }
