"""How each pipeline has done."""

from statistics import mean, median

from bot.agent import runs
from bot.home.output_schema import lookup
from bot.store.actions import Spend
from bot.store.journal import Tx
from bot.store.rows import Conversation, Json


async def by_pipeline(tx: Tx, since: float) -> dict[str, Json]:
    """Only runs that are over count."""
    groups: dict[str, list[Conversation]] = {}
    for run in await tx.conversations.since(runs.KIND, since):
        if "spend" in run.state:
            groups.setdefault(run.state["pipeline"], []).append(run)
    return {name: await _figures(tx, group) for name, group in sorted(groups.items())}


async def _figures(tx: Tx, group: list[Conversation]) -> Json:
    steps = [
        step
        for run in group
        for step in await tx.conversations.of_chain(run.chain or 0)
        if step.parent == run.id
    ]
    spent = [Spend(*run.state["spend"]) for run in group]
    unknowns = (lookup(step.state, "output.unknowns") for step in steps)
    completed = sum(run.outcome == "done" for run in group)
    return {
        "runs": len(group),
        "completed": completed,
        "completion": completed / len(group),
        "revisions": sum(step.outcome == "returned" for step in steps),
        "catches": sum(len(step.state["reasons"]) for step in steps if step.state.get("caught")),
        "unknowns": sum(len(found) for found in unknowns if isinstance(found, list)),
        "calls": sum(spend.calls for spend in spent),
        "calls_per_run": mean(spend.calls for spend in spent),
        "median_seconds": median((run.ended or run.at) - run.at for run in group),
        "dollars": sum(spend.dollars for spend in spent),
        "unpriced": sum(spend.unpriced for spend in spent),
    }
