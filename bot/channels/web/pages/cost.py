"""The Cost page: what `/cost` reports, with a chart by day."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from aiohttp import web

from bot.channels import spending
from bot.channels.web.pages.browsing import choice, show
from bot.channels.web.view import runtime
from bot.home.home import Home
from bot.store.actions import Spend
from bot.store.journal import Tx
from bot.store.listings import Listings

routes = web.RouteTableDef()
SPANS, COLOURS = ("7", "30", "90"), 5
Split = Literal["persona", "model"]


@dataclass(frozen=True)
class DayColumn:
    date: date
    total: Spend
    parts: list[Spend]  # one for each named series, then one for all the others


@routes.get("/cost")
async def page(request: web.Request) -> web.Response:
    rt, span = runtime(request), int(choice(request, "days", SPANS, "30"))
    by_model = choice(request, "by", ("persona", "model"), "persona") == "model"
    split: Split = "model" if by_model else "persona"
    tx, home = rt.journal.read, rt.home
    report = await spending.report(tx, home, span)
    series = [*(report.models if by_model else report.personas)][:COLOURS]
    first = home.local(tx.now()).date() - timedelta(span - 1)
    days = [await _day(tx, home, first + timedelta(n), split, series) for n in range(span)]
    listings, since = Listings(tx.session), home.midnight(first)
    return await show(
        request,
        "cost.html",
        report=report,
        spans=SPANS,
        split=split,
        series=series,
        days=days,
        top=_ceiling(max(day.total.dollars for day in days)),
        tasks=await listings.asked_for_tasks(since),
        requests=await listings.asked_for_requests(since),
    )


async def _day(tx: Tx, home: Home, day: date, split: Split, series: list[str]) -> DayColumn:
    spent = await tx.usage.by(split, home.midnight(day), home.midnight(day + timedelta(1)))
    others = _sum(spend for name, spend in spent.items() if name not in series)
    return DayColumn(day, _sum(spent.values()), [*(spent.get(n, Spend()) for n in series), others])


def _sum(spends: Iterable[Spend]) -> Spend:
    return Spend(*map(sum, zip(Spend(), *spends, strict=True)))


def _ceiling(dollars: float) -> float:
    """Return a round figure for the top of the chart, whose half is whole cents too."""
    dollars = max(dollars, 0.02)
    unit = 10.0 ** math.floor(math.log10(dollars))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10, 20) if step * unit >= dollars)
