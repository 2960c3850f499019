"""`retinue cost`."""

import asyncio
import json as jsonlib
from typing import Annotated

from cyclopts import Parameter, validators

from bot.agent import budget
from bot.app import open_app
from bot.channels import spending
from bot.cli.common import existing_home
from bot.home.text import visible
from bot.store.actions import Spend
from bot.store.rows import Json

Days = Annotated[int, Parameter(validator=validators.Number(gte=1, lte=3660))]


def cost(*, days: Days = 1, json: bool = False) -> None:
    """Show tokens, cache use and cost, by persona, model and task.

    Parameters
    ----------
    days
        How many days, ending today.
    json
        Print JSON. `dollars` leaves out the `unpriced` calls.
    """
    print(asyncio.run(_text(days, json)))


async def _text(days: int, json: bool) -> str:
    async with open_app(existing_home()) as app:
        home, read = app.rt.home, app.rt.journal.read
        report = await spending.report(read, home, days)
        if not json:
            lines = spending.lines(home, report, await budget.daily(read, home))
            return visible("\n".join(lines))
    groups = {"personas": report.personas, "models": report.models, "tasks": report.tasks}
    parts = {key: {name: _figures(s) for name, s in group.items()} for key, group in groups.items()}
    return jsonlib.dumps({"total": _figures(report.total)} | parts, indent=2, ensure_ascii=False)


def _figures(spend: Spend) -> Json:
    return {
        "dollars": spend.dollars,
        "calls": spend.calls,
        "unpriced": spend.unpriced,
        "input_tokens": spend.read,
        "output_tokens": spend.written,
        "cache_hit_rate": spend.hits,
    }
